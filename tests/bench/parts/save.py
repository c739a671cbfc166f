"""From a deliberate save to the moment that the model has the first request."""

import time
from statistics import median

from bench import script, squad
from bench.rpc import Editor, until
from bench.stopwatch import medians
from support.repo import Repo

FILES = 8
MANUAL = 1


def measure(repo: Repo, runs: int) -> dict:
    planted = script.plant(repo)
    lines = script.spread(list({each.path: each for each in script.editable_lines(repo, planted)}.values()), FILES)
    by_file = medians([_session(repo, planted, lines) for _ in range(runs)])
    return {"median": median(by_file.values()), "worst": max(by_file.values()), "each": by_file}


def _session(repo: Repo, planted: list[script.Planted], lines: list[script.Line]) -> dict[str, float]:
    seconds = {}
    with (
        script.restored(repo, [each.path for each in lines]),
        squad.new_user(repo, squad.reviewers(planted), squad.QUICK) as user,
        user.editor() as editor,
    ):
        editor.warm()
        for line in lines:
            since = len(user.model.requests)
            saved = _edit_and_save(editor, repo, line)
            seconds[line.path] = until(lambda since=since: user.model.requests[since:])[0].start - saved
            until(lambda: editor.jobs_ended >= len(seconds))
    return seconds


def _edit_and_save(editor: Editor, repo: Repo, line: script.Line) -> float:
    editor.open(line.path)
    editor.insert(line.path, 2, line.number - 1, len(line.code), script.remark(line.path))
    editor.wait_until_idle()
    editor.notify("textDocument/willSave", editor.document(line.path) | {"reason": MANUAL})
    script.edit(repo, line)
    saved = time.time()
    editor.notify("textDocument/didSave", editor.document(line.path))
    return saved
