"""The Python client of Interlock, a guard for AI agents."""

from ._blocking import Interlock, Run
from ._client import AsyncInterlock
from ._errors import GuardError, NotPerformed, StepError, WebhookError, explain
from ._run import AsyncRun
from ._types import CompletionReply, Contract, Json, JsonObject, RunView, Step, Webhook
from ._webhook import check_webhook

__all__ = [
    "AsyncInterlock",
    "AsyncRun",
    "CompletionReply",
    "Contract",
    "GuardError",
    "Interlock",
    "Json",
    "JsonObject",
    "NotPerformed",
    "Run",
    "RunView",
    "Step",
    "StepError",
    "Webhook",
    "WebhookError",
    "check_webhook",
    "explain",
]
