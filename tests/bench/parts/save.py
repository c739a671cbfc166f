"""From a deliberate save to the first request, in a short and a long file of Django."""

import time
from statistics import median

from bench import cases, django_minor, squad
from bench.rpc import Editor, until
from bench.script import finds_nothing
from bench.squad import User
from review_squad.service.editor.debounce import RAPID_SECONDS
from support.repo import Repo

SIZES = (50, 5000)  # lines
SAVES = 5
MANUAL = 1


def measure(_options) -> dict:
    repo = django_minor.checkout()
    files = {path: repo.read(path).split("\n") for path in repo.git("ls-files", "*.py").splitlines()}
    figures = {}
    with squad.new_user(repo, finds_nothing, squad.QUICK) as user, user.editor() as editor:
        editor.warm()
        for size in SIZES:
            by_size = sorted(files, key=lambda path: abs(len(files[path]) - size))
            path = next(path for path in by_size if len(_statements(files[path])) >= SAVES)
            numbers = _statements(files[path])
            editor.open(path)
            spread = numbers[:: len(numbers) // SAVES][:SAVES]
            seconds = [_save(editor, user, path, number, version) for version, number in enumerate(spread, 2)]
            figures[size] = {"path": path, "lines": len(files[path]), "median": median(seconds), "worst": max(seconds)}
    return figures


def _statements(lines: list[str]) -> list[int]:
    """The numbers of lines inside methods."""
    return [at for at, line in enumerate(lines, 1) if line.startswith(" " * 8 + "self.") and cases.is_editable(line)]


def _save(editor: Editor, user: User, path: str, number: int, version: int) -> float:
    _type(editor, user.repo, path, number, version)
    time.sleep(RAPID_SECONDS["manual"] / 2)  # three saves within that time are taken for auto-save, and wait
    since, jobs = len(user.model.requests), editor.jobs_ended
    editor.notify("textDocument/willSave", editor.document(path) | {"reason": MANUAL})
    cases.edit(user.repo, path, number)
    saved = time.time()
    editor.notify("textDocument/didSave", editor.document(path))
    until(lambda: user.model.requests[since:] and editor.jobs_ended > jobs)
    return user.model.requests[since].start - saved


def _type(editor: Editor, repo: Repo, path: str, number: int, version: int) -> None:
    line = repo.read(path).split("\n")[number - 1]
    editor.replace_line(path, version, number - 1, cases.edited(line))
    editor.wait_until_idle()
