"""An agent of the OpenAI Agents SDK whose refunds need an allow.

The model is scripted, so this needs no key: it tries 300 euros, and after a refusal 30.
"""

import json
from typing import Any

from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from approvald import Approval
from approvald.openai_agents import guardrail


def show(approval: Approval) -> None:
    print("waiting for", approval.id, "at", approval.url, flush=True)


@function_tool(tool_input_guardrails=[guardrail(shows_link=True, on_pending=show)])
def refund(order: int, eur: int) -> str:
    """Refund part of an order."""
    print(f"refunded {eur} euros", flush=True)
    return f"Refunded {eur} euros of order {order}."


class ScriptedModel(Model):
    def __init__(self) -> None:
        self.amounts = [300, 30]

    async def get_response(self, system_instructions: Any, input: Any, *_: Any, **__: Any) -> ModelResponse:
        result = input[-1].get("output", "")
        if result:
            print("the model reads:", result, flush=True)
        if result.startswith("Refunded") or not self.amounts:
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            end = ResponseOutputMessage(id="end", type="message", role="assistant", status="completed", content=[text])
            return ModelResponse([end], Usage(), None)
        eur = self.amounts.pop(0)
        arguments = json.dumps({"order": 1042, "eur": eur})
        call = ResponseFunctionToolCall(type="function_call", call_id=f"call-{eur}", name="refund", arguments=arguments)
        return ModelResponse([call], Usage(), None)

    def stream_response(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("this example does not stream")


set_tracing_disabled(True)
Runner.run_sync(Agent(name="Support", model=ScriptedModel(), tools=[refund]), "Refund order 1042.")
