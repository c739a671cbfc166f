"""Has the libraries build a request that is never sent, so that they do their deferred imports before a real one."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import suppress

import httpx2
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from review_squad.models.connection import Connection
from review_squad.models.routes import Route

_PLAIN_APIS = ("openai-chat", "openai-responses", "anthropic")  # the others may look for credentials, or ask an editor


class _Refusal(httpx2.Auth):
    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response]:
        raise RuntimeError("This request is not to be sent.")


def rehearse(route: Route, connect: Callable[[Route, str | None], Connection]) -> None:
    """Leaves any problem for a real request to report."""
    if route.provider.api in _PLAIN_APIS:
        with suppress(Exception):
            asyncio.run(_request(connect(route, None)))


async def _request(connection: Connection) -> None:
    connection.http.auth = _Refusal()
    tools = ModelRequestParameters(function_tools=[ToolDefinition(name="tool")])
    messages = [ModelRequest.user_text_prompt(".")]
    async with model_request_stream(connection.model, messages, model_request_parameters=tools, instrument=False):
        pass
