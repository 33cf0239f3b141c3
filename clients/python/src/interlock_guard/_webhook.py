import base64
import hmac
import json
import time
from collections.abc import Mapping

from ._errors import WebhookError
from ._types import Webhook

TOLERANCE_SECONDS = 300


def check_webhook(headers: Mapping[str, str], body: bytes | str, secret: str) -> Webhook:
    """Gives a webhook's content if the guard signed it within five minutes of now. Otherwise raises `WebhookError`."""
    # The guard signs with a secret that lacks the prefix as raw text.
    key = base64.b64decode(secret.removeprefix("whsec_") + "==") if secret.startswith("whsec_") else secret.encode()
    if not key:
        raise ValueError("check_webhook needs the value of the stream's notify secret.")
    named = {name.lower(): value for name, value in headers.items()}
    id, timestamp, signatures = (named.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
    raw = body.encode() if isinstance(body, str) else body
    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{id}.{timestamp}.".encode() + raw, "sha256"))
    if not any(hmac.compare_digest(expected, each) for each in signatures.encode().split()):
        raise WebhookError("The webhook is not signed with this secret. Check it against the body exactly as it came.")
    if abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        raise WebhookError("The webhook was not signed within five minutes of now.")
    webhook: Webhook = json.loads(raw)
    webhook["id"] = id
    return webhook
