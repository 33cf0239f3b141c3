"""All that differs between blocking and async use.

The rest of the package is written once, as coroutines. Under `BlockingIo` none of them ever suspends, so `drive` runs
one to its end with no event loop.
"""

import asyncio
import inspect
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import httpx

from ._errors import NotPerformed

T = TypeVar("T")


def drive(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        value: T = finished.value
        return value
    coroutine.close()
    raise RuntimeError("This needs an event loop. Use AsyncInterlock.")


class Io:
    """On asyncio. A blocking client, like any blocking function, runs in a thread."""

    def __init__(self, client: httpx.Client | httpx.AsyncClient) -> None:
        self.client = client
        self._tasks: set[asyncio.Task[None]] = set()

    async def invoke(self, function: Callable[..., Any], *args: object) -> Any:
        is_async = inspect.iscoroutinefunction(function)
        value = function(*args) if is_async else await asyncio.to_thread(function, *args)
        return await value if inspect.isawaitable(value) else value

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


class BlockingIo(Io):
    async def invoke(self, function: Callable[..., Any], *args: object) -> Any:
        value = function(*args)
        if inspect.iscoroutine(value):
            value.close()
            raise NotPerformed("An async function needs AsyncInterlock.")
        return value

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        threading.Thread(target=drive, args=(work,)).start()
