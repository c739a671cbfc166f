import compileall
import gc
import os
import sys
import tempfile
from contextlib import nullcontext

import pytest

from support import forking
from support.brains import marks
from support.model import ScriptedModel
from support.programs import ROOT
from support.repo import NO_CLOUD_METADATA, Repo, configure, isolated_environment


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the golden files instead of failing")


def pytest_configure(config):
    os.environ.update(NO_CLOUD_METADATA)
    if hasattr(config, "workerinput"):
        return  # xdist's workers share what follows
    compileall.compile_dir(ROOT / "server", quiet=2)  # or, with PYTHONDONTWRITEBYTECODE, every process compiles it
    if sys.platform == "linux":
        folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path has to be short
        config.add_cleanup(folder.cleanup)
        os.environ["FORK_SERVER"] = f"{folder.name}/socket"
        config.add_cleanup(forking.start_server(os.environ["FORK_SERVER"]).stdin.close)


def pytest_collection_finish():
    """Keeps the garbage collector away from all that is imported by now."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def forked_starts(request):
    """The product's processes are forked, unless the test is marked `real_start` or `external`."""
    is_real = any(request.node.get_closest_marker(name) for name in ("real_start", "external"))
    with nullcontext() if is_real or sys.platform != "linux" else forking.forked(os.environ["FORK_SERVER"]):
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real user's settings, state, keys or git configuration."""
    folder = tmp_path_factory.mktemp("home")
    variables = isolated_environment(folder)
    for name in os.environ.keys() - variables.keys():
        monkeypatch.delenv(name)
    for name, value in variables.items() - os.environ.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def repo(tmp_path):
    """A repository with one commit."""
    repo = Repo(tmp_path / "project")
    repo.commit({"README.md": "A project.\n"})
    return repo


@pytest.fixture
def model():
    """A scripted model as the default route. Until its brain is changed, it reports each `bug(...)` that it sees."""
    with ScriptedModel(marks) as model:
        configure(model)
        yield model
