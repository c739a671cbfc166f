"""Every request reserves the most that it can cost before it is sent, and settles what it did cost afterwards."""

import asyncio
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from review_squad.domain.result import Usage
from review_squad.domain.text import dollars
from review_squad.models.task import ModelError
from review_squad.settings.folders import state_folder
from review_squad.store.ledger import Amount, Ledger

AUTOMATIC_SHARE = 0.7
# A hosted model with no known price gets this many tokens for each dollar of the day's budget.
UNPRICED_TOKENS_PER_USD = 400_000
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Charge:
    route: str
    usage: Usage  # its `usd` is None where the route has no price
    local: bool

    @property
    def unpriced_tokens(self) -> int:
        return 0 if self.local or self.usage.usd is not None else self.usage.input_tokens + self.usage.output_tokens


class Budget(Protocol):
    async def reserve(self, most: Charge) -> int:
        """Returns a reservation once `most` fits, or raises ModelError("budget") if it never will."""

    def settle(self, reservation: int, actual: Charge) -> None:
        """Called once for each reservation, also when the request failed or was cancelled."""


@dataclass(frozen=True)
class DailyBudget:
    usd: float
    automatic: bool = False

    async def reserve(self, most: Charge) -> int:
        wanted = Amount(most.usage.usd or 0, most.unpriced_tokens)
        while (reservation := self._try(most.route, wanted)) is None:
            await asyncio.sleep(POLL_SECONDS)  # what is in the way may belong to another process
        return reservation

    def settle(self, reservation: int, actual: Charge) -> None:
        ledger().settle(reservation, today(), actual.route, actual.usage, actual.unpriced_tokens)

    def _try(self, route: str, wanted: Amount) -> int | None:
        book, day = ledger(), today()
        with book.transaction():
            limit = (self.usd + book.raised(day)) * (AUTOMATIC_SHARE if self.automatic else 1)

            def fits(used: Amount) -> bool:
                total = used + wanted
                if wanted.unpriced_tokens:
                    return total.unpriced_tokens <= limit * UNPRICED_TOKENS_PER_USD
                return not wanted.usd or total.usd <= limit

            spent = book.spent(day)
            if not fits(spent):
                raise ModelError("budget", self._refusal(route, wanted, spent, limit))
            if not fits(spent + book.reserved()):
                book.expire_reservations()
            return book.reserve(wanted) if fits(spent + book.reserved()) else None

    def _refusal(self, route: str, wanted: Amount, spent: Amount, limit: float) -> str:
        whose = (
            f"The {AUTOMATIC_SHARE:.0%} of today's budget that saves may use" if self.automatic else "Today's budget"
        )
        advice = "Raise it for today with `review-squad usage --raise USD`"
        if wanted.unpriced_tokens:
            return (
                f"{whose} has no room for this request: {route} has no known price, so it is capped at "
                f"{limit * UNPRICED_TOKENS_PER_USD:,.0f} tokens, and {spent.unpriced_tokens:,} are used. "
                f"{advice}, or add the route to `prices`."
            )
        return (
            f"{whose} has no room for this request: {dollars(spent.usd)} of {dollars(limit)} is spent, and it may "
            f"cost {dollars(wanted.usd)}. {advice}, or change `daily_budget_usd`."
        )


def today() -> str:
    return date.today().isoformat()


def spent_today() -> float:
    return ledger().spent(today()).usd


def raise_today(usd: float) -> None:
    """Adds `usd` to the budget until local midnight."""
    ledger().raise_budget(today(), usd)


def ledger() -> Ledger:
    return _ledger_at(state_folder() / "ledger.sqlite")


@lru_cache(maxsize=1)
def _ledger_at(path: Path) -> Ledger:
    return Ledger(path)
