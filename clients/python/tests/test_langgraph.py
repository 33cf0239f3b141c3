import asyncio
import pickle
import sys
from pathlib import Path
from typing import Annotated

from adapter_cases import AdapterCases
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command
from shop import refund_into, refunds

from interlock_guard import AsyncInterlock, Interlock
from interlock_guard.langgraph import aguard_tools, guard_tools

THREAD = {"configurable": {"thread_id": "1"}}


def graph_of(tools, saver=None):
    return StateGraph(MessagesState).add_node(ToolNode(tools)).add_edge(START, "tools").compile(saver)


def asking(name, *inputs):
    calls = [{"name": name, "args": args, "id": f"c{index}"} for index, args in enumerate(inputs)]
    return {"messages": [AIMessage("", tool_calls=calls)]}


def turn(run, folder, args=None, beside=()):
    @tool
    def refund(amount: int = 900, note: str | None = None) -> str:
        """Refund an amount."""
        return refund_into(folder, amount)

    saver, file = InMemorySaver(), folder / "state"
    start = asking("refund", {"amount": 200} if args is None else args, *beside)
    if file.exists():
        threads, writes, blobs = pickle.loads(file.read_bytes())
        saver.storage["1"].update(threads)
        saver.writes.update(writes)
        saver.blobs.update(blobs)
        start = Command(resume="approved")
    result = graph_of(guard_tools(run, [refund], wait=False), saver).invoke(start, THREAD)
    if "__interrupt__" not in result:
        return result["messages"][-1].content
    file.write_bytes(pickle.dumps((dict(saver.storage["1"]), dict(saver.writes), dict(saver.blobs))))
    return None


class TestLangGraph(AdapterCases):
    turn = staticmethod(turn)


def test_a_call_beside_a_waiting_one_is_not_repeated_when_the_node_restarts(shop, tmp_path):
    assert turn(shop.run, tmp_path, beside=[{"amount": 5}]) is None
    shop.manager.answer(next(step for step in shop.steps() if step["status"] == "pending"), "approve")
    assert turn(shop.run, tmp_path) == "sent"
    assert refunds(tmp_path) == ["5", "200"]


def test_async_tools_get_injected_state_and_the_model_gets_what_the_guard_passes(shop):
    @tool
    async def look_up(name: str, state: Annotated[dict, InjectedState]) -> dict:
        """Find a customer."""
        return {"card": "4111", "messages": len(state["messages"])}

    async def main():
        run = shop.client("agent", AsyncInterlock).run(shop.run.id)
        for tools in (await aguard_tools(run, [look_up]), guard_tools(shop.run, [look_up])):
            shown = [convert_to_openai_tool(each)["function"] for each in tools]
            assert {each["name"]: [*each["parameters"]["properties"]] for each in shown} == {
                "look_up": ["name"],
                "pay": [],
            }
            result = await graph_of(tools).ainvoke(asking("look_up", {"name": "Ann"}))
            assert result["messages"][-1].content == '{"messages": 1}'

    asyncio.run(main())
    assert [step["args"] for step in shop.steps()] == [{"name": "Ann"}] * 2


if __name__ == "__main__":
    print("finished" if turn(Interlock().run(sys.argv[1]), Path(sys.argv[2])) else "paused", flush=True)
    sys.stdin.read()
