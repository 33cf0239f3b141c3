"""What the adapters for agent frameworks share."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from ._blocking import Run
from ._errors import GuardError, NotPerformed, explain
from ._io import Io
from ._json import same, to_json
from ._run import AsyncRun, Known, _no_function
from ._types import ActOptions, Contract, JsonObject, Perform, Step, WaitOptions

Own = TypeVar("Own")
Values = dict[str, object]

JUSTIFICATION = "interlock_justification"
UNANSWERED = (
    "The guard did not answer, so this may or may not have taken effect. Do not repeat an action that changes anything."
)


@dataclasses.dataclass(frozen=True)
class Pairing(Generic[Own]):
    """A tool as the model sees it, with its contract and the application's own tool of that name."""

    name: str
    action: str
    contract: Contract | None
    own: Own | None

    @property
    def args_schema(self) -> JsonObject:
        schema = self.contract and self.contract["args"]
        return schema if isinstance(schema, dict) else {}

    def description(self, own: str | None) -> str:
        return own or (self.contract and self.contract["description"]) or self.action

    def input_schema(self, own: JsonObject | None) -> JsonObject:
        schema = {"properties": {}, **(own or self.args_schema), "type": "object"}
        if self.contract and self.contract["needs_justification"]:
            why = {"type": "string", "description": "Why, for the person who approves."}
            schema["properties"] = {**schema["properties"], JUSTIFICATION: why}
            schema["required"] = [*schema.get("required", []), JUSTIFICATION]
        return schema

    def judged_form(self, values: Values) -> JsonObject:
        """A None stands for an omitted field where the contract has that field as optional and not nullable."""
        schema = self.args_schema

        def is_omitted(name: str) -> bool:
            declared = schema.get("properties", {}).get(name)
            types = isinstance(declared, dict) and declared.get("type")
            return bool(types and "null" not in types and name not in schema.get("required", []))

        return {name: to_json(value) for name, value in values.items() if value is not None or not is_omitted(name)}


def pair_tools(contracts: list[Contract], tools: list[tuple[str, Own]]) -> list[Pairing[Own]]:
    """Each of the application's tools, and then each contract that needs no tool of its own to be performed."""
    exact = {each["action"]: each for each in contracts if not each["action"].endswith("*")}
    wildcards = sorted((each for each in contracts if each["action"] not in exact), key=lambda c: -len(c["action"]))

    def pair(name: str, own: Own) -> Pairing[Own]:
        action = name if name in exact else next((each for each in exact if _tool_name(each) == name), name)
        # With no contract it is still proposed, and so denied.
        wildcard = next((each for each in wildcards if action.startswith(each["action"][:-1])), None)
        return Pairing(name, action, exact.get(action, wildcard), own)

    pairings = [pair(name, own) for name, own in tools]
    wrapped = {each.action for each in pairings}
    for action, contract in exact.items():
        if contract["executor"] != "self" and action not in wrapped:
            pairings.append(Pairing(_tool_name(action), action, contract, None))
    names = [each.name for each in pairings]
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"Two tools would both be called {clash}. Rename one, or its action.")
    return pairings


def _tool_name(action: str) -> str:
    """Model providers take fewer characters in a name than a policy does."""
    return re.sub(r"\W", "_", action)


def on_asyncio(run: Run | AsyncRun) -> AsyncRun:
    """A blocking run makes its requests in threads."""
    if isinstance(run, AsyncRun):
        return run
    inner = run._async
    guard, opener = (dataclasses.replace(each, io=Io(each.io.client)) for each in (inner._guard, inner._known.opener))
    return AsyncRun(guard, run.id, Known(opener, waiting=inner._known.waiting))


def name_call(*parts: object) -> str:
    """The same for one call of a model in every process. A call whose input was changed meanwhile is another call."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclasses.dataclass(frozen=True)
class ModelCall:
    """One call of a tool. Its input is parsed first, so that what is judged is what would run."""

    run: AsyncRun
    pairing: Pairing[Any]
    input: Mapping[str, object]
    parse: Callable[[Values], Values]
    options: WaitOptions
    name: str | None
    """From `name_call`, if another process may take it up."""

    async def decide(self) -> Step:
        return await self._propose(self._parsed(), None)

    async def act(self, execute: Callable[[Values], object] | None) -> Step:
        values = self._parsed()
        if not execute:
            return await self._propose(values, _no_function)
        return await self._propose(values, lambda judged, _: execute(self._as_judged(values, judged)))

    def _parsed(self) -> Values:
        return self.parse({name: value for name, value in self.input.items() if name != JUSTIFICATION})

    async def _propose(self, values: Values, perform: Perform | None) -> Step:
        why = self.input.get(JUSTIFICATION)
        options: ActOptions = {
            **self.options,
            "justification": why if isinstance(why, str) else None,
            "tool_call": self.name,
            "contract": None,
        }
        try:
            return await self.run._follow(self.pairing.action, self.pairing.judged_form(values), perform, options)
        except GuardError as error:
            # A schema can parse one input two ways, as with a default of the time. The args that were judged stand.
            first = await self.run.step_of(self.name) if self.name and error.code == "idempotency-mismatch" else None
            if not first:
                raise
            return await self.run._follow(self.pairing.action, first["args"], perform, options)

    def _as_judged(self, values: Values, judged: JsonObject) -> Values:
        if same(self.pairing.judged_form(values), judged):
            return values
        edited = self.parse(to_json(judged))
        if not same(self.pairing.judged_form(edited), judged):
            raise NotPerformed("The tool's schema would change the approver's arguments.")
        return edited


def text_of(outcome: Step | Exception) -> str:
    """What the model is told. One that is not told of an edit goes on believing that its own args ran."""
    if isinstance(outcome, Exception):
        return UNANSWERED if isinstance(outcome, GuardError) and outcome.unanswered else str(outcome)
    if outcome["status"] != "verified":
        return explain(outcome)
    result = outcome.get("result")
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    edit = json.dumps(outcome.get("args"), ensure_ascii=False)
    why = f" Their comment: {outcome['edit_comment']}" if "edit_comment" in outcome else ""
    return f"{text}\nAn approver changed the arguments to {edit}.{why}" if "replaces" in outcome else text
