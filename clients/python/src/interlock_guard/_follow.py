"""Takes a step from its proposal to its end."""

from contextlib import suppress
from urllib.parse import quote

from ._errors import GuardError, NotPerformed
from ._json import brief, recordable
from ._transport import Transport
from ._types import JsonObject, Perform, Step, WaitOptions

HOLD_SECONDS = 25
"""Under the idle limits of common proxies."""

BREATHER = 0.25
"""A guard with too many waiters answers at once, and must not be asked in a tight loop."""

PATIENCE = 60
"""A claim or a report that is given up leaves its step unknown, so these outlast a short outage."""


def run_path(run: str) -> str:
    # A URL resolves dots, which would lead to another route.
    if not run.strip("."):
        raise ValueError("A run needs an id.")
    return f"/v1/runs/{quote(run, safe='')}"


def step_path(step: Step, other: str | None = None) -> str:
    return f"{run_path(step['run'])}/steps/{quote(other or step['id'], safe='')}"


def _is_under_way(step: Step) -> bool:
    return step["status"] in ("queued", "verifying", "pending", "allowed", "running")


async def follow(
    guard: Transport, opener: Transport, step: Step, perform: Perform | None, options: WaitOptions
) -> Step:
    """Waits, follows an approver's edit, and performs the step if it is ours. No `perform` stops at the verdict."""
    wait, on_wait, on_confirm = options.get("wait", True), options.get("on_wait"), options.get("on_confirm")
    # Only `executor: self` gives soft evidence, and only then is the step its proposer's to perform.
    own = perform if step["evidence"] == "soft" else None
    # Equal proposals share a step while it waits, so after a wait only a claim says whose it is.
    if own and step["status"] == "running" and not step.get("waited"):
        step = await perform_and_report(guard, step, own)
    announced = shown = None
    try:
        while _is_under_way(step) or "replaced_by" in step:
            if not perform and step["verdict"] == "allow":
                break
            if own and step["status"] == "allowed":
                claimed = await claim(guard, step)
                # A paused run refuses the claim, and resuming it does not change the step, so that wait is short.
                step = await (perform_and_report(guard, claimed, own) if claimed else _next(guard, step, 1))
            elif on_confirm and "confirmation" in step.get("awaits", []) and shown != (step["id"], step["expires_at"]):
                shown = (step["id"], step["expires_at"])
                await _pass_on(opener, step, await guard.io.invoke(on_confirm, step))
                step = await _next(guard, step, 0)
            else:
                state = (step["id"], step["status"], step["verdict"])
                if on_wait and _is_under_way(step) and state != announced:
                    await guard.io.invoke(on_wait, step)
                if not wait and step["verdict"] == "ask":
                    break
                announced = state
                step = await _next(guard, step, HOLD_SECONDS)
    except BaseException:
        # Otherwise a later approval would start an action that nobody is waiting for.
        if wait:
            with suppress(Exception):
                await _withdraw(guard, step)
        raise
    return step


async def _next(guard: Transport, step: Step, seconds: float) -> Step:
    edit = step.get("replaced_by")
    latest: Step = await guard.call(
        "GET", step_path(step, edit), query=None if edit else {"wait": seconds, "status": step["status"]}
    )
    if latest["status"] == step["status"]:
        await guard.io.sleep(BREATHER)
    return latest


async def post_if_current(guard: Transport, path: str, body: object, patience: float = 0) -> Step | None:
    """Gives nothing if the step has moved on meanwhile."""
    try:
        step: Step = await guard.call("POST", path, body, patience=patience)
    except GuardError as error:
        if error.code in ("wrong-status", "no-longer-allowed"):
            return None
        raise
    return step


async def _pass_on(opener: Transport, step: Step, answer: object) -> None:
    if answer is not None:
        body = answer if isinstance(answer, dict) else {"decision": "confirm" if answer is True else "decline"}
        await post_if_current(opener, f"{step_path(step)}/confirmation", body)


async def _withdraw(guard: Transport, step: Step) -> None:
    """Cancels a step, or the one that an approver's edit has just put in its place."""
    if not await post_if_current(guard, f"{step_path(step)}/cancel", {}):
        latest: Step = await guard.call("GET", step_path(step))
        if "replaced_by" in latest:
            await _withdraw(guard, await _next(guard, latest, 0))


async def claim(guard: Transport, step: Step) -> Step | None:
    """The step, running and the caller's to perform. Nothing if another has it, or if it may not start now."""
    claimed = await post_if_current(guard, f"{step_path(step)}/claim", {}, PATIENCE)
    return claimed if claimed and claimed["status"] == "running" else None


async def perform_and_report(guard: Transport, step: Step, perform: Perform) -> Step:
    """Calls `perform` once for a running step, and reports what came of it."""

    async def report(body: JsonObject, patience: float = PATIENCE) -> Step:
        reported: Step = await guard.call("POST", f"{step_path(step)}/result", body, patience=patience)
        return reported

    async def give_up(cause: object) -> None:
        # If this is lost too, the step becomes unknown at its timeout.
        with suppress(Exception):
            await report({"unknown": brief(cause)}, 0)

    if "args" not in step:
        raise GuardError("unreadable", f"The guard gave no args for {step['action']}.")
    try:
        result = await guard.io.invoke(perform, step["args"], step)
    except BaseException as error:
        # An outside executor's failure frees the `once` key, so a timeout must not pass for one.
        if isinstance(error, Exception if step["evidence"] == "soft" else NotPerformed):
            return await report({"error": brief(error)})
        await give_up(error)
        raise
    try:
        return await report({"result": recordable(result)})
    except GuardError as error:
        message = f"{step['action']} was performed, but its result was not recorded: {error}"
        await give_up(message)
        raise GuardError(error.code, message, error.problem) from error
