from ._types import JsonObject, Step

MEANINGS = {
    "queued": "has not run yet: the run is paused",
    "verifying": "is waiting for a verifier",
    "pending": "has not run yet: it is waiting for a person to approve it",
    "allowed": "is allowed, and is waiting for its executor",
    "running": "is running",
    "verified": "ran, and its result was verified",
    "failed": "failed",
    "violated": "ran, but its result broke the contract. Do not repeat it",
    "unknown": "may or may not have taken effect",
    "denied": "was denied, and did not run",
    "expired": "expired, and did not run",
    "cancelled": "was cancelled, and did not run",
}


def explain(step: Step) -> str:
    """Says what became of a step, and why, in words for a model."""
    causes = [f"- {reason['rule']}: {reason['message']}" for reason in step["reasons"]]
    error = [step["error"]] if step.get("error") else []
    return "\n".join([f"{step['action']} {MEANINGS[step['status']]}.", *causes, *error])


class GuardError(Exception):
    """The guard refused a request, or gave no answer that could be read. Perform nothing on it."""

    def __init__(self, code: str, message: str, problem: JsonObject | None = None) -> None:
        super().__init__(code, message, problem)
        self.code, self.message, self.problem = code, message, problem

    def __str__(self) -> str:
        return self.message

    @property
    def unanswered(self) -> bool:
        """The request may have been decided all the same, and the guard or an executor may have acted on it."""
        return self.code in ("unavailable", "unreachable", "unreadable")


class StepError(Exception):
    """A step ended as anything but `verified`. The message is written for a model to act on."""

    def __init__(self, step: Step) -> None:
        super().__init__(step)
        self.step = step

    def __str__(self) -> str:
        return explain(self.step)


class NotPerformed(Exception):
    """Raised by an executor that is sure the action had no effect, which frees its budget and `once` key."""


class WebhookError(Exception):
    """A delivery that the guard did not sign, or not within five minutes of now."""
