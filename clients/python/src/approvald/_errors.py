from ._approval import Approval


class ApprovaldError(Exception):
    """The action must not be done. Every error of a call to approvald is one of these."""

    reason = ""
    """A stable word for programs."""
    next_step = ""
    """What a person can do about it, if anything."""

    def _advise(self, next_step: str) -> None:
        self.next_step = next_step
        if next_step:
            self.add_note(next_step)


class ConfigError(ApprovaldError):
    """The address or the token is missing or unusable."""


class Refused(ApprovaldError):
    """The request was denied, expired or was cancelled. Its text suits a person or a model, and has the note."""

    def __init__(self, approval: Approval, next_step: str = "") -> None:
        super().__init__(approval, next_step)
        self.approval = approval
        self.status, self.reason, self.note, self.by = approval.status, approval.reason, approval.note, approval.by
        self._advise(next_step)

    def __str__(self) -> str:
        who = f"rule {self.approval.rule}" if self.reason == "rule" else self.by
        text = _REFUSALS.get(self.reason, f"{self.status} by {who}" if who else self.status)
        return f"{text}: {self.note}" if self.note else text


_REFUSALS = {
    "timeout": "expired: nobody answered in time",
    "no-route": "denied: no reviewer could be reached",
    "malformed-verdict": "denied: the reviewer's answer could not be understood",
    "run-aborted": "cancelled: the request was withdrawn",
    "gateway-restart": "cancelled: approvald restarted",
}


class APIError(ApprovaldError):
    """The call was turned down, with a reason such as unauthenticated, already-consumed or binding-mismatch."""

    def __init__(self, message: str, reason: str = "", next_step: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        self._advise(next_step)


class Unreachable(APIError):
    """approvald gave no clear reply."""


class Unconfirmed(APIError):
    """The request was allowed, but spending the allow got no clear reply. A rival may have used it."""


class WebhookError(ValueError):
    """The message is not a fresh webhook that was signed with this secret."""
