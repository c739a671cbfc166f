"""Each peer's times and costs."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import script
from bench.peers import FASTEST, PEERS, Peer
from bench.rpc import until
from bench.squad import QUICK
from bench.stopwatch import medians, timed
from support.model import ScriptedModel, Speed
from support.repo import Repo

SECONDS_FOR_THREE_REVIEWS = 20


class NewMinute(Exception):
    """A peer that sends the minute has lost its cache, and would look dearer than it need be."""


@dataclass
class Session:
    """A peer with a model of its own, whose cache lasts from one review to the next."""

    peer: Peer
    command: list
    repo: Repo
    planted: list[script.Planted]
    home: str
    model: ScriptedModel

    def review(self, speed: Speed) -> dict:
        self.model.speed, since = speed, len(self.model.requests)
        diff, log = Path(self.home, "diff"), Path(self.home, "log")
        diff.write_text(self.repo.git("diff", "HEAD"))
        environment = self.peer.environment(self.home, self.model.url)
        with diff.open() as stdin, log.open("w") as stderr:
            try:
                seconds = timed(self.command, self.repo.root, environment, self.planted, stdin=stdin, stderr=stderr)
            except RuntimeError as error:
                error.add_note(log.read_text()[-3000:])
                raise
        if self.peer.sends_the_minute and len({each.start // 60 for each in self.model.requests}) > 1:
            raise NewMinute
        return seconds | self.model.bill(since)

    def review_twice_more(self) -> dict:
        reviews = {key: self.review(QUICK) for key in ("edit", "same")}
        return {key: {name: each[name] for name in self.model.bill()} for key, each in reviews.items()}


def measure(repo: Repo, runs: int) -> dict:
    try:
        return _all_peers(repo, runs, SECONDS_FOR_THREE_REVIEWS)
    except NewMinute:
        return _all_peers(repo, runs, 60)


def _all_peers(repo: Repo, runs: int, seconds_needed: float) -> dict:
    planted = script.plant(repo)
    line = script.middle(script.editable_lines(repo, planted))
    names = sorted([*PEERS, *[FASTEST] * (runs - 1)], key=lambda name: PEERS[name].sends_the_minute)
    with script.restored(repo, [line.path]), ExitStack() as stack, ThreadPoolExecutor(len(names)) as pool:
        sessions = [(name, stack.enter_context(_session(PEERS[name], repo, planted))) for name in names]
        cold = _cold_reviews(sessions, pool, seconds_needed)
        script.edit(repo, line)
        again = {name: pool.submit(session.review_twice_more) for name, session in dict(sessions).items()}
        return {name: {"cold": cold[name], **again[name].result()} for name in PEERS}


def _cold_reviews(sessions: list[tuple[str, Session]], pool: ThreadPoolExecutor, seconds_needed: float) -> dict:
    """A review mostly waits for the model, so the next one starts as soon as it has sent its first request."""
    reviews, minute_chosen = [], False
    for name, session in sessions:
        if session.peer.sends_the_minute and not minute_chosen:
            minute_chosen, left = True, 60 - time.time() % 60
            time.sleep(left if left < seconds_needed else 0)
        review = pool.submit(session.review, Speed())
        until(lambda session=session, review=review: session.model.requests or review.done())
        reviews.append((name, review))
    return {name: medians([review.result() for of, review in reviews if of == name]) for name in PEERS}


@contextmanager
def _session(peer: Peer, repo: Repo, planted: list[script.Planted]) -> Iterator[Session]:
    command = [peer.installed(), *peer.arguments.split()]
    with tempfile.TemporaryDirectory() as home, ScriptedModel(partial(peer.brain, planted)) as model:
        yield Session(peer, command, repo, planted, home, model)
