"""The connections and concurrency limits that all jobs on one event loop share. Slow loading happens in a thread."""

import asyncio
import importlib
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from review_squad.domain.errors import SquadError
from review_squad.models.capabilities import forget
from review_squad.models.libraries import lean_imports
from review_squad.models.pacing import ConcurrencyLimiter
from review_squad.models.routes import Route
from review_squad.models.task import ModelError
from review_squad.settings.keys import KeySource, find_key
from review_squad.settings.providers import CLOUDS, is_loopback

if TYPE_CHECKING:
    from review_squad.models.connection import Connection

Value = TypeVar("Value")
_loading = threading.RLock()  # threads that import one package at once can each see it half made
_rehearsed: set[str] = set()


class Background(Future[Value]):
    """Work in a thread that never delays the process's exit. Await it, or wait for its `result()`."""

    def __init__(self, work: Callable[[], Value]) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()  # one waiter's cancellation must not fail the others
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], Value]) -> None:
        try:
            self.set_result(work())
        except Exception as error:
            self.set_exception(error)

    def __await__(self) -> Generator[Any, None, Value]:
        if not self.done():
            yield from asyncio.wrap_future(self).__await__()
        return self.result()


class ConnectionPool:
    def __init__(self) -> None:
        self._connections: dict[Route, tuple[KeySource | None, Background[Connection]]] = {}
        self._limiters: dict[tuple[str, int | None], ConcurrencyLimiter] = {}

    def connection(self, route: Route) -> "Background[Connection]":
        """Returns the route's connection, which is made anew after a failure or a change of key."""
        source = key_source(route)
        earlier_source, connection = self._connections.get(route, (source, None))
        if earlier_source != source:
            forget(route)
            connection = None
        if not connection or (connection.done() and connection.exception()):
            connection = Background(lambda: _connect(route, source))
            self._connections[route] = source, connection
        return connection

    def limiter(self, route: Route, own_limit: int | None) -> ConcurrencyLimiter:
        """Returns the provider's limiter. Work with a limit of its own, such as a mission, gets a separate one."""
        return self._limiters.setdefault(
            (route.provider.base_url or route.provider_name, own_limit), ConcurrencyLimiter()
        )


_pools: dict[asyncio.AbstractEventLoop | None, ConnectionPool] = {}


def pool() -> ConnectionPool:
    """Returns the running loop's pool. A pool that was prepared outside any loop goes to the first loop that asks."""
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        loop = None
    if loop not in _pools:
        for closed in [each for each in list(_pools) if each and each.is_closed()]:
            _pools.pop(closed, None)
        _pools[loop] = _pools.pop(None, ConnectionPool())
    return _pools[loop]


def key_source(route: Route) -> KeySource | None:
    """Returns where the route's key is, or None if it needs none. Raises ModelError if a needed key is missing."""
    provider = route.provider
    try:
        source = find_key(route.provider_name, provider)
    except SquadError as error:
        raise ModelError("key", str(error)) from None
    needs_key = provider.api_key_env and provider.api not in CLOUDS and not is_loopback(provider.base_url)
    if needs_key and not source:
        raise ModelError(
            "key",
            f"There is no key for {route.provider_name}. Run `review-squad setup`, or set {provider.api_key_env}.",
        )
    return source


def imported(module: str) -> Background[ModuleType]:
    """Imports a module that needs an SDK, off the event loop."""

    def load() -> ModuleType:
        with _loading:
            return importlib.import_module(module)

    return Background(load)


def load_sdk(route: Route) -> None:
    with _loading, suppress(ImportError):
        _loaded_backend(route)


def _connect(route: Route, source: KeySource | None) -> "Connection":
    try:
        key = source.read() if source else None
    except SquadError as error:
        raise ModelError("key", str(error)) from None
    with _loading:
        try:
            connection: Connection = _loaded_backend(route).connect(route, key)
        except ImportError as error:
            if not route.backend.extra:
                raise
            install = f'{sys.executable} -m pip install "review-squad[{route.backend.extra}]"'
            raise ModelError("other", f"{route} needs an SDK that is not installed. Run `{install}`.") from error
        return connection


def _loaded_backend(route: Route) -> ModuleType:
    backend = _import_backend(route.backend.module)
    if route.provider.api not in _rehearsed:
        _rehearsed.add(route.provider.api)
        with lean_imports():
            importlib.import_module("review_squad.models.rehearsal").rehearse(route, backend.connect)
    return backend


@cache
def _import_backend(name: str) -> ModuleType:
    with lean_imports():
        importlib.import_module("httpcore2")  # so that the next thread has nothing to import
        Background(importlib.import_module("review_squad.models.http").certificates)  # OpenSSL needs no GIL for it
        backend = importlib.import_module(f"review_squad.models.backends.{name}")
        for module in ("review_squad.models.sender", "review_squad.models.loop"):
            importlib.import_module(module)
        asyncio.run(importlib.import_module("anyio").sleep(0))  # loads the HTTP client's back end
        return backend
