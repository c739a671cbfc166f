"""A new process loads only a part of the libraries. Every other test runs with all of them loaded."""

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
        ("anthropic", {"openai", "anthropic.lib.google_cloud"}),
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
    assert not {*unused, "pydantic_ai.agent.spec"}.intersection(json.loads(done.stderr.splitlines()[-1]))
