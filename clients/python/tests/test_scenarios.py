"""The scenarios that the TypeScript SDK plays too, on the blocking client and on the async one."""

import asyncio
import functools

import httpx
import pytest
from shop import SHARED

from interlock_guard import AsyncInterlock, GuardError, NotPerformed, explain


def unreliable(loses=(), answers=None):
    to_lose, network = set(loses), httpx.HTTPTransport()

    def send(request):
        if answers:
            return httpx.Response(200, json=answers)
        reply = network.handle_request(request)
        content, end = reply.read(), "/" + request.url.path.rpartition("/")[2]
        if end in to_lose:
            to_lose.remove(end)
            raise httpx.ReadError("reset")
        return httpx.Response(reply.status_code, content=content)

    return httpx.MockTransport(send)


@pytest.mark.parametrize("style", ["blocking", "async"])
@pytest.mark.parametrize("scenario", SHARED["scenarios"], ids=lambda scenario: scenario["name"])
def test_scenario(shop, scenario, style):
    network = scenario.get("network", {})
    transport, retries = unreliable(network.get("loses", ()), network.get("answers")), network.get("retries", 4)
    performed = []

    def client(id, transport=None):
        if style == "blocking":
            return shop.client(id, client=httpx.Client(transport=transport), retries=retries)
        # Each call has an event loop of its own, which a connection must not outlive.
        own = httpx.AsyncClient(transport=transport, headers={"connection": "close"})
        return shop.client(id, AsyncInterlock, client=own, retries=retries)

    def finish(value):
        return asyncio.run(value) if style == "async" else value

    def do(does, args, _):
        performed.append(args["amount"])
        if "returns" in does:
            return does["returns"]
        raise RuntimeError(does["throws"]) if "throws" in does else NotPerformed(does["refuses"])

    def on_wait(meanwhile, step):
        other = meanwhile.get(step["status"], {})
        if "throws" in other:
            raise RuntimeError(other["throws"])
        if "answer" in other:
            finish(client("manager").answer(step, **other["answer"]))
        if "executes" in other:
            finish(client("bank").execute({"pay": functools.partial(do, other["executes"])}, once=True))
        if "verifies" in other:
            finish(client("checker").verify(lambda _: other["verifies"], once=True))

    run = client("app").run(shop.run.id).as_(client("agent", transport))
    for call in scenario["calls"]:
        options = {name: call[name] for name in ("wait", "tool_call") if name in call}
        options["on_wait"] = functools.partial(on_wait, call.get("meanwhile", {}))
        options["on_confirm"] = lambda _, call=call: call.get("confirms")
        perform = functools.partial(do, call.get("does", {"returns": "done"}))
        try:
            step = finish(run.act(call["action"], call["args"], perform, **options))
            outcome = {**step, "text": explain(step)}
        except GuardError as error:
            outcome = {"code": error.code}
        except RuntimeError as error:
            outcome = {"thrown": str(error)}
        expected = dict(call["expect"])
        assert expected.pop("text", "") in outcome.get("text", "")
        assert {name: outcome.get(name) for name in expected} == expected
    assert (performed, shop.statuses()) == (scenario["performed"], scenario["steps"])
