"""Put a person between your agent and a dangerous action.

approvald.ask(tool="refund", args={"order": 1042})  # returns after an allow, and otherwise raises
"""

from ._approval import Approval
from ._async import AsyncClient, ask_async
from ._errors import APIError, ApprovaldError, ConfigError, Refused, Unconfirmed, Unreachable, WebhookError
from ._gate import gate
from ._request import Options, Request
from ._sync import Client, ask
from ._webhook import WebhookEvent, verify_webhook

__all__ = [
    "APIError",
    "Approval",
    "ApprovaldError",
    "AsyncClient",
    "Client",
    "ConfigError",
    "Options",
    "Refused",
    "Request",
    "Unconfirmed",
    "Unreachable",
    "WebhookError",
    "WebhookEvent",
    "ask",
    "ask_async",
    "gate",
    "verify_webhook",
]
