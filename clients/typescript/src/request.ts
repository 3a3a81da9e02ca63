import { resolve } from "node:path";
import type { Approval } from "./approval.js";
import type { ApprovaldError } from "./errors.js";

/** How to ask. docs/clients.md describes each. */
export interface Options {
  description?: string;
  timeoutMs?: number;
  onceOnly?: boolean;
  durable?: boolean;
  showsLink?: boolean;
  waiveRoute?: boolean;
  withdrawIfAbandoned?: boolean;
  session?: string;
  initiator?: string;
  signal?: AbortSignal;
  onPending?: (approval: Approval) => unknown;
  onOutage?: (error: ApprovaldError) => unknown;
}

export interface ToolCall {
  tool: string;
  args?: unknown;
  /** The arguments as JSON text, which keeps the digits of a large number. */
  argsJson?: string;
  cwd?: string;
  detail?: string;
}

export interface Command {
  /** A shell line, or the exact arguments. */
  command: string | readonly string[];
  /** Defaults to this process's directory. An empty one stays unnamed. */
  cwd?: string;
  env?: Record<string, string>;
  /** Where it runs, as a label. */
  host?: string;
}

export interface Question {
  question: string;
  choices?: readonly string[];
  multiple?: boolean;
  freeText?: boolean;
  detail?: string;
}

export type Action = (ToolCall | Command | Question) & Options;

/** Of all the calls with one id, one at most succeeds. */
export type Request = Action & { id?: string };

const parts = {
  tool: ["args", "argsJson", "cwd", "detail"],
  command: ["cwd", "env", "host"],
  question: ["choices", "multiple", "freeText", "detail"],
};

const options: (keyof Request)[] = [
  "id",
  "description",
  "timeoutMs",
  "onceOnly",
  "durable",
  "showsLink",
  "waiveRoute",
  "withdrawIfAbandoned",
  "session",
  "initiator",
  "signal",
  "onPending",
  "onOutage",
];

/** Returns the action as REST takes it. It refuses stray keys, since the allow would not be bound to them. */
export function actionOf(request: Action): object {
  const [kind, ...others] = Object.entries(parts).filter(([name]) => name in request);
  if (!kind || others.length > 0) throw new TypeError("give exactly one of tool, command and question");
  const known = [...kind.flat(), ...options];
  const stray = Object.keys(request).filter((key) => !known.includes(key));
  if (stray.length > 0) throw new TypeError(`a ${kind[0]} takes no ${stray.join(", ")}`);

  const { session: sessionKey, description } = request;
  if ("tool" in request) {
    const { tool: toolName, detail, cwd } = request;
    return { sessionKey, plugin: { toolName, argumentsJson: argumentsOf(request), description, detail, cwd } };
  }
  if ("command" in request) {
    const { command, cwd = ".", env, host } = request;
    const words = typeof command === "string" ? { command } : { argv: [...command] };
    return { sessionKey, exec: { ...words, cwd: cwd && resolve(cwd), env: { ...env }, host, warning: description } };
  }
  const { question: title, multiple, freeText } = request;
  const detail = [description, request.detail].filter(Boolean).join("\n\n");
  return {
    sessionKey,
    question: { title, detail, choices: request.choices?.map((label) => ({ label })), multiple, freeText },
  };
}

function argumentsOf({ args, argsJson }: ToolCall): string {
  if (argsJson === undefined) return JSON.stringify(args === undefined ? {} : args, refuseHidden);
  if (args !== undefined) throw new TypeError("give args or argsJson, and not both");
  return argsJson || "{}";
}

/** JSON.stringify would drop or blank these, and the reviewer would allow something that they cannot see. */
function refuseHidden(key: string, value: unknown): unknown {
  const opaque =
    typeof value === "object" && value !== null
      ? !Array.isArray(value) && ![null, Object.prototype].includes(Object.getPrototypeOf(value))
      : ["function", "symbol", "bigint"].includes(typeof value) ||
        (typeof value === "number" && !Number.isFinite(value));
  if (opaque) throw new TypeError(`${key || "args"} cannot be shown as JSON; convert it, or give argsJson`);
  return value;
}
