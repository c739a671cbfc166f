"""A new process loads only a part of the libraries, and they work as they would otherwise."""

import json
import subprocess
import sys

import pytest

from support import brains
from support.model import Reply
from support.repo import configure
from support.tasks import in_order

SCRIPT = """
import json, sys
from review_squad.cli import main
try:
    main(["review", "--only", "correctness", "--fail-on", "low"])
finally:
    print(json.dumps(list(sys.modules)), file=sys.stderr)
"""


@pytest.mark.real_start
@pytest.mark.parametrize(
    ("api", "unused"),
    [
        ("openai-chat", {"anthropic", "openai.types.graders"}),
        ("openai-responses", {"anthropic", "openai.types.graders"}),
        ("anthropic", {"openai", "anthropic.resources.beta.organization"}),
    ],
)
def test_a_review_with_a_retry_and_a_tool_call(repo, model, api, unused):
    configure(model, providers={"gateway": {"api": api, "base_url": model.url, "local": True}})
    repo.write("app.py", "bug(1)\n")
    look = Reply(thinking="Hmm.", calls=[("read_file", {"path": "README.md"})])
    model.brain = in_order(Reply("Busy.", status=503), look, brains.review(brains.finding("app.py", "bug(1)")))

    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=repo.root, capture_output=True, text=True)

    assert (done.returncode, len(model.requests)) == (1, 3), done.stderr
    assert "app.py:1" in done.stdout
    assert not {*unused, "pydantic_ai.mcp"}.intersection(json.loads(done.stderr.splitlines()[-1]))


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("from .heavy import Thing\nresult = 1", ["1"]),
        ("from .heavy import Thing as result", ["loaded", "<class 'openai.heavy.Thing'>"]),
        ("from .heavy import Thing\nclass Sub(Thing): ...\nresult = Sub.size", ["loaded", "3"]),
        ("from .heavy import Thing\nf = lambda: Thing.size\nprint('later')\nresult = f()", ["later", "loaded", "3"]),
        ("from .heavy import *\nprint('later')\nresult = Thing.size", ["later", "loaded", "3"]),
        ("from . import heavy\nprint('later')\nresult = heavy.Thing.size", ["later", "loaded", "3"]),
        ("from .heavy import Thing as int\nresult = int.size", ["loaded", "3"]),
        ("from .heavy import Thing\nThing = 1\nresult = Thing", ["1"]),
        ("from .heavy import heavy\nimport openai.heavy\nresult = heavy", ["loaded", "not the module"]),
        (
            "import typing\nfrom .heavy import Thing\ndef f(x: 'Thing'): ...\nresult = len(typing.get_type_hints(f))",
            ["loaded", "1"],
        ),
        ("try:\n    from absent import x\nexcept ImportError:\n    result = 'absent'", ["absent"]),
    ],
)
def test_a_name_is_imported_when_it_is_first_read(tmp_path, source, printed):
    package = tmp_path / "openai"
    package.mkdir()
    (package / "__init__.py").write_text(source)
    (package / "heavy.py").write_text("print('loaded')\nheavy = 'not the module'\nclass Thing:\n    size = 3")
    script = "from review_squad.models.lazy_imports import *; import_lazily(); from openai import result; print(result)"

    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert done.stdout.splitlines() == printed, done.stderr
