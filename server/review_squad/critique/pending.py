"""No opinion stays pending once its process has stopped asking. This holds for any record that carries one."""

from dataclasses import replace
from typing import Any

from review_squad.domain.finding import Opinion
from review_squad.store.owners import is_alive
from review_squad.store.repository import Table


def fail_pending(table: Table[Any], name: str, owner: str | None, reason: str) -> None:
    pending, failed = Opinion("pending", owner=owner), Opinion("failed", error=reason)
    table.update(name, lambda each: replace(each, opinion=failed) if each.opinion == pending else each)


def fail_abandoned(table: Table[Any]) -> None:
    """An opinion that a crash left pending is a failed one."""
    for record in table.where("opinion.state", "pending"):
        if not is_alive(record.opinion.owner or "0:0"):
            fail_pending(table, record.id, record.opinion.owner, "The process that asked for it ended.")
