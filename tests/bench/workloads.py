"""Real changes to review: one release of a project, committed, under the next one's source, uncommitted."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.repo import Repo

CACHE = Path.home() / ".cache" / "squad-workloads"


@dataclass(frozen=True)
class Workload:
    package: str
    before: str
    after: str
    language: str = "Python"
    suffixes: tuple[str, ...] = (".py",)  # of the files that are taken from the later release
    registry: str = "PyPI"
    held_out: bool = False  # never used for tuning, so it is measured only in a whole run or when named


WORKLOADS = {
    "click": Workload("click", "8.1.6", "8.1.7"),
    "django": Workload("django", "5.0.6", "5.0.7"),
    "httpx": Workload("httpx", "0.27.0", "0.27.2"),
    "django-minor": Workload("django", "5.0.7", "5.1"),
    "fastify": Workload("fastify", "4.27.0", "4.28.0", "JavaScript", (".js", ".ts"), "npm", held_out=True),
    "psutil": Workload("psutil", "6.0.0", "6.1.0", "C", (".c", ".h"), held_out=True),
}
LARGE = "django-minor"


def checkout(name: str, folder: Path) -> Repo:
    """A copy of the workload that may be edited."""
    built = CACHE / "built" / name
    if not built.exists():
        built.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=built.parent) as scratch:
            _build(WORKLOADS[name], Path(scratch, name)).root.rename(built)
    repo = Repo(shutil.copytree(built, folder / name, symlinks=True), git=False)
    repo.git("status")  # or the copy's new inodes would have git read every file on each call
    return repo


def _build(workload: Workload, folder: Path) -> Repo:
    repo = Repo(shutil.copytree(_release(workload, workload.before), folder))
    repo.git("config", "gc.auto", "0")
    repo.commit()
    repo.git("gc", "-q")
    newer = _release(workload, workload.after)
    for source in newer.rglob("*"):
        if source.suffix in workload.suffixes and source.is_file():
            target = folder / source.relative_to(newer)
            if not target.exists() or target.read_bytes() != source.read_bytes():
                repo.write(target, source.read_bytes())
    repo.git("add", "-N", ".")
    return repo


def _release(workload: Workload, version: str) -> Path:
    name = workload.package
    folder = CACHE / f"{name}-{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            if workload.registry == "npm":
                fetch = ["npm", "pack", "--silent", "--ignore-scripts", f"{name}@{version}"]
            else:
                pip = [environment_with_pip(CACHE / "pip", sys.executable), "-m", "pip"]
                fetch = [*pip, "download", "-q", "--no-deps", "--no-binary", name, f"{name}=={version}"]
            subprocess.run(fetch, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            with tarfile.open(next(Path(scratch).glob("*gz"))) as archive:
                archive.extractall(Path(scratch, "unpacked"), filter="data")
            next(Path(scratch, "unpacked").iterdir()).rename(folder)
    return folder


def environment_with_pip(folder: Path, python: str) -> Path:
    """The interpreter of a virtual environment of its own: the project's may have no pip."""
    if not (folder / "bin/pip").exists():
        pyenv = {"PYENV_VERSION": "3.12"}  # its python3.12 runs only when chosen
        subprocess.run([python, "-m", "venv", folder], check=True, env=os.environ | pyenv)
    return folder / "bin/python"
