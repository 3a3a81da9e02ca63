"""The LangGraph adapter, in real graphs. test/sdk runs this against an approvald, with the installed wheel."""

import asyncio
import os
import unittest
import uuid
from pathlib import Path

import httpx
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

import approvald
import approvald.langgraph

ADMIN = Path(os.environ["APPROVALD_STATE_DIR"], "tokens", "admin.token").read_text().strip()
admin = httpx.Client(base_url=os.environ["APPROVALD_URL"], headers={"Authorization": f"Bearer {ADMIN}"})


def answer(approval_id, decision, note=""):
    verdict = {"kind": "plugin", "decision": decision, "note": note}
    admin.post(f"/v1/approvals/{approval_id}/resolve", json=verdict).raise_for_status()


def waiting(state):
    return [approval["id"] for approval in state["__interrupt__"][0].value["approvald"]]


class Graphs(unittest.TestCase):
    def setUp(self):
        self.ran = []
        self.config = {"configurable": {"thread_id": uuid.uuid4().hex}}

    def graph(self, *nodes):
        builder = StateGraph(MessagesState).add_sequence([(str(i), node) for i, node in enumerate(nodes)])
        return builder.add_edge(START, "0").compile(checkpointer=InMemorySaver())

    def tools(self):
        @tool
        def pay(eur: int) -> str:
            """Pay."""
            self.ran.append(eur)
            return "paid"

        @tool
        def balance() -> str:
            """Read the balance."""
            return "7"

        return [pay, balance]

    def calls(self, *amounts):
        calls = [{"name": "pay", "args": {"eur": eur}, "id": f"call-{i}"} for i, eur in enumerate(amounts)]
        return {"messages": [AIMessage("", tool_calls=[*calls, {"name": "balance", "args": {}, "id": "read"}])]}

    def test_parallel_calls_are_each_asked_once_and_run_at_most_once(self):
        gate = approvald.langgraph.ToolGate(skip=["balance"], waive_route=True)
        graph = self.graph(gate.review, gate.tool_node(self.tools()))
        first, second, third = waiting(graph.invoke(self.calls(1, 1, 3), self.config))
        self.assertEqual(waiting(graph.invoke(Command(resume="allow"), self.config)), [first, second, third])
        answer(first, "allow-once")
        answer(third, "deny", "Too much.")
        self.assertEqual(waiting(graph.invoke(Command(resume=True), self.config)), [second])
        self.assertEqual(self.ran, [])

        answer(second, "allow-once")
        results = [message.text for message in graph.invoke(Command(resume=True), self.config)["messages"][1:]]
        self.assertEqual(results, ["paid", "paid", "The tool did not run: denied by admin: Too much.", "7"])

        before_tools = next(state for state in graph.get_state_history(self.config) if state.next == ("1",))
        self.assertIn("already been used", graph.invoke(None, before_tools.config)["messages"][1].text)
        self.assertEqual(self.ran, [1, 1], "a replay runs nothing")
        self.assertNotIn(first, waiting(graph.invoke(self.calls(1), self.config)), "a later message asks anew")

    def test_review_refuses_a_message_that_a_resume_could_not_find_again(self):
        self.assertRaisesRegex(ValueError, "add_messages", approvald.langgraph.ToolGate().review, self.calls(1))

    def test_without_review_the_tool_node_waits(self):
        decisions = ["deny", "allow-once"]
        gate = approvald.langgraph.ToolGate(
            skip=["balance"], waive_route=True, on_pending=lambda approval: answer(approval.id, decisions.pop(0))
        )
        graph = self.graph(gate.tool_node(self.tools()))
        for eur in [1, 2]:
            asyncio.run(graph.ainvoke(self.calls(eur), self.config))
        self.assertEqual(self.ran, [2])

    def test_a_node_that_runs_again_finds_its_request(self):
        def node(_):
            self.ran.append(approvald.langgraph.ask(tool="pay", args={"eur": 1}, waive_route=True).note)

        async def async_node(_):
            await approvald.langgraph.ask_async(tool="pay", args={"eur": 1}, waive_route=True)

        graph = self.graph(node, async_node)

        def run(value):
            return asyncio.run(graph.ainvoke(value, self.config))

        (first,) = waiting(run({"messages": []}))
        self.assertEqual(waiting(run(Command(resume=True))), [first])
        answer(first, "allow-once", "Go on.")
        (second,) = waiting(run(Command(resume=True)))
        self.assertEqual(self.ran, ["Go on."])
        answer(second, "deny", "Once is enough.")
        self.assertRaisesRegex(approvald.Refused, "Once is enough", run, Command(resume=True))
