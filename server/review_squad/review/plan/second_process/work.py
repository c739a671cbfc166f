"""The second process itself. It takes files and units from the end, while the review takes them from the start.

What it parses goes to the parse cache, and each unit's evidence to its standard output.
"""

import os
import pickle
import sys
import threading

from review_squad.languages.table import all_languages
from review_squad.privacy.paths import PrivacyGate
from review_squad.repo.change import read_change
from review_squad.repo.repository import Repository
from review_squad.repo.snapshot import Snapshot
from review_squad.review.plan.evidence.ranking import gather
from review_squad.review.plan.second_process.messages import Job, PackedEvidence, evidence_key
from review_squad.review.plan.units.cutting import units_of
from review_squad.syntax.symbols import Symbols
from review_squad.syntax.word_index import Vocabulary

_MAX_FILES = 60  # a larger change is planned in sections, and its first request does not wait for its end


def _plan(job: Job) -> None:
    change = read_change(Snapshot(Repository.find(job.root), PrivacyGate(job.ignore)), job.scope)
    fingerprint, symbols = change.fingerprint, Symbols(change.snapshot)
    for language in {file.new.language for file in change.files if file.new.language}:
        Vocabulary(change.snapshot, language)
    if len(change.files) > _MAX_FILES:
        return
    units = [unit for file in reversed(change.files) for unit in reversed(units_of(file))]
    for unit in units:
        evidence = gather(symbols, [unit], len(units))[unit]
        pickle.dump((evidence_key(fingerprint, unit, len(units)), PackedEvidence.of(evidence)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _end_with_the_review() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the review's process is gone, however it ended
    os._exit(0)


if __name__ == "__main__":
    all_languages()  # while there is no job yet
    _job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_review, daemon=True).start()
    _plan(_job)
