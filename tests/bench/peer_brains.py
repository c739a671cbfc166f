"""What the scripted model tells each peer: the planted findings, on the shortest path that the peer allows."""

import json
import re

from bench.script import Planted
from support.model import Reply, Request


def pr_agent(planted: list[Planted], request: Request) -> Reply:
    issues = ""
    for each in _shown(planted, request):
        fields = {"relevant_file": each.path, "issue_header": "Possible Bug", "issue_content": each.text}
        fields |= {"start_line": each.line, "end_line": each.line}
        issues += "\n  - " + "\n    ".join(f"{key}: {json.dumps(value)}" for key, value in fields.items())
    return Reply(
        'review:\n  estimated_effort_to_review_[1-5]: 2\n  relevant_tests: "No"\n'
        f'  key_issues_to_review:{issues or " []"}\n  security_concerns: "No"'
    )


def open_code_review(planted: list[Planted], request: Request) -> Reply:
    """The largest groups allowed, an empty plan, comments and `task_done` in one turn, and all of them approved."""
    if "approve_all_comments" in request.tools:
        return Reply(calls=[("approve_all_comments", {})])
    if "task_done" in request.tools:
        comments = [
            {"path": each.path, "content": each.text, "existing_code": each.code, "category": "bug", "severity": "high"}
            for each in _shown(planted, request)
            if each.mark not in request.prompt
        ]
        report = [("code_comment", {"comments": comments})] if comments else []
        return Reply(calls=[*report, ("task_done", {"state": "DONE"})])
    if "file grouping assistant" in request.text:
        files = [int(index) for index in re.findall(r"^\[(\d+)\] ", request.text, flags=re.M)]
        groups = [{"label": f"g{at}", "files": files[at : at + 10]} for at in range(0, len(files), 10)]
        return Reply(json.dumps(groups, separators=(",", ":")))
    if "review task planning" in request.text:
        return Reply("Summary: Small changes.\n\nIssues\n(none)")
    raise ValueError(f"An unexpected request: {request.text[:200]}")


def _shown(planted: list[Planted], request: Request) -> list[Planted]:
    parts = re.split(r"""^(?:## File: '|<file path=")([^'"\n]+)""", request.text, flags=re.M)
    files = list(zip(parts[1::2], parts[2::2], strict=True))
    return [each for each in planted if any(path == each.path and each.code in text for path, text in files)]
