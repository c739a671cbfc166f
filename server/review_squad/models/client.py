"""The entry point for asking a model. It is cheap to import: SDKs load only when a request is certain."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from review_squad.domain.errors import SquadError
from review_squad.domain.result import Usage
from review_squad.models import thinking
from review_squad.models.budget import Budget, DailyBudget, ledger
from review_squad.models.capabilities import capabilities_of
from review_squad.models.first_request import first_request
from review_squad.models.pacing import TaskClock
from review_squad.models.pool import Background, load_sdk, pool
from review_squad.models.prices import cost
from review_squad.models.routes import resolve
from review_squad.models.task import ModelError, Outcome, Result, Task
from review_squad.settings.base import Effort
from review_squad.settings.schema import Settings
from review_squad.store.database import StoreError


class Models:
    """Runs the tasks of one job, such as a review, and adds up their usage.

    `budget` and `max_concurrent` replace the daily budget and the user's limit. `automatic` marks work that the user
    did not ask for, such as the review of a save.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        automatic: bool = False,
        usage: Usage | None = None,
        notify: Callable[[str], None] | None = None,
        budget: Budget | None = None,
        max_concurrent: int | None = None,
    ) -> None:
        self.settings, self.automatic = settings, automatic
        self.usage = usage or Usage()
        self.budget = budget or DailyBudget(settings.daily_budget_usd, automatic)
        self.max_concurrent = max_concurrent
        self.answers_after: dict[str, float] = {}  # by route, the fewest seconds to an answer's start, where measured
        self._notify = notify
        self._notices: set[str] = set()

    async def run(self, task: Task[Result]) -> Outcome[Result]:
        """Runs the task to its result, or raises ModelError. Cancelling it closes the stream."""
        await pool().connection(resolve(self.settings, task.route))
        from review_squad.models.loop import Conversation  # loaded by now, off the event loop
        from review_squad.models.sender import Sender

        seconds = task.timeout or self.settings.timeout_seconds
        clock = TaskClock(seconds)
        sender = Sender(self, task, clock)
        try:
            return await Conversation(task, sender, clock, self.notify).run()
        except TimeoutError:
            message = (
                f"{sender.route} timed out after {seconds:g} s. Raise `timeout_seconds`, or choose a faster model."
            )
            raise ModelError("timeout", message) from None
        except StoreError as error:
            raise ModelError("other", str(error)) from None

    def load_sdks(self, routes: Iterable[str]) -> Background[None]:
        """Starts the imports that these routes need. Unlike `prepare` it reads no key, which might ask the user."""
        names = list(dict.fromkeys(routes))

        def load() -> None:
            for name in names:
                with suppress(SquadError):
                    load_sdk(resolve(self.settings, name))
                    self.estimate(name, 1, 1)

        return Background(load)

    def prepare(self, routes: Iterable[str]) -> Background[None]:
        """Starts loading what these routes need. It sends nothing, and leaves any problem for `run` to report."""
        loading = []
        for name in dict.fromkeys(routes):
            with suppress(ModelError):
                loading.append((name, pool().connection(resolve(self.settings, name))))

        def finish() -> None:
            for name, connection in loading:
                with suppress(SquadError):
                    connection.result()
                    self.estimate(name, 1, 1)
                    ledger()

        return Background(finish)

    def estimate(self, route: str, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
        """Returns the price in USD, or None if the route has none. `input_tokens` includes the cached ones."""
        return cost(self.settings, resolve(self.settings, route), input_tokens, output_tokens, cached_tokens)

    def thinking_tokens(self, route: str, effort: Effort | None) -> int:
        """Returns the output tokens that one request is likely to spend on thinking, to add to an estimate."""
        return thinking.likely_tokens(resolve(self.settings, route), effort, self.automatic)

    def preview(self, task: Task[Result]) -> str:
        """Returns the tools and the text of the task's first request, without sending it."""
        capabilities = capabilities_of(resolve(self.settings, task.route))
        return str(first_request(task, json_mode=capabilities.calls_tools is False))

    def context_tokens(self, route: str) -> int | None:
        """Returns the route's context size, if the settings or Ollama have given one."""
        return capabilities_of(resolve(self.settings, route)).context_tokens

    def notify(self, text: str) -> None:
        """Passes a notice on to the user, once for each text."""
        if self._notify and text not in self._notices:
            self._notices.add(text)
            self._notify(text)
