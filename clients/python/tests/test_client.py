import asyncio
import base64
import datetime
import queue
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from shop import Shop

from interlock_guard import AsyncInterlock, StepError, WebhookError, check_webhook


def test_a_decorated_function_is_judged_with_its_defaults(shop):
    @shop.run.tool()
    def refund(amount=900):
        return amount

    assert refund(5) == 5
    with pytest.raises(StepError, match="ceiling"):
        refund()


def test_values_that_are_not_json_are_judged_by_their_content_and_run_as_themselves(shop):
    seen = []

    @shop.run.tool("look_up")
    def find(price, **more):
        seen.append((price, more))
        cycle = {"nan": float("nan"), 7: "\ud800"}
        cycle["self"] = cycle
        return cycle

    day = datetime.date(2026, 1, 2)
    assert find(Decimal("1.10"), day=day) == {"nan": None, "7": "\ufffd", "self": "[circular]"}
    assert seen == [(Decimal("1.10"), {"day": day})]
    assert shop.steps()[0]["args"] == {"price": "1.10", "day": "2026-01-02"}
    with pytest.raises(TypeError, match="object"):
        find(object())


@pytest.mark.parametrize(("edit", "ran"), [({"amount": 150, "note": "ok"}, [(150, "ok")]), ({"amount": 150}, [])])
def test_an_edit_runs_exactly_or_not_at_all(shop, edit, ran):
    seen = []

    @shop.run.tool(on_wait=lambda step: step["status"] == "pending" and shop.answer("edit", args=edit))
    def refund(amount, note="unjudged"):
        seen.append((amount, note))

    try:
        refund(200)
    except StepError as error:
        assert "left out note" in str(error)
    assert seen == ran


def test_a_cancelled_task_withdraws_a_waiting_step_and_leaves_a_running_one_unknown(shop):
    async def main():
        run, reached = shop.client("agent", AsyncInterlock).run(shop.run.id), asyncio.Event()

        async def signal(_):
            reached.set()

        @run.tool(on_wait=signal)
        async def refund(amount):
            reached.set()
            await asyncio.sleep(60)

        for amount in (200, 5):
            reached.clear()
            task = asyncio.create_task(refund(amount))
            await reached.wait()
            task.cancel()
            await asyncio.wait([task])

    asyncio.run(main())
    assert shop.statuses() == ["cancelled", "unknown"]


@pytest.mark.parametrize(("amount", "status"), [(5, "halted"), (200, "open")])
def test_leaving_a_run_halts_it_unless_a_step_waits(shop, amount, status):
    with shop.app.open("shop", participants=["agent"]) as run:
        run.as_(shop.client("agent")).act("refund", {"amount": amount}, lambda *_: None, wait=False)
    assert run.read()["status"] == status


def test_a_verifier_of_another_contract_pauses_the_run_and_is_asked_once(shop):
    asked = []
    shop.run.act("publish", {}, wait=False)
    for _ in range(2):
        shop.client("checker").verify(lambda step: not asked.append(step), contract="sha256:other", once=True)
    assert (len(asked), shop.statuses(), shop.run.read()["status"]) == (1, ["verifying"], "paused")


def test_two_executor_loops_perform_each_step_once(shop):
    paid, stop = [], threading.Event()
    actions, options = {"pay": lambda args, _: paid.append(args["amount"])}, {"stop": stop, "interval": 0.01}
    loops = [threading.Thread(target=shop.client("bank").execute, args=(actions,), kwargs=options) for _ in range(2)]
    for loop in loops:
        loop.start()
    try:
        statuses = {shop.run.act("pay", {"amount": amount})["status"] for amount in range(5)}
    finally:
        stop.set()
    for loop in loops:
        loop.join()
    assert (statuses, paid) == ({"verified"}, [0, 1, 2, 3, 4])


@pytest.mark.parametrize("secret", ["whsec_" + base64.b64encode(b"a key of some length").decode(), "plain text!"])
def test_a_webhook_from_the_guard_checks_out_and_no_other(secret, monkeypatch):
    deliveries = queue.Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            deliveries.put((dict(self.headers), self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        origin, server.timeout = f"http://127.0.0.1:{server.server_port}", 20
        shop = Shop(notify={"url": origin, "secret": "hook"})
        shop.admin.call("PUT", "/v1/secrets/hook", {"origin": origin, "value": secret})
        step = shop.run.act("refund", {"amount": 200}, wait=False)
        server.handle_request()
    headers, body = deliveries.get_nowait()

    assert check_webhook(headers, body, secret)["data"]["step"] == step["id"]
    for forged in [(headers, body + b" ", secret), (headers, body, "another"), ({}, body, secret)]:
        with pytest.raises(WebhookError, match="not signed"):
            check_webhook(*forged)
    later = time.time() + 360
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(WebhookError, match="five minutes"):
        check_webhook(headers, body, secret)
