"""From the review command to the squiggles, on a warm language server."""

import time

from bench import script, squad
from bench.stopwatch import medians
from support.model import Speed
from support.repo import Repo


def measure(repo: Repo, runs: int) -> dict:
    planted, figures = script.plant(repo), {}
    for name, variant in squad.VARIANTS.items():
        reviews = [_review(repo, planted, variant) for _ in range(runs if name == squad.USUAL else 1)]
        firsts = sorted({each.pop("first_from") for each in reviews})
        figures[name] = medians(reviews) | {"first_from": firsts}
    return figures


def _review(repo: Repo, planted: list[script.Planted], variant: squad.Variant) -> dict:
    with (
        squad.new_user(repo, squad.reviewers(planted, variant), Speed(), variant.second_opinion) as user,
        user.editor() as editor,
    ):
        editor.warm()
        began = time.time()
        report = editor.review()
        done = time.time() - began
        editor.command("findings").result()  # by its answer, all diagnostics have been sent
        squiggles = editor.squiggles()
    script.require_all(planted, squiggles)
    ours = [each for each in report["findings"] if each["title"].startswith(tuple(one.mark for one in planted))]
    if variant.second_opinion != "off" and not all(each["opinion"]["state"] == "completed" for each in ours):
        raise RuntimeError(f"The review ended without its second opinions: {ours}")
    arrivals = sorted(
        next((when - began, shown["code"]) for when, shown in squiggles if each.mark in shown["message"])
        for each in planted
    )
    return {
        "first_request": user.model.requests[0].start - began,
        "first": arrivals[0][0],
        "first_from": arrivals[0][1],
        "all": arrivals[-1][0],
        "done": done,
        **user.model.bill(),
    }
