import base64
import hmac
import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from ._approval import Approval
from ._errors import ConfigError, WebhookError

TOLERANCE = 300  # seconds, against replays


class Headers(Protocol):
    def items(self) -> Iterable[tuple[str, str]]: ...


@dataclass(frozen=True)
class WebhookEvent:
    """A notice. It allows nothing: only ask and wait do."""

    id: str
    """The same for each delivery of one event."""
    type: str
    """Such as approval.requested or approval.denied."""
    approval: Approval | None
    raw: dict[str, Any] = field(repr=False)


def verify_webhook(body: bytes | str, headers: Headers, secret: str) -> WebhookEvent:
    """Check a Standard Webhooks message and return its event, or raise WebhookError. body must be as it was received."""
    if not isinstance(body, bytes | bytearray | str):
        raise TypeError("give the body as it arrived, in bytes or as text: a parsed one cannot be verified")
    try:
        key = base64.b64decode(secret.removeprefix("\ufeff").strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < 24:
        raise ConfigError("the secret must be the text of the webhook's secret_file: base64 of at least 24 bytes")
    given = {name.lower(): value for name, value in headers.items()}
    message_id, sent = given.get("webhook-id", ""), given.get("webhook-timestamp", "")
    if not message_id or not re.fullmatch(r"[0-9]{1,12}", sent):
        raise WebhookError("the header webhook-id or webhook-timestamp is missing or malformed")
    content = body.encode() if isinstance(body, str) else body
    signed = f"{message_id}.{sent}.".encode(errors="replace") + content
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    signatures = given.get("webhook-signature", "").encode(errors="replace").split()
    if not any(hmac.compare_digest(expected, signature) for signature in signatures):
        raise WebhookError("no signature matches; check the secret, and pass the body before it is parsed")
    if abs(time.time() - int(sent)) > TOLERANCE:
        raise WebhookError("the message was signed more than five minutes from now; check both clocks")
    event = json.loads(content)
    approval = event.get("data", {}).get("approval")
    return WebhookEvent(message_id, event["type"], Approval.from_json(approval) if approval else None, event)
