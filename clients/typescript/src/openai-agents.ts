import { Client } from "./client.js";
import { ApprovaldError, Refused } from "./errors.js";
import type { Options } from "./request.js";

/** The OpenAI Agents SDK's ToolInputGuardrailDefinition, as far as it is used here. */
export interface Guardrail {
  type: "tool_input";
  name: string;
  run(data: { toolCall: { name: string; namespace?: string; arguments: string } }): Promise<{
    behavior: { type: "allow" } | { type: "rejectContent"; message: string };
    outputInfo: unknown;
  }>;
}

/** Returns a guardrail for a tool's inputGuardrails. After a refusal the model gets the note as the result. */
export function guardrail({ client, ...options }: Options & { client?: Client } = {}): Guardrail {
  return {
    type: "tool_input",
    name: "approvald",
    async run({ toolCall }) {
      const tool = [toolCall.namespace, toolCall.name].filter(Boolean).join(".");
      try {
        const approval = await (client ?? new Client()).ask({ ...options, tool, argsJson: toolCall.arguments });
        return { behavior: { type: "allow" }, outputInfo: approval };
      } catch (error) {
        if (!concernsModel(error)) throw error;
        return {
          behavior: { type: "rejectContent", message: `The tool did not run: ${error.message}` },
          outputInfo: error,
        };
      }
    },
  };
}

/** A fault of the setup ends the run instead. */
function concernsModel(error: unknown): error is ApprovaldError {
  const ownFaults = ["invalid-request", "too-large", "allow-lapsed"];
  return error instanceof Refused || (error instanceof ApprovaldError && ownFaults.includes(error.reason));
}
