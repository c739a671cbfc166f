"""One request on the wire, and its answer as it streams in."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field
from pydantic_ai import messages as parts
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.tools import ToolDefinition

from review_squad.models.connection import Connection
from review_squad.models.failures import TransientError, declined
from review_squad.models.first_request import FirstRequest
from review_squad.models.pacing import ConcurrencyLimiter
from review_squad.models.results import PartialResult
from review_squad.models.task import ModelError, Task
from review_squad.settings.base import Effort

MAX_REPLY_CHARS = 2_000_000


@dataclass
class Reply:
    """A model's reply. Missions store it as JSON, so its keys are part of their format."""

    route: str
    json_mode: Annotated[bool, Field(alias="plain")]  # it was asked for as JSON text, with no tools
    response: parts.ModelResponse


@dataclass(frozen=True)
class ConversationTurn:
    """A model's reply, and our answer to it."""

    reply: Reply
    answer: parts.ModelRequest


class Attempt:
    """Sends one request. What it received stays readable after a failure or a cancellation, for the bill."""

    def __init__(
        self,
        task: Task[Any],
        connection: Connection,
        limiter: ConcurrencyLimiter,
        first_request: FirstRequest,
        turns: Sequence[ConversationTurn],
    ) -> None:
        self._task, self._connection, self._limiter, self.first_request = task, connection, limiter, first_request
        self.route_name, self.turns = str(connection.route), turns
        self.history: list[parts.ModelMessage] = [
            message for turn in turns for message in (turn.reply.response, turn.answer)
        ]
        self._partials: dict[int, PartialResult] = {}
        self._queued_until: float | None = None
        self._reply_chars = self.reply_bytes = 0
        self.response: parts.ModelResponse | None = None

    def text(self) -> str:
        """Returns all the text that is sent, without the tools."""
        later = (text_of(part) for message in self.history for part in message.parts if part.part_kind != "thinking")
        return "\n".join([self.first_request.system, self.first_request.shared, self.first_request.brief, *later])

    @property
    def finished(self) -> bool:
        """Whether the provider ended its answer, and said why."""
        response = self.response
        if not response or response.state != "complete" or response.finish_reason == "error":
            return False
        return bool(response.finish_reason or (response.provider_details or {}).get("finish_reason"))

    def queued_until(self) -> float:
        """Returns the time until which this request was queueing in a local server, and not being worked on.

        Such a server answers few requests at once, so this one counts as queueing while our others are answered.
        """
        if not self._connection.route.local:
            return 0
        return self._limiter.last_output_at if self._queued_until is None else self._queued_until

    async def send(self, max_tokens: int, effort: Effort | None) -> parts.ModelResponse:
        task, first_request = self._task, self.first_request
        tools = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["parameters"],
                strict=False,
            )
            for tool in first_request.tools
        ]
        request = model_request_stream(
            self._connection.model,
            [self._first_message(), *self.history],
            model_settings=self._connection.settings(max_tokens, effort, first_request.schema, bool(self.history)),
            model_request_parameters=ModelRequestParameters(function_tools=tools),
            instrument=False,
        )
        async with aclosing(self._events(request)) as events:
            async for event in events:
                if self._queued_until is None:
                    self._queued_until = self._limiter.last_output_at
                if event:
                    self._limiter.last_output_at = time.monotonic()
                    self._handle_event(event)
                elif task.on_answering:
                    task.on_answering()
        assert self.response
        self._check_ending(self.response)
        return self.response

    async def _events(
        self, request: AbstractAsyncContextManager[StreamedResponse]
    ) -> AsyncGenerator[parts.ModelResponseStreamEvent | None]:
        """Yields None once the answer has begun, then its events.

        It is apart from `send`, so that an error in our own handling is not blamed on the provider.
        """
        try:
            async with request as stream:
                try:
                    yield None
                    async for event in stream:
                        yield event
                finally:
                    self.response = stream.get()
        except (AttributeError, AssertionError, LookupError, TypeError, ValueError) as error:
            # The SDKs do not validate events, and trip over one of the wrong shape.
            route = self._connection.route
            problem = f"The answer from {route} is not valid {route.provider.api} ({type(error).__name__})."
            raise TransientError("other", f"{problem} Check the provider's `api` and `base_url`.") from error

    def _first_message(self) -> parts.ModelRequest:
        first_request = self.first_request
        content: str | list[parts.UserContent]
        if first_request.shared and self._connection.marks_cache:
            shared, ends = first_request.shared, self._task.stable_ends
            content = []
            for start, end in pairwise([0, *ends]):
                content.append(shared[start:end])  # a cached prefix is found only at the end of a block
                if end in (ends[0], ends[-1]):  # four may be marked, and later turns take one
                    content.append(parts.CachePoint())
            content += [f"{shared[max(ends, default=0) :]}\n\n", parts.CachePoint(), first_request.brief]
        else:  # one string, as not every server takes a list
            content = "\n\n".join(filter(None, [first_request.shared, first_request.brief]))
        system = [parts.SystemPromptPart(first_request.system)] if first_request.system else []
        return parts.ModelRequest([*system, parts.UserPromptPart(content)])

    def _handle_event(self, event: parts.ModelResponseStreamEvent) -> None:
        if isinstance(event, parts.PartStartEvent):  # a call that arrives whole has no deltas
            part, piece = event.part, text_of(event.part)
            is_result = isinstance(part, parts.ToolCallPart) and part.tool_name == self._task.result.name
            if self._task.on_partial and (is_result or isinstance(part, parts.TextPart)):
                self._partials[event.index] = PartialResult(self._task.on_partial)
        elif isinstance(event, parts.PartDeltaEvent):
            delta = getattr(event.delta, "args_delta", None) or getattr(event.delta, "content_delta", None)
            piece = delta if isinstance(delta, str) else ""
        else:
            if isinstance(event, parts.PartEndEvent) and event.index in self._partials:
                self._partials[event.index].flush()
            return
        self.reply_bytes += byte_length(piece)
        self._reply_chars += len(piece)
        if self._reply_chars > MAX_REPLY_CHARS:
            raise ModelError(
                "invalid",
                f"{self._connection.route} ignored its output limit and passed ours of {MAX_REPLY_CHARS:,} characters. "
                "Check the server, or choose another model.",
            )
        if piece and event.index in self._partials:
            self._partials[event.index].add(piece)

    def _check_ending(self, response: parts.ModelResponse) -> None:
        route, reason = self._connection.route, (response.provider_details or {}).get("finish_reason")
        if reason == "model_context_window_exceeded":
            raise ModelError("overflow", f"The context of {route} filled up while it answered. Review less at once.")
        if response.finish_reason == "content_filter":
            raise declined(route, response.provider_details or {})
        if not self.finished:
            raise TransientError("other", f"The answer from {route} broke off before its end. Try again.")


def byte_length(text: str) -> int:
    return len(text.encode(errors="replace"))


def text_of(part: object) -> str:
    """Returns a message part's content, or a tool call's arguments."""
    if isinstance(part, parts.ToolCallPart):
        return part.args_as_json_str() if isinstance(part.args, dict) and part.args else str(part.args or "")
    return str(getattr(part, "content", ""))
