"""What the agent loop is given and what it returns. Reviewers, critics, assistants and workers differ only in this."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from review_squad.domain.errors import IncompleteError
from review_squad.domain.result import Trouble
from review_squad.settings.base import Effort

Result = TypeVar("Result", bound=BaseModel)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[str]]  # takes the validated arguments; a SquadError's message goes to the model


@dataclass(frozen=True)
class ResultTool(Generic[Result]):
    """The call that ends a turn."""

    name: str
    description: str
    arguments: type[Result]


@dataclass(frozen=True)
class Task(Generic[Result]):
    """One job for a model.

    A request holds `tools`, `system`, `shared` and `brief`, in that order. All before `brief` is marked for the cache,
    so tasks that differ only in `brief` pay little for the rest.
    """

    route: str
    system: str
    shared: str
    brief: str  # has the `Role: NAME` line
    result: ResultTool[Result]
    max_tokens: int
    tools: Sequence[Tool] = ()
    stable_ends: Sequence[int] = ()  # offsets in `shared` up to which a later task is likely to repeat it
    effort: Effort | None = None
    room_to_think: bool = False  # thinking comes on top of `max_tokens`, and the limit grows after a cut-off
    max_turns: int = 8
    # Seconds; by default `timeout_seconds`. Time spent waiting for a slot or for the budget does not count.
    timeout: float | None = None
    # What is wrong with a valid result, if anything. It goes back to the model once; the next result is final,
    # and if there is none, the first is.
    objection: Callable[[Result], Awaitable[str | None]] | None = None
    # The result's arguments so far, unvalidated, as they stream in. A string is there only once it is whole.
    # Each new attempt at the result starts with an empty dict.
    on_partial: Callable[[dict[str, Any]], None] | None = None
    # Called as each request is sent, after any loading and queueing.
    on_sending: Callable[[], None] | None = None
    # Called when the provider begins to answer: from then on, the shared prefix can be read from its cache.
    on_answering: Callable[[], None] | None = None
    fall_back: bool = True  # to the default route, if this one is rejected
    # Wraps each request. It is given a function that sends it and returns the reply as JSON. It may wait first, keep
    # that JSON, or return what it kept earlier without sending. Its own waiting does not count towards `timeout`.
    around_request: Callable[[Callable[[], Awaitable[str]]], Awaitable[str]] | None = None


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    result: Result
    route: str  # the one that answered: the default route, if the task's own was rejected
    tool_calls: tuple[tuple[str, str], ...] = ()  # the tool calls made: name, and arguments as JSON


class ModelError(IncompleteError):
    def __init__(self, trouble: Trouble, message: str) -> None:
        super().__init__(message)
        self.trouble: Trouble = trouble
