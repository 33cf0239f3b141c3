"""Tools for the OpenAI Agents SDK."""

import asyncio
import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from agents import FunctionTool, RunContextWrapper, RunState, Tool
from agents.function_schema import FuncSchema
from agents.tool_context import ToolContext

from ._adapter import ModelCall, Pairing, Values, name_call, on_asyncio, pair_tools, text_of
from ._blocking import Run
from ._errors import GuardError
from ._json import to_json
from ._run import AsyncRun
from ._types import JsonObject, WaitOptions

__all__ = ["guard_tools", "resume_decided"]


async def guard_tools(run: Run | AsyncRun, tools: Sequence[Tool] = (), **options: Unpack[WaitOptions]) -> list[Tool]:
    """`tools` behind the guard, and the actions that others perform. With `wait=False` a waiting step interrupts."""
    named = []
    for own in tools:
        if not isinstance(own, FunctionTool):
            raise TypeError(f"{own.name} is not a function tool, so it cannot be guarded.")
        if own.tool_input_guardrails and not options.get("wait", True):
            raise TypeError(f"With wait=False, {own.name} would be proposed before its input guardrails ran.")
        named.append((own.name, own))
    run = on_asyncio(run)
    return [_guard_tool(run, pairing, options) for pairing in pair_tools(await run.contracts(), named)]


async def resume_decided(run: Run | AsyncRun, state: RunState[Any, Any]) -> bool:
    """Lets each paused call that the guard has decided go on to the guard's own answer. Says whether there was one."""
    run = on_asyncio(run)
    resumes = False
    for item in state.get_interruptions():
        name = name_call(item.call_id, item.name, json.loads(item.arguments or "{}"))
        step = await run.step_of(name)
        # An edit has the verdict `deny`, and the step that replaces it may still wait.
        if step and "replaced_by" in step:
            step = await run._follow(step["action"], step["args"], None, {"tool_call": name, "wait": False})
        if step and step["verdict"] != "ask":
            state.approve(item)
            resumes = True
    return resumes


def _halves(own: FunctionTool) -> tuple[FuncSchema, Callable[..., Any]] | None:
    """The only way to parse the input of a `@function_tool` apart from running it. One built by hand has no parser."""
    if not getattr(own.on_invoke_tool, "__module__", "").startswith("agents."):
        return None
    try:
        parts = inspect.getclosurevars(vars(own.on_invoke_tool)["_invoke_tool_impl"]).nonlocals
        return parts["schema"], parts["the_func"]
    except (KeyError, TypeError):
        raise TypeError(f"{own.name} was not made by function_tool, so its args cannot be known.") from None


def _guard_tool(run: AsyncRun, pairing: Pairing[FunctionTool], waiting: WaitOptions) -> FunctionTool:
    own = pairing.own
    halves = _halves(own) if own else None
    pauses = not waiting.get("wait", True)

    def parse(args: Values) -> Values:
        return dict(halves[0].params_pydantic_model(**args)) if halves else args

    def call_of(given: JsonObject, call_id: str) -> ModelCall:
        name = name_call(call_id, pairing.name, given) if pauses else None
        return ModelCall(run, pairing, given, parse, waiting, name)

    async def execute(context: ToolContext[Any], values: Values) -> object:
        assert own
        async with asyncio.timeout(own.timeout_seconds):
            if not halves:
                return await own.on_invoke_tool(context, json.dumps(to_json(values)))
            schema, function = halves
            args, kwargs = schema.to_call_args(schema.params_pydantic_model.model_construct(None, **values))
            return await run._guard.io.invoke(lambda: function(*[context][: schema.takes_context], *args, **kwargs))

    async def invoke(context: ToolContext[Any], text: str) -> str:
        try:
            given = json.loads(text or "{}")
            if not isinstance(given, dict):
                return "A tool's input is a JSON object."
            call = call_of(given, context.tool_call_id)
            return text_of(await call.act((lambda values: execute(context, values)) if own else None))
        except (GuardError, ValueError) as error:
            return text_of(error)

    async def needs_approval(context: RunContextWrapper[Any], given: JsonObject, call_id: str) -> bool:
        asks = own.needs_approval if own else False
        if await run._guard.io.invoke(asks, context, given, call_id) if callable(asks) else asks:
            return True
        try:
            return pauses and isinstance(given, dict) and (await call_of(given, call_id).decide())["verdict"] == "ask"
        except (GuardError, ValueError):
            # The tool meets it again, and tells the model.
            return False

    return FunctionTool(
        name=pairing.name,
        description=pairing.description(own.description if own else None),
        params_json_schema=pairing.input_schema(own.params_json_schema if own else None),
        on_invoke_tool=invoke,
        # Strict mode wants every property required, which a contract need not have.
        strict_json_schema=bool(own and own.strict_json_schema),
        is_enabled=own.is_enabled if own else True,
        tool_input_guardrails=own.tool_input_guardrails if own else None,
        tool_output_guardrails=own.tool_output_guardrails if own else None,
        needs_approval=needs_approval,
    )
