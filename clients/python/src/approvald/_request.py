import dataclasses
import datetime
import decimal
import enum
import ipaddress
import json
import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from ._approval import Approval
from ._errors import ApprovaldError


class Options(TypedDict, total=False):
    """How to ask. docs/clients.md describes each."""

    description: str
    timeout: float
    once_only: bool
    durable: bool
    shows_link: bool
    waive_route: bool
    withdraw_if_abandoned: bool
    session: str
    initiator: str
    on_pending: Callable[[Approval], object]
    on_outage: Callable[[ApprovaldError], object]


class Action(Options, total=False):
    """One of tool, command and question, with what belongs to it."""

    tool: str
    args: Any
    args_json: str
    command: str | Sequence[str]
    cwd: str | os.PathLike[str]
    env: Mapping[str, str]
    question: str
    choices: Sequence[str]
    multiple: bool
    free_text: bool
    detail: str


class Request(Action, total=False):
    """An action and how to ask about it. Of all the calls with one id, one at most succeeds."""

    id: str


_PARTS = {
    "tool": {"args", "args_json", "cwd", "detail"},
    "command": {"cwd", "env"},
    "question": {"choices", "multiple", "free_text", "detail"},
}


def action_of(request: Action) -> dict[str, Any]:
    """Return the action as REST takes it. It refuses stray keys, since the allow would not be bound to them."""
    kinds = [kind for kind in _PARTS if kind in request]
    if len(kinds) != 1:
        raise TypeError("give exactly one of tool, command and question")
    stray = request.keys() - Options.__optional_keys__ - _PARTS[kinds[0]] - {"id", kinds[0]}
    if stray:
        raise TypeError(f"a {kinds[0]} takes no {', '.join(sorted(stray))}")
    action: dict[str, Any] = {"sessionKey": request.get("session")}
    if "tool" in request:
        action["plugin"] = {
            "toolName": request["tool"],
            "argumentsJson": _arguments(request),
            "description": request.get("description"),
            "detail": request.get("detail"),
            "cwd": os.fspath(request.get("cwd", "")),
        }
    elif "command" in request:
        command = request["command"]
        action["exec"] = {
            **({"command": command} if isinstance(command, str) else {"argv": [os.fspath(word) for word in command]}),
            "cwd": os.path.abspath(request.get("cwd", ".")),
            "env": dict(request.get("env", {})),
            "warning": request.get("description"),
        }
    else:
        if isinstance(request.get("choices"), str):
            raise TypeError("choices must be a list of labels, and not one string")
        action["question"] = {
            "title": request["question"],
            "detail": "\n\n".join(filter(None, [request.get("description"), request.get("detail")])),
            "choices": [{"label": label} for label in request.get("choices", ())],
            "multiple": request.get("multiple"),
            "freeText": request.get("free_text"),
        }
    return action


def _arguments(request: Action) -> str:
    if "args_json" not in request:
        args: Any = request.get("args", {})
        return json.dumps(args, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    if "args" in request:
        raise TypeError("give args or args_json, and not both")
    return request["args_json"] or "{}"


_SHOWN_AS_TEXT = (
    decimal.Decimal,
    uuid.UUID,
    datetime.timedelta,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)


def _instance(value: object, fields: dict[str, Any]) -> dict[str, Any]:
    """The class is all that tells Archive(id=1) from Delete(id=1)."""
    if "__class__" in fields:
        raise TypeError(f"a {type(value).__name__} with a field named __class__ cannot be shown; convert it")
    return {"__class__": type(value).__name__, **fields}


def _plain(value: Any) -> Any:
    """There is no fallback to repr: the reviewer would allow something that they cannot see."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, _SHOWN_AS_TEXT):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if dataclasses.is_dataclass(type(value)):
        return _instance(value, {field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    if hasattr(
        type(value), "model_fields_set"
    ):  # pydantic, whose model_dump would drop the fields that a subclass adds
        # An excluded field may be a secret, but a model can set it, so reviewers have to know that it is there.
        excluded = {name for name, field in type(value).model_fields.items() if field.exclude}
        return _instance(value, {name: "**********" if name in excluded else field for name, field in value})
    if type(value).__module__ in ("pydantic.networks", "pydantic.types"):  # a URL, or a secret's stars
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be shown as JSON; convert it, or name it in gate(omit=...)")
