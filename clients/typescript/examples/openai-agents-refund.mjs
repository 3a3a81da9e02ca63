// An agent of the OpenAI Agents SDK whose refunds need an allow.
// The model is scripted, so this needs no key: it tries 300 euros, and after a refusal 30.
import { Agent, Runner, setTracingDisabled, tool, Usage } from "@openai/agents";
import { guardrail } from "approvald/openai-agents";
import { z } from "zod";

const refund = tool({
  name: "refund",
  description: "Refund part of an order.",
  parameters: z.object({ order: z.number(), eur: z.number() }),
  inputGuardrails: [
    guardrail({ showsLink: true, onPending: ({ id, url }) => console.log("waiting for", id, "at", url) }),
  ],
  execute({ order, eur }) {
    console.log(`refunded ${eur} euros`);
    return `Refunded ${eur} euros of order ${order}.`;
  },
});

const amounts = [300, 30];

/** @type {import("@openai/agents").Model} */
const model = {
  async getResponse({ input }) {
    const last = /** @type {{ output?: { text: string } }} */ (input.at(-1));
    const result = last.output?.text ?? "";
    if (result) console.log("the model reads:", result);
    const eur = amounts.shift();
    if (!eur || result.startsWith("Refunded")) {
      return {
        usage: new Usage(),
        output: [
          {
            type: "message",
            role: "assistant",
            status: "completed",
            content: [{ type: "output_text", text: "Done." }],
          },
        ],
      };
    }
    const call = { name: "refund", callId: `call-${eur}`, arguments: JSON.stringify({ order: 1042, eur }) };
    return { usage: new Usage(), output: [{ type: "function_call", ...call }] };
  },
  getStreamedResponse() {
    throw new Error("this example does not stream");
  },
};

setTracingDisabled(true);
await new Runner({ tracingDisabled: true }).run(
  new Agent({ name: "Support", model, tools: [refund] }),
  "Refund order 1042.",
);
