"""What the two processes send each other. Files go by name, so the review still reads each through its own snapshot."""

import io
import pickle
from pathlib import Path
from typing import NamedTuple

from review_squad.domain.scope import Scope
from review_squad.repo.snapshot import Snapshot
from review_squad.repo.source import Source
from review_squad.review.plan.evidence.ranking import Evidence
from review_squad.review.plan.units.unit import Unit


class Job(NamedTuple):
    root: Path
    ignore: tuple[str, ...]
    scope: Scope


def evidence_key(fingerprint: str, unit: Unit, in_change: int) -> tuple[object, ...]:
    """All that a unit's evidence depends on. `fingerprint` is the change's, and `in_change` counts its units."""
    return fingerprint, in_change, unit.path, unit.line, unit.key


class PackedEvidence(NamedTuple):
    paths: dict[str, str]  # of the files that it quotes, by their parse keys
    pickled: bytes

    @classmethod
    def of(cls, evidence: Evidence) -> "PackedEvidence":
        paths = {}

        class Packer(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                if not isinstance(value, Source):
                    return None
                paths[value.parse_key] = value.path
                return value.parse_key

        buffer = io.BytesIO()
        Packer(buffer).dump(evidence)
        return cls(paths, buffer.getvalue())

    def unpacked(self, snapshot: Snapshot) -> Evidence | None:
        """Returns None unless the snapshot has each file just as the other process read it."""
        snapshot.load(self.paths.values())
        sources = {each.parse_key: each for each in map(snapshot.get, self.paths.values()) if each}
        if sources.keys() != self.paths.keys():
            return None

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, parse_key: str) -> Source:
                return sources[parse_key]

        evidence: Evidence = Unpacker(io.BytesIO(self.pickled)).load()
        return evidence
