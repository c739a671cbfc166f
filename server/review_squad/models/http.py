"""The HTTP client behind every request to a provider."""

import asyncio
import re
import ssl
from collections import deque
from collections.abc import AsyncGenerator, Callable
from functools import cache
from typing import Any

import httpx2

from review_squad.domain.errors import SquadError
from review_squad.models.task import ModelError
from review_squad.settings.key_command import key_from
from review_squad.settings.providers import Provider, is_loopback

CONNECT_SECONDS = 10
# The SDKs add keys, organisations and any headers that they find in the environment, whoever the server is.
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_HEADERS |= {"anthropic-version", "anthropic-beta"}
_WORD_LENGTH = 8  # a shorter value is hidden only where it is a whole word

# Returns the headers that authenticate a request, or raises SquadError. It may block.
Sign = Callable[[httpx2.Request], dict[str, str]]


class CredentialsError(ModelError):
    """A request was not sent, as its key or token could not be had."""


class ProviderAuth(httpx2.Auth):
    """Leaves a request with only the provider's own headers and credentials. `sign` is used if there is no key."""

    def __init__(self, provider: Provider, key: str | None, sign: Sign | None) -> None:
        self._provider, self._key, self._sign = provider, key, sign
        self._sent: deque[str] = deque(maxlen=256)  # the latest credentials
        self._fetching = asyncio.Lock()  # so that waiting requests do not each hold a thread

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        drop_foreign_headers(request)
        request.headers.update(self._provider.headers)
        key = await self._authenticate(request)
        response = yield request
        may_have_expired = response.status_code == 401 and self._provider.api_key_command
        if may_have_expired and await self._authenticate(request, refused=key) != key:
            yield request

    def hide_secrets(self, text: str) -> str:
        """Takes the credentials and the headers' values out of a server's words."""
        values = {*self._provider.headers.values(), *self._sent}
        values |= {word for value in values for word in value.split() if len(word) >= _WORD_LENGTH}
        for value in sorted(filter(None, values), key=len, reverse=True):
            pattern = re.escape(value) if len(value) >= _WORD_LENGTH else rf"(?<!\w){re.escape(value)}(?!\w)"
            text = re.sub(pattern, "…", text)
        return text

    async def _authenticate(self, request: httpx2.Request, refused: str | None = None) -> str | None:
        """Adds the credentials to the request, and returns the key, if there is one."""
        key, header = self._key, self._provider.api_key_header
        try:
            async with self._fetching:
                if command := self._provider.api_key_command:
                    key = await asyncio.to_thread(key_from, command, refused)
                headers = await asyncio.to_thread(self._sign, request) if self._sign and not key else {}
        except SquadError as error:
            raise CredentialsError("key", str(error)) from None
        if key:
            headers = {header: key} if header else {"authorization": f"Bearer {key}"}
        request.headers.update(headers)
        self._sent.extend([key] if key else headers.values())
        return key


def drop_foreign_headers(request: httpx2.Request) -> None:
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]


def http_client(provider: Provider, key: str | None, sign: Sign | None = None) -> httpx2.AsyncClient:
    return client_for(
        provider.base_url,
        auth=ProviderAuth(provider, key, sign),
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # a task's own clock bounds the rest
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=60),
    )


def client_for(url: str, **options: Any) -> httpx2.AsyncClient:
    """A client for one server, which follows no redirect."""
    try:
        return httpx2.AsyncClient(
            verify=certificates(),
            trust_env=not is_loopback(url),  # a proxy would take local work off this machine
            follow_redirects=False,
            **options,
        )
    except (OSError, ImportError, ValueError, httpx2.InvalidURL) as error:
        advice = "Check SSL_CERT_FILE, HTTPS_PROXY and ALL_PROXY; a SOCKS proxy needs the socksio package."
        raise ModelError("other", f"No connection can be set up ({type(error).__name__}). {advice}") from None


@cache
def certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
