"""What each day's requests cost, and what those in flight may still cost. One ledger for each user."""

from dataclasses import astuple, dataclass
from pathlib import Path

from review_squad.domain.result import Usage
from review_squad.store.database import Database
from review_squad.store.owners import is_alive, this_process

MIGRATIONS = [
    """
    CREATE TABLE spending (
        day TEXT NOT NULL, route TEXT NOT NULL, requests INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
        cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, usd REAL, unpriced_tokens INTEGER NOT NULL,
        PRIMARY KEY (day, route)
    );
    CREATE TABLE reservations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, usd REAL NOT NULL, unpriced_tokens INTEGER NOT NULL
    );
    CREATE TABLE raises (day TEXT NOT NULL, usd REAL NOT NULL)
    """
]


@dataclass(frozen=True)
class Amount:
    usd: float = 0
    unpriced_tokens: int = 0  # of hosted models with no known price

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.usd + other.usd, self.unpriced_tokens + other.unpriced_tokens)


class Ledger:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, MIGRATIONS)
        self._owner = this_process()
        self.transaction = self._database.transaction

    def spent(self, day: str) -> Amount:
        [(usd, tokens)] = self._database.run(
            "SELECT total(usd), total(unpriced_tokens) FROM spending WHERE day = ?", day
        )
        return Amount(usd, int(tokens))

    def reserved(self) -> Amount:
        [(usd, tokens)] = self._database.run("SELECT total(usd), total(unpriced_tokens) FROM reservations")
        return Amount(usd, int(tokens))

    def reserve(self, amount: Amount) -> int:
        statement = "INSERT INTO reservations VALUES (NULL, ?, ?, ?) RETURNING id"
        return int(self._database.run(statement, self._owner, *astuple(amount))[0][0])

    def settle(self, reservation: int, day: str, route: str, usage: Usage, unpriced_tokens: int) -> None:
        with self.transaction():
            self._database.run("DELETE FROM reservations WHERE id = ?", reservation)
            self._database.run(
                """
                INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (day, route) DO UPDATE SET
                    requests = requests + excluded.requests,
                    input_tokens = input_tokens + excluded.input_tokens,
                    cached_tokens = cached_tokens + excluded.cached_tokens,
                    output_tokens = output_tokens + excluded.output_tokens,
                    usd = coalesce(usd + excluded.usd, usd, excluded.usd),
                    unpriced_tokens = unpriced_tokens + excluded.unpriced_tokens
                """,
                *(day, route, usage.requests, usage.input_tokens, usage.cached_tokens, usage.output_tokens),
                *(usage.usd, unpriced_tokens),
            )

    def expire_reservations(self) -> None:
        """Drops those of processes that have died."""
        for (owner,) in self._database.run("SELECT DISTINCT owner FROM reservations WHERE owner != ?", self._owner):
            if not is_alive(owner):
                self._database.run("DELETE FROM reservations WHERE owner = ?", owner)

    def raised(self, day: str) -> float:
        return float(self._database.run("SELECT total(usd) FROM raises WHERE day = ?", day)[0][0])

    def raise_budget(self, day: str, usd: float) -> None:
        self._database.run("INSERT INTO raises VALUES (?, ?)", day, usd)

    def history(self, since: str) -> list[tuple[str, str, Usage]]:
        """Day, route and usage; the latest day first."""
        rows = self._database.run(
            "SELECT day, route, requests, input_tokens, cached_tokens, output_tokens, usd FROM spending "
            "WHERE day >= ? ORDER BY day DESC, route",
            since,
        )
        return [(day, route, Usage(*counts)) for day, route, *counts in rows]
