"""The one way to the guard: idempotency keys, retries, and a check of each reply that is acted on."""

import itertools
import json
import math
import random
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx

from ._errors import MEANINGS, GuardError
from ._io import Io
from ._json import to_json
from ._types import Json, Query

FIRST_PAUSE = 0.2
LONGEST_PAUSE = 10
"""A guard that asks for a longer pause than this is not retried."""


@dataclass(frozen=True)
class Transport:
    io: Io
    url: str
    key: str | Callable[[], object] = field(repr=False)
    retries: int
    timeout: float
    correlation_id: str | None

    def __post_init__(self) -> None:
        if not re.match(r"https?://.", self.url, re.IGNORECASE):
            raise ValueError(f'Interlock needs the guard\'s http(s) url, not "{self.url}". Set INTERLOCK_URL.')
        if not self.key:
            raise ValueError("Interlock needs a key: an API key, a JWT, or a function that gives one.")

    async def call(
        self, method: str, path: str, body: object = None, query: Query | None = None, patience: float = 0
    ) -> Any:
        is_text = isinstance(body, str)
        content = None if body is None else body if isinstance(body, str) else json.dumps(to_json(body))
        params = {name: value for name, value in (query or {}).items() if value is not None}
        headers = {"content-type": "application/yaml" if is_text else "application/json"}
        headers["user-agent"] = "interlock-python"
        if method == "POST":
            headers["idempotency-key"] = str(uuid.uuid4())
        if self.correlation_id:
            headers["x-correlation-id"] = self.correlation_id
        patient_until = time.monotonic() + patience if self.retries > 0 else 0
        unanswered: GuardError | None = None

        for failures in itertools.count():
            # Anew each time, since a token can expire between attempts.
            headers["authorization"] = f"Bearer {await self._token()}"
            request = self.io.client.build_request(
                method, self.url + path, content=content, params=params or None, headers=headers, timeout=self.timeout
            )
            reply, pause = await self._attempt(request)
            if not isinstance(reply, GuardError):
                return reply
            if reply.unanswered:
                unanswered = reply
            # A DELETE has no idempotency key, so an earlier attempt may be why the thing is gone.
            if unanswered and method == "DELETE" and reply.code in ("not-found", "unauthenticated"):
                raise GuardError(unanswered.code, f"DELETE {path} went unanswered, and may have taken effect.")
            if (failures >= self.retries and time.monotonic() >= patient_until) or pause > LONGEST_PAUSE:
                # A rate turns away a repeat unread, and so says nothing of the attempt that it repeats.
                raise unanswered if unanswered and reply.code == "rate-limited" else reply
            backoff = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(failures, 10)) * random.uniform(0.5, 1)
            await self.io.sleep(max(pause, backoff))

    async def _token(self) -> str:
        token = str(self.key if isinstance(self.key, str) else await self.io.invoke(self.key)).strip()
        # httpx would refuse it too, but would quote it.
        if not re.fullmatch(r"[!-~]+", token):
            raise ValueError("The key must be one word of printable ASCII.")
        return token

    async def _attempt(self, request: httpx.Request) -> tuple[Json, float]:
        """A reply, or an error with the least time to leave before another attempt."""
        try:
            response: httpx.Response = await self.io.invoke(self.io.client.send, request)
        except httpx.RequestError as error:
            return GuardError("unreachable", f"Cannot reach the guard at {self.url}: {error!r}"), 0
        try:
            reply = response.json()
        except ValueError:
            reply = None
        status = response.status_code
        if response.is_success and _fits(request, status, reply):
            return reply, 0
        if not response.is_success and _has(reply, code=str, detail=str):
            refusal = GuardError(reply["code"], reply["detail"], reply)
        else:
            refusal = GuardError("unreadable", f"{request.url.path} was answered with {status}, but not by a guard.")
        if not (response.is_success or status == 429 or status >= 500):
            return refusal, math.inf
        asked = response.headers.get("retry-after", "")
        return refusal, int(asked) if asked.isdecimal() else 0


def _has(reply: Json, **kinds: type) -> bool:
    return isinstance(reply, dict) and all(isinstance(reply.get(name), kind) for name, kind in kinds.items())


def _fits(request: httpx.Request, status: int, reply: Json) -> bool:
    """A proxy or an error page can answer in the guard's place."""
    route = f"{request.method} {request.url.path}"
    if re.search(r"^POST .*/steps|/steps/[^/]+$", route):
        if not _has(reply, id=str, run=str, action=str, status=str, reasons=list) or reply["status"] not in MEANINGS:
            return False
        has_begun = reply["status"] in ("allowed", "running", "verified")
        return reply.get("verdict") in (("allow",) if has_begun else ("allow", "deny", "ask"))
    if route.endswith("/complete"):
        return _has(reply, accepted=bool, missing=list)
    if re.fullmatch(r"POST .*/v1/runs", route):
        return _has(reply, id=str, contracts=dict)
    if re.fullmatch(r"GET .*/(inbox|steps|contracts)", route):
        return _has(reply, items=list)
    return isinstance(reply, dict) or (request.method == "DELETE" and status == 204)
