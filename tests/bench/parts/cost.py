"""What a review costs: cold, after one-line edits, and with no edit."""

from statistics import median

from bench import script, squad
from support.repo import Repo

OTHER_EDITS = 10


def measure(repo: Repo, runs: int) -> dict:
    planted = script.plant(repo)
    lines = script.editable_lines(repo, planted)
    first = script.middle(lines)
    others = script.spread([each for each in lines if each != first and not each.code.endswith("\\")], OTHER_EDITS)
    with (
        script.restored(repo, {each.path for each in (first, *others)}),
        squad.new_user(repo, squad.reviewers(planted), squad.QUICK) as user,
        user.editor() as editor,
    ):

        def bill(line: script.Line | None = None) -> dict:
            if line:
                script.edit(repo, line)
            since = len(user.model.requests)
            script.require_all(planted, [each for each in editor.review()["findings"] if each["state"] == "open"])
            return user.model.bill(since) | ({"line": f"{line.path}:{line.number}"} if line else {})

        editor.warm()
        figures = {"cold": bill(), "edit": bill(first), "same": bill()}
        edits = [bill(line) for line in others]
    costs = [each["cost"] for each in edits]
    return figures | {"other_edits": {"median": median(costs), "worst": max(costs), "each": edits}}
