from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self


def word(name: str, prefix: str) -> str:
    """Turn an enum's name, such as REASON_NO_ROUTE, into its word, no-route."""
    return name.removeprefix(prefix).lower().replace("_", "-")


@dataclass(frozen=True)
class Approval:
    """A request and, once it is settled, its answer."""

    id: str
    status: str
    """pending, allowed, denied, expired or cancelled."""
    url: str
    """The link for a reviewer. It is only a path unless the operator has set a public URL."""
    created: datetime
    expires: datetime
    reason: str
    """Why it was settled, such as user, grant, rule, timeout or no-route."""
    by: str
    note: str
    rule: str
    choices: tuple[str, ...]
    """The choices that the reviewer picked for a question."""
    text: str
    """The reviewer's own answer to a question."""
    spent: bool
    raw: dict[str, Any] = field(repr=False)
    """The whole record, as REST gives it."""

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> Self:
        outcome = raw.get("outcome") or {}
        answer = outcome.get("answer") or {}
        return cls(
            id=raw["id"],
            status=word(raw["status"], "STATUS_"),
            url=raw.get("url") or raw.get("urlPath", ""),
            created=datetime.fromisoformat(raw["createTime"]),
            expires=datetime.fromisoformat(raw["expireTime"]),
            reason=word(outcome.get("reason", ""), "REASON_"),
            by=(outcome.get("resolver") or {}).get("name", ""),
            note=outcome.get("note", ""),
            rule=outcome.get("rule", ""),
            choices=tuple(answer.get("choices", ())),
            text=answer.get("text", ""),
            spent=bool(outcome.get("consumeTime")),
            raw=raw,
        )
