"""Gate the tools and nodes of a LangGraph graph.

A resumed node runs again from its start. So each request's id is derived from its place in the thread, and a repeat
finds the same approval. The value that a graph is resumed with is ignored: only approvald says what is allowed.
"""

import asyncio
import hashlib
import json
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, NoReturn, Unpack, cast

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from ._approval import Approval
from ._async import AsyncClient
from ._errors import ApprovaldError
from ._model import for_model
from ._request import Options, Request, action_of
from ._sync import Client, borrow

ToolResult = ToolMessage | Command[Any]


def ask(client: Client | None = None, **request: Unpack[Request]) -> Approval:
    """approvald.ask for a node, which interrupts the graph until there is an answer. It needs a checkpointer.

    Ask once in a node, before anything that must not be repeated.
    """
    place = get_config().get("configurable", {})
    if "thread_id" not in place:
        raise ValueError("a graph can pause only with a checkpointer and a thread_id; without them, use approvald.ask")
    # The namespace names this very run of the node, and stays the same when it is resumed.
    request["id"] = request.get("id") or _id(place["thread_id"], place["checkpoint_ns"], action_of(request))
    with borrow(client) as connected:
        approval = connected.submit(**request)
        if approval.status == "pending":
            _pause([approval])
        return connected.ask(**request)


async def ask_async(client: Client | None = None, **request: Unpack[Request]) -> Approval:
    """ask for an async node."""
    return await asyncio.to_thread(lambda: ask(client, **request))


class ToolGate:
    """Asks about each call of a tool that skip does not name. After a refusal the model gets the note as the result.

    tool_node waits for the answers. To interrupt the graph instead, put the node review before it.
    """

    def __init__(
        self,
        *,
        skip: Collection[str] = (),
        messages_key: str = "messages",
        url: str | None = None,
        token_file: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._skip = {skip} if isinstance(skip, str) else set(skip)
        self._messages_key, self._url, self._token_file, self._options = messages_key, url, token_file, options

    def tool_node(self, tools: Sequence[Any], **settings: Any) -> ToolNode:
        """Return a ToolNode whose tools run only after an allow."""
        return ToolNode(
            tools, messages_key=self._messages_key, wrap_tool_call=self._wrap, awrap_tool_call=self._awrap, **settings
        )

    def review(self, state: Any) -> None:
        """A node that interrupts the graph until all calls in the model's last message are answered. It spends nothing."""
        message = self._last_message(state)
        if message is None:
            return
        calls = [call for call in message.tool_calls if call["name"] not in self._skip]
        if calls and not message.id:
            raise ValueError("the model's message has no id, so each resume would ask anew; use add_messages")
        approvals = []
        with Client(self._url, token_file=self._token_file) as client:
            for call in calls:
                try:
                    approvals.append(client.submit(**self._request(message, call)))
                except ApprovaldError as error:
                    for_model(error)  # The tool node meets the same refusal, and tells the model.
        pending = [approval for approval in approvals if approval.status == "pending"]
        if pending:
            _pause(pending)

    def _wrap(self, call: ToolCallRequest, execute: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        if self._gates(call):
            try:
                with Client(self._url, token_file=self._token_file) as client:
                    client.ask(**self._request(self._last_message(call.state), call.tool_call))
            except ApprovaldError as error:
                return _refusal(call.tool_call, error)
        return execute(call)

    async def _awrap(
        self, call: ToolCallRequest, execute: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        if self._gates(call):
            try:
                async with AsyncClient(self._url, token_file=self._token_file) as client:
                    await client.ask(**self._request(self._last_message(call.state), call.tool_call))
            except ApprovaldError as error:
                return _refusal(call.tool_call, error)
        return await execute(call)

    def _gates(self, call: ToolCallRequest) -> bool:
        return call.tool_call["name"] not in self._skip

    def _last_message(self, state: Any) -> AIMessage | None:
        key = self._messages_key
        messages = state.get(key, []) if isinstance(state, Mapping) else getattr(state, key, state)
        return next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)

    def _request(self, message: AIMessage | None, call: ToolCall) -> Request:
        # A checkpointer may reorder the arguments, which a tool takes by name.
        request = cast(Request, {**self._options, "tool": call["name"], "args": dict(sorted(call["args"].items()))})
        # Some models number their calls from the start in each message, so a call's id is not enough.
        origin = message.id if message and message.id else uuid.uuid4().hex
        thread = get_config().get("configurable", {}).get("thread_id")
        request["id"] = _id(thread, origin, call["id"], action_of(request))
        return request


def _id(*parts: object) -> str:
    return "lg-" + hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def _pause(pending: list[Approval]) -> NoReturn:
    # interrupt returns once for each time that the node has been resumed, and then raises.
    while True:
        interrupt({"approvald": [{"id": approval.id, "url": approval.url} for approval in pending]})


def _refusal(call: ToolCall, error: ApprovaldError) -> ToolMessage:
    return ToolMessage(for_model(error), name=call["name"], tool_call_id=call["id"], status="error")
