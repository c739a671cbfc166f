"""`review-squad review`, from the start of its process: cold, and again with nothing changed."""

import subprocess
import time

from bench import script, squad
from bench.stopwatch import medians, timed
from support.model import Speed
from support.repo import Repo


def measure(repo: Repo, runs: int) -> dict:
    planted = script.plant(repo)
    reviews = [_twice(repo, planted) for _ in range(runs)]
    return medians(reviews) | {"same_requests": max(each["same_requests"] for each in reviews)}


def _twice(repo: Repo, planted: list[script.Planted]) -> dict:
    with squad.new_user(repo, squad.reviewers(planted), Speed()) as user:

        def review() -> dict:
            return timed([*squad.COMMAND, "review"], repo.root, user.environment, planted, stderr=subprocess.STDOUT)

        began = time.time()
        cold = review() | user.model.bill() | {"first_request": user.model.requests[0].start - began}
        return cold | {"same_done": review()["done"], "same_requests": len(user.model.requests) - cold["requests"]}
