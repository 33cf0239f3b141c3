"""The API's shapes, as far as this package reads them. A reply may hold more members."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NotRequired, Protocol, TypeAlias, TypedDict

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Json]


class Reason(TypedDict):
    rule: str
    message: str


class Step(TypedDict):
    id: str
    run: str
    action: str
    contract: str | None
    verdict: Literal["allow", "deny", "ask"]
    mode: NotRequired[Literal["observe"]]
    would: NotRequired[Literal["deny", "ask"]]
    status: str
    reasons: list[Reason]
    evidence: Literal["hard", "soft"]
    expires_at: str | None
    receipt: str
    args: NotRequired[JsonObject]
    result: NotRequired[Json]
    error: NotRequired[str]
    waited: NotRequired[bool]
    awaits: NotRequired[list[str]]
    replaces: NotRequired[str]
    edited_by: NotRequired[str]
    edit_comment: NotRequired[str]
    replaced_by: NotRequired[str]


class RunView(TypedDict):
    id: str
    stream: str
    status: str
    mode: Literal["enforce", "observe"]
    phase: str | None
    verified: bool
    tainted: bool
    contracts: dict[str, str]
    memory: JsonObject | None


class Contract(TypedDict):
    action: str
    hash: str
    description: str | None
    effect: Literal["read", "reversible", "irreversible"]
    executor: Literal["self", "role", "http", "mcp"]
    args: Json
    needs_justification: bool


class CompletionReply(TypedDict):
    accepted: bool
    verified: bool
    missing: list[Reason]
    receipt: str


class Webhook(TypedDict):
    id: str
    type: str
    timestamp: str
    data: JsonObject


Perform: TypeAlias = Callable[[JsonObject, Step], object]
"""Does the real work, with the args that the guard allowed. `step["id"]` makes a good idempotency key upstream."""


class Opening(TypedDict, total=False):
    input: Json
    message: str
    pasted: str | Sequence[str]
    participants: Sequence[str]
    actions: Sequence[str]
    parent: str
    conversation: str


class WaitOptions(TypedDict, total=False):
    wait: bool
    """With False, a step whose verdict is `ask` is given back as it stands, for a later call to take up."""
    on_wait: Callable[[Step], object]
    """Hears of each status that the step waits in."""
    on_confirm: Callable[[Step], object]
    """Shows the user a step's exact args. Its True or False is sent as the run's opener, and None leaves it waiting."""


class ActOptions(WaitOptions, total=False):
    justification: str | None
    contract: str | None
    tool_call: str | None
    """Names the call, so that a repeat of it, from any process, takes up the same step."""


class Flag(Protocol):
    def is_set(self) -> bool: ...


class LoopOptions(TypedDict, total=False):
    stop: Flag
    """An event that ends the loop, once the steps in hand are finished."""
    once: bool
    """Takes what is waiting now, and then returns."""
    stream: str
    interval: float
    concurrency: int
    on_error: Callable[[Exception], object]


Query: TypeAlias = Mapping[str, str | float | None]
