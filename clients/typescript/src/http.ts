import { type Approval, approvalOf, type RawApproval, word } from "./approval.js";
import type { Endpoint } from "./config.js";
import { APIError, ConfigError, Unreachable } from "./errors.js";

// It names no command: the reader may be an agent, and one that starts an approvald of its own can answer itself.
const tellOperator = "The person who runs approvald has to start it, or to correct this client's settings.";
const wrongPath = "APPROVALD_URL has the wrong path; give the address of approval-edge and its base path, without /v1";

export interface Call {
  method: "GET" | "POST";
  path: string;
  body?: object;
}

export interface Reply {
  approval: Approval;
  nextStep: string;
}

interface Body {
  approval?: RawApproval;
  nextStep?: string;
  message?: string;
  details?: { domain?: string; reason: string; metadata?: { next_step?: string } }[];
}

export function pathOf(id: string, verb: string): string {
  if (/^\.*$/.test(id)) throw new TypeError("an id must be 1 to 128 of A-Z a-z 0-9 . _ : - and not just dots");
  return `v1/approvals/${encodeURIComponent(id)}/${verb}`;
}

/** Makes one call. Unreachable means that it may or may not have taken effect. The next call then goes to another edge. */
export async function send(endpoint: Endpoint, call: Call, timeoutMs: number, signal?: AbortSignal): Promise<Reply> {
  const { bases, current, token } = endpoint;
  try {
    return await sendTo(bases[current] + call.path, token, call, timeoutMs, signal);
  } catch (error) {
    if (error instanceof Unreachable) endpoint.current = (current + 1) % bases.length;
    throw error;
  }
}

async function sendTo(url: string, token: string, call: Call, timeoutMs: number, signal?: AbortSignal): Promise<Reply> {
  signal?.throwIfAborted();
  // Node 20 may collect the timer of an AbortSignal.timeout that only AbortSignal.any refers to.
  const controller = new AbortController();
  const abort = () => controller.abort(new Error("no reply in time"));
  const timer = setTimeout(abort, timeoutMs);
  signal?.addEventListener("abort", abort);
  let status: number;
  let text: string;
  try {
    const response = await fetch(url, {
      method: call.method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: call.body && JSON.stringify(call.body),
      redirect: "manual",
      signal: controller.signal,
    });
    status = response.status;
    text = await response.text();
  } catch (error) {
    signal?.throwIfAborted();
    const { code = "", message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
      throw new ConfigError(`approvald's certificate is not trusted: ${message}; check NODE_EXTRA_CA_CERTS`);
    }
    throw new Unreachable(`cannot reach approvald: ${message || code}`, "unreachable", tellOperator);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
  return read(status, text);
}

function read(status: number, text: string): Reply {
  let told: [message: string, reason: string, nextStep?: string] | undefined;
  try {
    const body: Body = JSON.parse(text);
    if (status === 200 && body.approval?.id)
      return { approval: approvalOf(body.approval), nextStep: body.nextStep ?? "" };
    const info = body.details?.find((detail) => detail.domain === "approvald");
    told = info && [body.message ?? "", word(info.reason, "ERROR_REASON_"), info.metadata?.next_step];
  } catch {
    // These are a proxy's own words, or another program's.
  }
  if ((status === 404 || status === 405) && told?.[1] === "invalid-request") throw new ConfigError(wrongPath);
  if (told) throw status === 503 || status === 504 ? new Unreachable(...told) : new APIError(...told);
  if (status >= 500 || status === 408 || status === 429) {
    throw new Unreachable(`cannot reach approvald: HTTP ${status}`, "unreachable", tellOperator);
  }
  throw new APIError(`the reply, HTTP ${status}, is not approvald's`, "bad-reply", "Check APPROVALD_URL.");
}

export async function withdraw(endpoint: Endpoint, id: string, note = ""): Promise<Approval> {
  const path = pathOf(id, `cancel?${new URLSearchParams({ note })}`);
  for (let tries = 1; ; tries++) {
    try {
      return (await send(endpoint, { method: "POST", path }, 3000)).approval;
    } catch (error) {
      if (!(error instanceof Unreachable) || tries === endpoint.bases.length) throw error;
    }
  }
}
