"""Tools for LangGraph."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

from langchain_core.messages import ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, interrupt

from ._adapter import ModelCall, Pairing, Values, name_call, on_asyncio, pair_tools, text_of
from ._blocking import Run
from ._errors import GuardError
from ._io import drive
from ._json import recordable, same
from ._run import AsyncRun
from ._types import Contract, JsonObject, Step, WaitOptions

__all__ = ["aguard_tools", "guard_tools"]


def guard_tools(run: Run, tools: Sequence[BaseTool] = (), **options: Unpack[WaitOptions]) -> list[BaseTool]:
    """`tools` behind the guard, and the actions that others perform. With `wait=False` a waiting step interrupts."""
    return _guarded(run, run.contracts(), tools, options)


async def aguard_tools(run: AsyncRun, tools: Sequence[BaseTool] = (), **options: Unpack[WaitOptions]) -> list[BaseTool]:
    """`guard_tools` for an async run, whose graph must be run with `ainvoke` or `astream`."""
    return _guarded(run, await run.contracts(), tools, options)


def _guarded(
    run: Run | AsyncRun, contracts: list[Contract], tools: Sequence[BaseTool], options: WaitOptions
) -> list[BaseTool]:
    return [
        _GuardedTool(
            name=pairing.name,
            description=pairing.description(own.description if (own := pairing.own) else None),
            args_schema=_schema_of(own) if own else {},
            return_direct=bool(own and own.return_direct),
            func=getattr(own, "func", None) or getattr(own, "coroutine", None),
            guarded=(run, pairing, options),
        )
        for pairing in pair_tools(contracts, [(tool.name, tool) for tool in tools])
    ]


def _schema_of(own: BaseTool) -> Any:
    if own.args_schema is not None:
        return own.args_schema
    return {} if isinstance(own, Tool) else own.get_input_schema()


class _GuardedTool(BaseTool):
    guarded: Any
    func: Callable[..., Any] | None
    """Never called. `ToolNode` reads from its signature what to inject."""

    @property
    def tool_call_schema(self) -> JsonObject:
        pairing: Pairing[BaseTool] = self.guarded[1]
        own = convert_to_openai_tool(pairing.own)["function"]["parameters"] if pairing.own else None
        return {**pairing.input_schema(own), "title": self.name, "description": self.description}

    def _run(self) -> None:
        raise NotImplementedError("`run` and `arun` do not come here.")

    def run(self, tool_input: Any, *_: Any, **call: Any) -> Any:
        if not isinstance(self.guarded[0], Run):
            raise TypeError("These tools belong to an AsyncRun, so run the graph with ainvoke or astream.")
        return drive(self._call(self.guarded[0]._async, tool_input, call, is_async=False))

    async def arun(self, tool_input: Any, *_: Any, **call: Any) -> Any:
        return await self._call(on_asyncio(self.guarded[0]), tool_input, call, is_async=True)

    async def _call(self, run: AsyncRun, tool_input: Any, call: JsonObject, is_async: bool) -> Any:
        _, pairing, waiting = self.guarded
        own: BaseTool | None = pairing.own
        call_id, config = call.get("tool_call_id"), ensure_config(call.get("config"))
        shown = self.tool_call_schema["properties"]
        supplied: Values = tool_input if isinstance(tool_input, dict) else {next(iter(shown), "input"): tool_input}
        # State, stores and the like are the graph's, and no part of the args.
        hidden = (
            {*getattr(self.args_schema, "model_fields", ()), *own._injected_args_keys} - shown.keys() if own else set()
        )
        injected = {name: value for name, value in supplied.items() if name in hidden}
        args = {name: value for name, value in supplied.items() if name not in hidden}
        outputs: list[object] = []

        def parse(given: Values) -> Values:
            if not own:
                return given
            parser = own.model_copy(update={"args_schema": self.args_schema})
            parsed: Any = parser._parse_input(given | injected, call_id)
            injected.update({name: value for name, value in parsed.items() if name in hidden})
            return {name: value for name, value in parsed.items() if name not in hidden}

        async def execute(values: Values) -> object:
            assert own
            # With a JSON schema it parses nothing again, and with no handler its error is not mistaken for a result.
            raw = {"args_schema": {}, "handle_tool_error": False, "handle_validation_error": False}
            bare = own.model_copy(update={**raw, "response_format": "content"})
            settings: JsonObject = {"config": config, "callbacks": config.get("callbacks")}
            try:
                whole = values | injected
                output = await bare.arun(whole, **settings) if is_async else bare.run(whole, **settings)
            except GraphBubbleUp as error:
                raise RuntimeError("A guarded tool cannot interrupt. Give its contract `else: confirm`.") from error
            outputs.extend(output if own.response_format == "content_and_artifact" else (output, None))
            return outputs[0]

        # The node starts again when it resumes, as the same task, and each of its calls must find its step.
        task = config.get("metadata", {}).get("langgraph_checkpoint_ns")
        name = None if waiting.get("wait", True) else name_call(task, call_id, self.name, recordable(args))
        model_call = ModelCall(run, pairing, args, parse, waiting, name)
        perform = (execute if is_async else lambda values: drive(execute(values))) if own else None
        try:
            # What the graph is resumed with is never read: only the guard's answer counts.
            while (step := await model_call.act(perform))["verdict"] == "ask":
                interrupt({"interlock": step})
        except (GuardError, ValueError) as error:
            return self._message(call_id, text_of(error), "error")
        return self._output(call_id, step, *outputs)

    def _output(self, call_id: str | None, step: Step, output: object = None, artifact: object = None) -> object:
        if step["status"] != "verified":
            return self._message(call_id, text_of(step), "error")
        if isinstance(output, Command | ToolMessage) and same(recordable(output), step.get("result")):
            return output
        return self._message(call_id, text_of(step), "success", artifact)

    def _message(self, call_id: str | None, text: str, status: str, artifact: object = None) -> object:
        if call_id is None:
            return text
        return ToolMessage(text, tool_call_id=call_id, name=self.name, status=status, artifact=artifact)
