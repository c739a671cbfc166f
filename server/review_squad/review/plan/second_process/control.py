"""A review's side of the second process: gives it the job, and takes the evidence that it has ready."""

import pickle
import threading
from contextlib import suppress
from typing import IO

from review_squad.domain.scope import Scope
from review_squad.repo.parse_cache import parse_cache
from review_squad.repo.snapshot import Snapshot
from review_squad.review.plan.evidence.ranking import Evidence
from review_squad.review.plan.second_process.launch import Process, end, new_process, take_standby
from review_squad.review.plan.second_process.messages import Job, PackedEvidence, evidence_key
from review_squad.review.plan.units.unit import Unit

MIN_CHECKOUT_FILES = 200  # in a smaller checkout, the review is done parsing before a process has started

_begun: dict[Job, "SecondProcess"] = {}


def begin_ahead(working: Snapshot, scope: Scope) -> "SecondProcess":
    """Sets the process on standby to work, for a review of this scope that is likely to follow."""
    second = SecondProcess(working, scope)
    if process := take_standby():
        second.give_job(process)
        _begun[second.job] = second
    return second


def second_process_for(working: Snapshot, scope: Scope) -> "SecondProcess":
    second = SecondProcess(working, scope)
    return _begun.pop(second.job, second)


class SecondProcess:
    def __init__(self, working: Snapshot, scope: Scope) -> None:
        self.job = Job(working.root, tuple(working.gate.ignore), scope)
        self._process: Process | None = None
        self._receiving: threading.Thread | None = None
        self._received: dict[tuple[object, ...], PackedEvidence] = {}

    @property
    def is_running(self) -> bool:
        return bool(self._receiving and self._receiving.is_alive())

    def start(self, working: Snapshot) -> None:
        """Uses the process on standby. A new one is only worth its start for a large checkout's first review."""
        key = "reviewed", str(working.root)
        is_first = not parse_cache().get(key)
        if is_first:
            parse_cache().put(key, True)
        if not self._process:
            self.give_job(take_standby())
        if not self.is_running and is_first and len(working.files()) >= MIN_CHECKOUT_FILES:
            self.stop()
            self.give_job(new_process())

    def give_job(self, process: Process | None) -> None:
        if not process:
            return
        assert process.stdin and process.stdout
        self._process = process
        self._receiving = threading.Thread(target=self._receive, args=(process.stdout,), daemon=True)
        self._receiving.start()
        with suppress(OSError):
            pickle.dump(self.job, process.stdin)
            process.stdin.flush()

    def evidence_of(self, snapshot: Snapshot, fingerprint: str, unit: Unit, in_change: int) -> Evidence | None:
        """Never waits. `snapshot` and `fingerprint` are those of the change as the review has read it."""
        packed = self._received.pop(evidence_key(fingerprint, unit, in_change), None)
        return packed.unpacked(snapshot) if packed else None

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            end(process)

    def _receive(self, output: IO[bytes]) -> None:
        with output, suppress(EOFError, pickle.UnpicklingError):  # it has ended, or was stopped in mid-message
            while True:
                key, packed = pickle.load(output)
                self._received[key] = packed
