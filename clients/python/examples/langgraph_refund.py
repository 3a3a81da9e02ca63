"""A LangGraph agent whose refunds need an allow. The graph pauses while a person thinks.

The model is scripted, so this needs no key: it tries 300 euros, and after a refusal 30.
"""

import time
from typing import Any

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command

from approvald.langgraph import ToolGate


@tool
def refund(order: int, eur: int) -> str:
    """Refund part of an order."""
    print(f"refunded {eur} euros", flush=True)
    return f"Refunded {eur} euros of order {order}."


def proposal(eur: int) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": "refund", "args": {"order": 1042, "eur": eur}, "id": "call-1"}])


model = GenericFakeChatModel(messages=iter([proposal(300), proposal(30)]))


def agent(state: MessagesState) -> dict[str, Any]:
    return {"messages": [model.invoke(state["messages"])]}


def after_tools(state: MessagesState) -> str:
    result = state["messages"][-1]
    print("the model reads:", result.text, flush=True)
    return "agent" if getattr(result, "status", "") == "error" and len(state["messages"]) < 5 else END


gate = ToolGate(shows_link=True)
builder = StateGraph(MessagesState)
builder.add_node("agent", agent)
builder.add_node("review", gate.review)
builder.add_node("tools", gate.tool_node([refund]))
builder.add_edge(START, "agent")
builder.add_edge("agent", "review")
builder.add_edge("review", "tools")
builder.add_conditional_edges("tools", after_tools)
graph = builder.compile(checkpointer=InMemorySaver())

config: RunnableConfig = {"configurable": {"thread_id": "ticket-7"}}
state = graph.invoke({"messages": [HumanMessage("Refund order 1042.")]}, config)
shown = None
while "__interrupt__" in state:
    waiting = state["__interrupt__"][0].value["approvald"]
    if waiting != shown:
        print("waiting for", waiting[0]["id"], "at", waiting[0]["url"], flush=True)
    shown = waiting
    time.sleep(1)  # A service would end here, and resume when a webhook tells of the answer.
    state = graph.invoke(Command(resume=True), config)
