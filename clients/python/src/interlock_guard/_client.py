import logging
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, TypedDict, Unpack

import httpx

from ._errors import GuardError
from ._follow import claim, perform_and_report, post_if_current, step_path
from ._io import Io
from ._json import brief
from ._run import AsyncRun, Known, given
from ._transport import Transport
from ._types import LoopOptions, Opening, Perform, Query, RunView, Step

Key = str | Callable[[], object]


class Settings(TypedDict, total=False):
    retries: int
    """Further attempts after a broken connection, a 5xx or a short 429. Default: 4."""
    timeout: float
    """Seconds for one attempt. The default outlasts the slowest step that the guard performs."""
    correlation_id: str
    """Copied to receipts."""


class AsyncInterlock:
    """A guard, as one principal sees it. `url` and `key` default to INTERLOCK_URL and INTERLOCK_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: Key | None = None,
        *,
        client: httpx.AsyncClient | None = None,
        _io: Io | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._guard = Transport(
            _io or Io(client or httpx.AsyncClient()),
            (os.environ.get("INTERLOCK_URL", "") if url is None else url).strip().rstrip("/"),
            os.environ.get("INTERLOCK_KEY", "") if key is None else key,
            settings.get("retries", 4),
            settings.get("timeout", 150),
            settings.get("correlation_id"),
        )

    async def close(self) -> None:
        client = self._guard.io.client
        await self._guard.io.invoke(client.aclose if isinstance(client, httpx.AsyncClient) else client.close)

    async def __aenter__(self) -> "AsyncInterlock":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def call(self, method: str, path: str, body: object = None, query: Query | None = None) -> Any:
        """Any route of the API. A body that is text is sent as it stands, as a policy is."""
        return await self._guard.call(method, path, body, query)

    async def open(self, stream: str, **opening: Unpack[Opening]) -> AsyncRun:
        view: RunView = await self.call("POST", "/v1/runs", given(stream=stream, **opening))
        return AsyncRun(self._guard, view["id"], Known(self._guard, view))

    def run(self, id: str) -> AsyncRun:
        """A handle on a run that was opened elsewhere."""
        return AsyncRun(self._guard, id, Known(self._guard))

    async def answer(
        self,
        step: Step,
        decision: Literal["approve", "reject", "edit", "halt"],
        *,
        args: Mapping[str, object] | None = None,
        remember: bool | None = None,
        comment: str | None = None,
    ) -> Step:
        """Answers a pending step, as a human approver."""
        body = given(decision=decision, args=args, remember=remember, comment=comment)
        answered: Step = await self.call("POST", f"{step_path(step)}/approval", body)
        return answered

    async def execute(self, actions: Mapping[str, Perform], **options: Unpack[LoopOptions]) -> None:
        """The executor's loop: claims the allowed steps of these actions, performs each once, and reports."""

        async def handle(step: Step) -> None:
            perform = actions.get(step["action"])
            if perform and (claimed := await claim(self._guard, step)):
                await perform_and_report(self._guard, claimed, perform)

        await self._work_through("claim", handle, options)

    async def verify(
        self, check: Callable[[Step], object], *, contract: str | None = None, **options: Unpack[LoopOptions]
    ) -> None:
        """The verifier's loop. True agrees. Anything else refuses, and a text says why.

        `contract` is the hash of the contract that `check` was written for. A step under another escalates.
        """

        async def handle(step: Step) -> None:
            checked = contract or step["contract"]
            # Saying so once has paused the run.
            if checked != step["contract"] and any(each["rule"] == "contract-mismatch" for each in step["reasons"]):
                return
            finding = await self._guard.io.invoke(check, step)
            body = given(
                decision="agree" if finding is True else "refuse",
                contract=checked,
                when="after" if step["verdict"] == "allow" else "before",
                message=brief(finding) if isinstance(finding, str) else None,
            )
            await post_if_current(self._guard, f"{step_path(step)}/verification", body)

        await self._work_through("verify", handle, options)

    async def _work_through(self, kind: str, handle: Callable[[Step], Awaitable[None]], options: LoopOptions) -> None:
        """Hands each step of the inbox to `handle`, never one twice at a time. Raises if the key is refused."""
        io, stop, once = self._guard.io, options.get("stop"), options.get("once")
        on_error = options.get("on_error", _log)
        concurrency = options.get("concurrency", 8)
        if concurrency < 1:
            raise ValueError("concurrency must be at least 1.")
        in_hand: set[str] = set()

        async def work(step: Step) -> None:
            try:
                await handle(step)
            except Exception as error:
                await io.invoke(on_error, error)
            finally:
                in_hand.discard(step["id"])

        async def until_fewer_than(count: int) -> None:
            while len(in_hand) >= count:
                await io.sleep(0.01)

        async def take_waiting() -> None:
            query = {"kind": kind, "stream": options.get("stream"), "cursor": None}
            while True:
                page = await self.call("GET", "/v1/inbox", query=query)
                for step in [item["step"] for item in page["items"] if item["id"] not in in_hand]:
                    await until_fewer_than(concurrency)
                    if stop and stop.is_set():
                        return
                    in_hand.add(step["id"])
                    io.spawn(work(step))
                if not page["cursor"]:
                    return
                query["cursor"] = page["cursor"]

        try:
            while not (stop and stop.is_set()):
                try:
                    await take_waiting()
                except GuardError as error:
                    if once or error.code in ("unauthenticated", "forbidden"):
                        raise
                    await io.invoke(on_error, error)
                if once:
                    return
                await io.sleep(options.get("interval", 0.5))
        finally:
            await until_fewer_than(1)


def _log(error: Exception) -> None:
    logging.getLogger("interlock_guard").error("The loop goes on after an error.", exc_info=error)
