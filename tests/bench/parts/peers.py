"""Each peer's times and costs."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench import script
from bench.peers import FASTEST, PEERS, Peer
from bench.squad import QUICK
from bench.stopwatch import medians, timed
from support.model import ScriptedModel, Speed
from support.repo import Repo

SECONDS_FOR_THREE_REVIEWS = 15


def measure(repo: Repo, runs: int) -> dict:
    return {name: _one_peer(peer, repo, runs if name == FASTEST else 1) for name, peer in PEERS.items()}


def _one_peer(peer: Peer, repo: Repo, runs: int) -> dict:
    planted = script.plant(repo)
    line = script.middle(script.editable_lines(repo, planted))
    times = []
    for _ in range(runs - 1):
        with _session(peer, repo, planted) as review:
            times.append(review(Speed())[0])
    with script.restored(repo, [line.path]), _session(peer, repo, planted) as review:
        if peer.sends_the_minute and (left := 60 - time.time() % 60) < SECONDS_FOR_THREE_REVIEWS:
            time.sleep(left)  # all in one minute is its best case
        seconds, cold = review(Speed())
        script.edit(repo, line)
        return medians([*times, seconds]) | {"cold": cold, "edit": review(QUICK)[1], "same": review(QUICK)[1]}


@contextmanager
def _session(peer: Peer, repo: Repo, planted: list[script.Planted]) -> Iterator[Callable[[Speed], tuple[dict, dict]]]:
    """Gives a function that reviews, and returns the times and the bill. The model's cache lasts between calls."""
    command = [peer.installed(), *peer.arguments.split()]
    with tempfile.TemporaryDirectory() as home, ScriptedModel(partial(peer.brain, planted)) as model:
        diff, log = Path(home, "diff"), Path(home, "log")

        def review(speed: Speed) -> tuple[dict, dict]:
            model.speed, since = speed, len(model.requests)
            diff.write_text(repo.git("diff", "HEAD"))
            environment = peer.environment(home, model.url)
            with diff.open() as stdin, log.open("w") as stderr:
                try:
                    seconds = timed(command, repo.root, environment, planted, stdin=stdin, stderr=stderr)
                except RuntimeError as error:
                    error.add_note(log.read_text()[-3000:])
                    raise
            return seconds, model.bill(since)

        yield review
