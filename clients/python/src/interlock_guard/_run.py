import functools
import inspect
import logging
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ParamSpec, Unpack

from ._errors import GuardError, NotPerformed, StepError
from ._follow import follow, run_path
from ._json import same, to_json
from ._transport import Transport
from ._types import ActOptions, CompletionReply, Contract, Json, JsonObject, Perform, RunView, Step, WaitOptions

if TYPE_CHECKING:
    from ._client import AsyncInterlock

P = ParamSpec("P")


@dataclass
class Known:
    """What all the handles on one run share."""

    opener: Transport
    view: RunView | None = None
    ended: bool = False
    waiting: set[str] = field(default_factory=set)


def _no_function(_: JsonObject, step: Step) -> None:
    raise NotPerformed(
        f"The contract leaves {step['action']} to its proposer, who was given no function to perform it."
    )


def given(**members: object) -> JsonObject:
    return {name: value for name, value in members.items() if value is not None}


@functools.cache
def warn_of_observing(stream: str) -> None:
    """Says once for each stream that it guards nothing."""
    logging.getLogger("interlock_guard").warning("The stream %s only observes. None of its rules is enforced.", stream)


class AsyncRun:
    """One principal's handle on a run. Leaving `async with` halts it, unless it completed or a step still waits."""

    def __init__(self, guard: Transport, id: str, known: Known) -> None:
        self.id = id
        self._guard, self._known, self._path = guard, known, run_path(id)

    @property
    def view(self) -> RunView | None:
        """The run as it was opened or last read here."""
        return self._known.view

    def as_(self, principal: "AsyncInterlock") -> "AsyncRun":
        """The same run in the hands of another principal, such as the agent that the opener named."""
        return AsyncRun(principal._guard, self.id, self._known)

    async def __aenter__(self) -> "AsyncRun":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error or not self._known.waiting:
                await self.halt()
        except GuardError:
            # The first error is the one to report. A run that cannot be halted ends at its ttl.
            if not error:
                raise

    def tool(
        self, action: str | None = None, **options: Unpack[WaitOptions]
    ) -> Callable[[Callable[P, object]], Callable[P, Coroutine[Any, Any, Json]]]:
        """Guards a function, whose parameters are the args. It gives the verified result, or raises `StepError`."""
        if callable(action):
            raise TypeError("Write @run.tool(), with the parentheses.")

        def decorate(function: Callable[P, object]) -> Callable[P, Coroutine[Any, Any, Json]]:
            signature = inspect.signature(function)
            if any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in signature.parameters.values()):
                raise TypeError(f"Rules read args by name, so each parameter of {function.__name__} must have one.")

            @functools.wraps(function)
            async def guarded(*args: P.args, **kwargs: P.kwargs) -> Json:
                values = _by_name(signature, *args, **kwargs)

                def perform(judged: JsonObject, _: Step) -> object:
                    call: Callable[..., object] = function
                    return call(**_as_judged(signature, values, judged))

                step = await self.act(action or function.__name__, values, perform, **options)
                if step["status"] != "verified":
                    raise StepError(step)
                return step.get("result")

            return guarded

        return decorate

    async def act(
        self, action: str, args: Mapping[str, object], perform: Perform | None = None, **options: Unpack[ActOptions]
    ) -> Step:
        """Proposes an action and sees it through. Gives the step as it ended, whether verified, denied or otherwise."""
        return await self._follow(action, args, perform or _no_function, options)

    async def _follow(self, action: str, args: object, perform: Perform | None, options: ActOptions) -> Step:
        extras = {name: options.get(name) for name in ("justification", "contract", "tool_call")}
        proposed: Step = await self._guard.call(
            "POST", f"{self._path}/steps", given(action=action, args=args, **extras)
        )
        if proposed.get("mode") == "observe":
            warn_of_observing(proposed["run"].split(".")[1])
        step = await follow(self._guard, self._known.opener, proposed, perform, options)
        (self._known.waiting.add if step["verdict"] == "ask" else self._known.waiting.discard)(proposed["id"])
        return step

    async def step_of(self, tool_call: str) -> Step | None:
        """The step that this principal's call was answered with, if it made that call."""
        steps: list[Step] = (await self._guard.call("GET", f"{self._path}/steps", query={"tool_call": tool_call}))[
            "items"
        ]
        return steps[0] if steps else None

    async def say(self, text: str, pasted: str | Sequence[str] | None = None) -> None:
        """Passes on the user's words. Only an opener that is not an agent may."""
        await self.note("user_message", given(text=text, pasted=pasted))

    async def note(self, type: str, payload: object = None) -> None:
        await self._guard.call("POST", f"{self._path}/events", given(type=type, payload=payload))

    async def read(self) -> RunView:
        view: RunView = await self._guard.call("GET", self._path)
        self._known.view = view
        return view

    async def contracts(self) -> list[Contract]:
        """The actions that this principal may propose, described for a model."""
        contracts: list[Contract] = (await self._guard.call("GET", f"{self._path}/contracts"))["items"]
        return contracts

    async def complete(
        self, output: object = None, *, plan: Sequence[str] | None = None, lesson: object = None
    ) -> CompletionReply:
        """Asks to end the run as done. A refusal lists what is `missing`, and leaves the run open."""
        body = given(output=output, plan=plan, lesson=lesson)
        reply: CompletionReply = await self._guard.call("POST", f"{self._path}/complete", body)
        self._known.ended |= reply["accepted"]
        return reply

    async def halt(self, comment: str | None = None) -> None:
        """Ends the run now, unless it has ended already."""
        try:
            if not self._known.ended:
                await self._guard.call("POST", f"{self._path}/halt", given(comment=comment))
        except GuardError as error:
            if error.code != "run-ended":
                raise
        self._known.ended = True


def _by_name(signature: inspect.Signature, /, *args: object, **kwargs: object) -> dict[str, object]:
    """With defaults, since those run too."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    values: dict[str, object] = {}
    for name, value in bound.arguments.items():
        values |= value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    return values


def _as_judged(signature: inspect.Signature, values: dict[str, object], judged: JsonObject) -> dict[str, object]:
    """The caller's own values, such as a Decimal, wherever an approver has not changed them."""
    kept = {name: value for name, value in values.items() if name in judged and same(to_json(value), judged[name])}
    for name in (values.keys() & judged.keys()) - kept.keys():
        if not same(to_json(values[name]), values[name]):
            raise NotPerformed(f"An approver changed {name}, and JSON cannot stand in for its type.")
    chosen = judged | kept
    if missing := _by_name(signature, **chosen).keys() - chosen.keys():
        raise NotPerformed(f"The approver left out {', '.join(sorted(missing))}, whose default was not judged.")
    return chosen
