"""Gate the function tools of the OpenAI Agents SDK."""

from typing import Any, Unpack

from agents import ToolGuardrailFunctionOutput, ToolInputGuardrail, ToolInputGuardrailData

from ._async import AsyncClient, borrow_async
from ._errors import ApprovaldError
from ._model import for_model
from ._request import Options


def guardrail(client: AsyncClient | None = None, **options: Unpack[Options]) -> ToolInputGuardrail[Any]:
    """Return a guardrail for a tool's tool_input_guardrails. After a refusal the model gets the note as the result."""

    async def ask(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        # Two namespaces may each have a tool of this name. The SDK's first supported version has none.
        tool = getattr(call, "qualified_tool_name", call.tool_name)
        try:
            async with borrow_async(client) as connected:
                approval = await connected.ask(tool=tool, args_json=call.tool_arguments, **options)
        except ApprovaldError as error:
            return ToolGuardrailFunctionOutput.reject_content(for_model(error), output_info=error)
        return ToolGuardrailFunctionOutput.allow(output_info=approval)

    return ToolInputGuardrail(ask, name="approvald")
