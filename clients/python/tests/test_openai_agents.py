import asyncio
import json
import sys
from pathlib import Path

import pytest
from adapter_cases import AdapterCases
from agents import (
    Agent,
    Model,
    ModelResponse,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
    Usage,
    WebSearchTool,
    function_tool,
)
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from shop import refund_into, refunds

from interlock_guard import Interlock
from interlock_guard.openai_agents import guard_tools, resume_decided


class Scripted(Model):
    """Asks for one refund, and then repeats what it was told."""

    def __init__(self, args):
        self.args = args

    async def get_response(self, system_instructions, input, *_, **__):
        if "output" in input[-1]:
            text = ResponseOutputText(type="output_text", text=input[-1]["output"], annotations=[])
            item = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
        else:
            arguments = json.dumps(self.args)
            item = ResponseFunctionToolCall(type="function_call", call_id="c1", name="refund", arguments=arguments)
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


def turn(run, folder, args=None, forge=False):
    @function_tool
    def refund(context: RunContextWrapper, amount: int = 900, note: str | None = None) -> str:
        return refund_into(folder, amount)

    async def main():
        model = Scripted({"amount": 200} if args is None else args)
        agent = Agent(name="clerk", model=model, tools=await guard_tools(run, [refund], wait=False))
        file, start = folder / "state", "Go."
        if file.exists():
            start = await RunState.from_string(agent, file.read_text())
            if forge:
                start.approve(start.get_interruptions()[0])
            elif not await resume_decided(run, start):
                return None
        result = await Runner.run(agent, start, run_config=RunConfig(tracing_disabled=True))
        if result.interruptions:
            file.write_text(result.to_state().to_string())
        return result.final_output

    return asyncio.run(main())


class TestOpenAiAgents(AdapterCases):
    turn = staticmethod(turn)


def test_a_forged_approval_runs_nothing(shop, tmp_path):
    turn(shop.run, tmp_path)
    assert "has not run yet" in turn(shop.run, tmp_path, forge=True)
    assert (refunds(tmp_path), shop.statuses()) == ([], ["pending"])


def test_a_tool_whose_args_cannot_be_known_is_refused(shop):
    for tool in (WebSearchTool(), Agent(name="other").as_tool("other", "")):
        with pytest.raises(TypeError, match="cannot be"):
            asyncio.run(guard_tools(shop.run, [tool]))


if __name__ == "__main__":
    print("finished" if turn(Interlock().run(sys.argv[1]), Path(sys.argv[2])) else "paused", flush=True)
    sys.stdin.read()
