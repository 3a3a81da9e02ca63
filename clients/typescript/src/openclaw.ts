// The OpenClaw plugin. Its types are the parts of OpenClaw's plugin API that it uses.
import { isAbsolute } from "node:path";
import { Client } from "./client.js";
import type { Command, ToolCall } from "./request.js";

interface Call {
  toolName: string;
  params: Record<string, unknown>;
  /** Set for a tool that only shares the name exec. */
  toolKind?: string;
}

type Verdict = { params: Call["params"] } | { block: true; blockReason: string } | undefined;

interface PluginAPI {
  pluginConfig?: { url?: string; tokenFile?: string; timeoutSeconds?: number; skip?: string[] };
  on(
    hook: "before_tool_call",
    handler: (call: Call, context: { sessionKey?: string; abortSignal?: AbortSignal }) => Promise<Verdict>,
    options: { timeoutMs: number; priority: number },
  ): void;
}

/** OpenClaw ends an agent's turn after 600 seconds by default. */
const defaultTimeoutSeconds = 540;
/** Leaves time to hear of an expiry, or to spend a late allow, before OpenClaw gives up on the handler. */
const marginMs = 30_000;
/** The parameters of exec that change neither what runs, nor where, nor as whom. */
const pacing = ["background", "yieldMs", "timeout", "timeoutSeconds", "pty", "title"];

/** Makes exec a command, so that risk flags, rules and prefix grants apply to it. */
function actionOf({ toolName, toolKind, params }: Call): ToolCall | Command {
  const { command, workdir, env, ...rest } = params;
  if (toolName !== "exec" || toolKind || typeof command !== "string") return { tool: toolName, args: params };
  const cwd = typeof workdir === "string" && isAbsolute(workdir) ? workdir : "";
  // What else it says, such as elevated, is shown and bound as the host. No allow rule covers such a host.
  const unusual = Object.entries(cwd ? rest : { workdir, ...rest }).filter(
    ([name, value]) => value && !pacing.includes(name),
  );
  const host = unusual.length > 0 ? JSON.stringify(Object.fromEntries(unusual)) : "";
  return { command, cwd, host, env: env as Command["env"] };
}

export default {
  id: "approvald",
  name: "approvald",
  description: "Asks a person, through approvald, before each tool call.",
  register(api: PluginAPI): void {
    const { url, tokenFile, timeoutSeconds = defaultTimeoutSeconds, skip = [] } = api.pluginConfig ?? {};
    const timeoutMs = timeoutSeconds * 1000;
    api.on(
      "before_tool_call",
      async (call, { sessionKey, abortSignal: signal }) => {
        if (skip.includes(call.toolName)) return undefined;
        try {
          // The client is made here: if register threw for a bad setting, OpenClaw would go on with no gate.
          const client = new Client({ url, tokenFile });
          // OpenClaw's key begins with its own agent's name, which need not be the token's.
          const session = sessionKey && `openclaw:${sessionKey}`;
          await client.ask({ ...actionOf(call), session, timeoutMs, signal });
          // The last handler's parameters are the ones that run, so another plugin cannot change what was allowed.
          return { params: call.params };
        } catch (error) {
          return { block: true, blockReason: `The tool did not run: ${(error as Error).message}` };
        }
      },
      // By default OpenClaw gives a handler 15 seconds.
      { timeoutMs: timeoutMs + marginMs, priority: Number.MIN_SAFE_INTEGER },
    );
  },
};
