"""The exchange with approvald, without any I/O, so that the sync and async clients share it.

Each generator yields a Call to make, a number of seconds to sleep, or the coroutine of an async callback.
It is sent the call's response, or its failure.
"""

import contextlib
import json
import random
import secrets
import ssl
import time
from collections.abc import Callable, Coroutine, Generator
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import httpx

from ._approval import Approval, word
from ._config import Edges
from ._errors import APIError, ApprovaldError, ConfigError, Refused, Unconfirmed, Unreachable
from ._request import Request, action_of

DEFAULT_TIMEOUT = 600.0
FIRST_CONTACT = 10.0  # how long a service that has not answered yet is tried, which is enough for a restart
LONG_POLL = 10.0  # bounds one wait, so that a service that has gone silent is noticed
CALL_TIMEOUT = 15.0
LATE_REPLY = 2.0  # how long after the deadline a reply is still awaited, such as the news that it has passed
WITHDRAW_TIMEOUT = 3.0

# It names no command: the reader may be an agent, and one that starts an approvald of its own can answer itself.
TELL_OPERATOR = "The person who runs approvald has to start it, or to correct this client's settings."
WRONG_PATH = "APPROVALD_URL has the wrong path; give the address of approval-edge and its base path, without /v1"
ASK_AGAIN = "Ask again with a new id."


class Call(NamedTuple):
    method: str
    url: str  # relative, until an edge has been chosen
    body: bytes | None = None
    timeout: float = CALL_TIMEOUT


T = TypeVar("T")
Result = httpx.Response | httpx.RequestError
Step = Call | float | Coroutine[Any, Any, object]
Steps = Generator[Step, Any, T]


class Reply(NamedTuple):
    approval: Approval
    next_step: str


def _post(path: str, body: dict[str, Any]) -> Call:
    return Call("POST", path, json.dumps(body).encode())


def _path(approval_id: str, verb: str) -> str:
    if not approval_id.strip("."):
        raise ValueError("an id must be 1 to 128 of A-Z a-z 0-9 . _ : - and not just dots")
    return f"v1/approvals/{quote(approval_id, safe='')}/{verb}"


def _read(result: Result) -> Reply:
    """Return the approval in a response, or raise. Unreachable means that the call may or may not have taken effect."""
    if isinstance(result, httpx.RequestError):
        cause: BaseException | None = result
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if cause:
            raise ConfigError(f"approvald's certificate is not trusted: {result}; check APPROVALD_CA_FILE")
        why = str(result) or type(result).__name__
        raise Unreachable(f"cannot reach approvald: {why}", "unreachable", TELL_OPERATOR)
    status = result.status_code
    try:
        body = result.json()
        if status == 200:
            return Reply(Approval.from_json(body["approval"]), body.get("nextStep", ""))
        info = next(detail for detail in body["details"] if detail.get("domain") == "approvald")
        told = body["message"], word(info["reason"], "ERROR_REASON_"), info.get("metadata", {}).get("next_step", "")
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        if status >= 500 or status in (408, 429):  # a proxy's own words
            raise Unreachable(f"cannot reach approvald: HTTP {status}", "unreachable", TELL_OPERATOR) from None
        raise APIError(f"the reply, HTTP {status}, is not approvald's", "bad-reply", "Check APPROVALD_URL.") from None
    if status in (404, 405) and told[1] == "invalid-request":
        raise ConfigError(WRONG_PATH)
    raise Unreachable(*told) if status in (503, 504) else APIError(*told)


def _tell(callback: Callable[[T], object] | None, news: T) -> Steps[None]:
    told = callback(news) if callback else None
    if isinstance(told, Coroutine):
        yield told


def _send(edges: Edges, call: Call) -> Steps[Reply]:
    """Make one call. If it ends unclearly, the next one goes to another edge."""
    chosen = edges.current
    try:
        return _read((yield call._replace(url=f"{edges.urls[chosen]}{call.url}")))
    except Unreachable:
        edges.leave(chosen)
        raise


def withdraw(edges: Edges, approval_id: str, note: str = "") -> Steps[Approval]:
    call = Call("POST", _path(approval_id, f"cancel?note={quote(note)}"), timeout=WITHDRAW_TIMEOUT)
    for _ in edges.urls[1:]:
        with contextlib.suppress(Unreachable):
            return (yield from _send(edges, call)).approval
    return (yield from _send(edges, call)).approval


class Exchange:
    """One request from start to end, which may span several approvals if approvald restarts."""

    def __init__(self, edges: Edges, request: Request) -> None:
        self.edges = edges
        self.request = request
        self.action = action_of(request)
        self.id = request.get("id") or "".join(secrets.choice("0123456789abcdefghjkmnpqrstvwxyz") for _ in range(12))
        # None leaves it to approvald, which allows for the route's escalations.
        self.timeout = None if request.get("timeout") is None else float(request["timeout"])
        if self.timeout is not None and not 0.001 <= self.timeout <= 25 * 86400:
            raise ValueError("timeout is in seconds, from 0.001 up to 25 days")
        self.deadline = time.monotonic() + (self.timeout or DEFAULT_TIMEOUT)
        self.again = False  # a restart ended an earlier approval
        self.in_outage = False
        self.held = False  # this exchange has an approval of its own, pending or unspent

    def must_withdraw(self, error: BaseException) -> bool:
        """Whether a request that ended in this error may still be on a reviewer's screen for nothing."""
        if isinstance(error, Refused | Unreachable):
            return False
        return self.held or not isinstance(error, ApprovaldError)

    def ask(self) -> Steps[Approval]:
        while True:
            try:
                opened = yield from self._open()
                if self.timeout is None:
                    self.timeout = (opened.approval.expires - opened.approval.created).total_seconds()
                    self.deadline += max(self.timeout - DEFAULT_TIMEOUT, 0)
                self.held = True
                allowed = yield from self._await_allow(opened)
                self.held = False
                return (yield from self._consume(allowed.id))
            except ApprovaldError as error:
                # An approval goes missing when a backup from before it is restored.
                lost = error.reason in ("gateway-restart", "epoch-ended", "not-found")
                if not lost or time.monotonic() >= self.deadline:
                    raise
            self.again = True
            yield 0.05

    def submit(self) -> Steps[Approval]:
        self.request = {**self.request, "durable": True, "withdraw_if_abandoned": False}
        approval, next_step = yield from self._open()
        if approval.status not in ("pending", "allowed"):
            raise Refused(approval, next_step)
        return approval

    def wait(self) -> Steps[Approval]:
        first_look = Call("GET", _path(self.id, "wait?timeout=0.001s"))
        found = yield from self._retry(time.monotonic() + FIRST_CONTACT, lambda: first_look)
        self.deadline = time.monotonic() + found.approval.expires.timestamp() - time.time()
        allowed = yield from self._await_allow(found)
        return (yield from self._consume(allowed.id))

    def _open(self) -> Steps[Reply]:
        give_up = self.deadline if self.again else min(self.deadline, time.monotonic() + FIRST_CONTACT)
        while True:
            try:
                return (yield from self._retry(give_up, self._request_call))
            except APIError as error:
                # A restart sends everyone back at once, which is no fault of this caller.
                crowded = (self.again or self.in_outage) and error.reason == "limit-reached"
                pause = random.uniform(0.1, 1.5)
                if not crowded or time.monotonic() + pause >= self.deadline:
                    raise
            yield pause
            give_up = self.deadline

    def _request_call(self) -> Call:
        """The first id is always sent. approvald leads from there to the one approval that stands for it."""
        request, timeout = self.request, self.timeout
        if timeout and (self.again or self.in_outage):
            timeout = max(self.deadline - time.monotonic(), 0.001)
        body = {
            "id": self.id,
            "askAgain": True,
            "action": self.action,
            "timeout": timeout and f"{timeout:.3f}s",
            "useGrants": not request.get("once_only"),
            "decisions": ["DECISION_ALLOW_ONCE"] if request.get("once_only") else [],
            "durable": request.get("durable"),
            "withdrawIfAbandoned": request.get("withdraw_if_abandoned"),
            "initiator": request.get("initiator"),
            # approvald waives the route for a successor, but after a restore this is no longer one.
            "delivery": {
                "requesterShowsLink": request.get("shows_link"),
                "waiveRoute": self.again or request.get("waive_route"),
            },
        }
        return _post("v1/approvals", {name: value for name, value in body.items() if value})

    def _await_allow(self, reply: Reply) -> Steps[Approval]:
        """Only approvald's clock expires a request. The local deadline merely ends an outage."""
        approval, announced = reply.approval, False

        def poll() -> Call:
            return Call("GET", _path(approval.id, f"wait?timeout={0.001 if self.in_outage else LONG_POLL}s"))

        while approval.status == "pending":
            if not announced or self.in_outage:
                yield from _tell(self.request.get("on_pending"), approval)
            announced, self.in_outage = True, False
            approval = (yield from self._retry(self.deadline, poll)).approval
        if approval.status != "allowed":
            raise Refused(approval, reply.next_step)
        return approval

    def _consume(self, approval_id: str) -> Steps[Approval]:
        """If a reply is lost, the repeat finds the allow spent and fails: a rival may have been the one."""
        # The action is read anew, so that arguments which were changed during the wait do not match.
        action = action_of(self.request)
        call = _post(_path(approval_id, "consume"), {"action": action})
        tries = 0

        def attempt() -> Call:
            nonlocal tries
            tries += 1
            return call

        try:
            approval = (yield from self._retry(self.deadline, attempt)).approval
            if approval.id == approval_id and approval.status == "allowed" and approval.spent:
                if action_of(self.request) != action:
                    raise APIError("the action changed while its allow was spent", "binding-mismatch", ASK_AGAIN)
                return approval
            why = "the reply does not say that it was"
        except APIError as error:
            lost_reply = tries > 1 and error.reason == "already-consumed"
            if not (lost_reply or isinstance(error, Unreachable) or error.reason == "bad-reply"):
                raise
            why = str(error)
        raise Unconfirmed(f"the allow may or may not have been spent: {why}", "unconfirmed", ASK_AGAIN)

    def _retry(self, give_up: float, make_call: Callable[[], Call]) -> Steps[Reply]:
        """Repeat a call until it ends clearly or give_up has passed. It is always made once for each edge."""
        pause, untried = 0.1, len(self.edges.urls)
        while True:
            timeout = min(CALL_TIMEOUT, max(give_up - time.monotonic(), 0) + LATE_REPLY)
            try:
                return (yield from _send(self.edges, make_call()._replace(timeout=timeout)))
            except Unreachable as error:
                if not self.in_outage:
                    yield from _tell(self.request.get("on_outage"), error)
                self.in_outage = True
                untried -= 1
                if untried <= 0 and time.monotonic() >= give_up:
                    raise
            yield pause * random.uniform(0.5, 1)
            pause = min(2 * pause, 1)
