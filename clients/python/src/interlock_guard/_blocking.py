"""The async classes, for code with no event loop."""

import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

import httpx

from ._client import AsyncInterlock, Key, Settings
from ._io import BlockingIo, drive
from ._run import AsyncRun
from ._types import Json, Opening, RunView, WaitOptions

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return drive(method(self._async, *args, **kwargs))

    return functools.update_wrapper(call, method)


class Run:
    """One principal's handle on a run. Leaving `with` halts it, unless it completed or a step was left waiting."""

    def __init__(self, run: AsyncRun) -> None:
        self._async = run
        self.id = run.id

    @property
    def view(self) -> RunView | None:
        """The run as it was opened or last read here."""
        return self._async.view

    def as_(self, principal: "Interlock") -> "Run":
        """The same run in the hands of another principal, such as the agent that the opener named."""
        return Run(self._async.as_(principal._async))

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        drive(self._async.__aexit__(kind, error, traceback))

    def tool(
        self, action: str | None = None, **options: Unpack[WaitOptions]
    ) -> Callable[[Callable[P, object]], Callable[P, Json]]:
        """Guards a function, whose parameters are the args. It gives the verified result, or raises `StepError`."""
        guard = self._async.tool(action, **options)

        def decorate(function: Callable[P, object]) -> Callable[P, Json]:
            guarded = guard(function)
            return functools.wraps(function)(lambda *args, **kwargs: drive(guarded(*args, **kwargs)))

        return decorate

    act = _blocking(AsyncRun.act)
    step_of = _blocking(AsyncRun.step_of)
    say = _blocking(AsyncRun.say)
    note = _blocking(AsyncRun.note)
    read = _blocking(AsyncRun.read)
    contracts = _blocking(AsyncRun.contracts)
    complete = _blocking(AsyncRun.complete)
    halt = _blocking(AsyncRun.halt)


class Interlock:
    """A guard, as one principal sees it. `url` and `key` default to INTERLOCK_URL and INTERLOCK_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: Key | None = None,
        *,
        client: httpx.Client | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._async = AsyncInterlock(url, key, _io=BlockingIo(client or httpx.Client()), **settings)

    def __enter__(self) -> "Interlock":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, stream: str, **opening: Unpack[Opening]) -> Run:
        return Run(drive(self._async.open(stream, **opening)))

    def run(self, id: str) -> Run:
        """A handle on a run that was opened elsewhere."""
        return Run(self._async.run(id))

    call = _blocking(AsyncInterlock.call)
    answer = _blocking(AsyncInterlock.answer)
    execute = _blocking(AsyncInterlock.execute)
    verify = _blocking(AsyncInterlock.verify)
    close = _blocking(AsyncInterlock.close)
