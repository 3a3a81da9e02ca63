// Makes the calls of the scenarios in test/sdk: one JSON line in for each call, and one out for each event.
import { createInterface } from "node:readline";
import {
  type Approval,
  ApprovaldError,
  ask,
  Client,
  Refused,
  type Request,
  verifyWebhook,
  WebhookError,
} from "approvald";

interface Order {
  op: "ask" | "submit" | "wait" | "withdraw" | "verify" | "compare";
  request: Request;
  body: string;
  headers: Record<string, string>;
  secret: string;
  url: string;
  rounds: number;
}

const emit = (event: string, fields = {}) => console.log(JSON.stringify({ event, ...fields }));
const client = new Client();
let interrupt = new AbortController();
process.on("SIGINT", () => interrupt.abort());

async function perform(order: Order): Promise<Approval | undefined> {
  if (order.op === "verify") return verifyWebhook(order.body, order.headers, order.secret).approval;
  if (order.op === "withdraw") return client.withdraw(order.request.id ?? "", order.body);
  const request: Request = {
    ...order.request,
    signal: interrupt.signal,
    onPending: ({ id }) => emit("pending", { id }),
    onOutage: () => emit("outage"),
  };
  if (order.op === "wait") return client.wait(request.id ?? "", request);
  return order.op === "submit" ? client.submit(request) : client.ask(request);
}

/** Times a covered call against its two requests through bare fetch, by turns. */
async function compare({ url, headers, rounds }: Order): Promise<Record<string, number[]>> {
  const action = { plugin: { toolName: "search", argumentsJson: '{"q":"a"}' } };
  const post = async (path: string, body: object) => {
    const response = await fetch(`${url}/v1/approvals${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return ((await response.json()) as { approval: { id: string } }).approval.id;
  };
  const ways = Object.entries({
    bare: async () => post(`/${await post("", { action, useGrants: true })}/consume`, { action }),
    client: () => client.ask({ tool: "search", args: { q: "a" } }),
    "one-call": () => ask({ tool: "search", args: { q: "a" } }),
  });
  const times = Object.fromEntries(ways.map(([name]) => [name, [] as number[]]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, way] of ways) {
      const began = performance.now();
      await way();
      times[name]?.push(performance.now() - began);
    }
  }
  return times;
}

for await (const line of createInterface(process.stdin)) {
  const order: Order = JSON.parse(line);
  interrupt = new AbortController();
  try {
    emit("done", order.op === "compare" ? { times: await compare(order) } : await perform(order));
  } catch (error) {
    if (error === interrupt.signal.reason) emit("failed", { reason: "aborted" });
    else if (error instanceof WebhookError) emit("failed", { reason: "webhook", message: error.message });
    else if (error instanceof Refused)
      emit("failed", { reason: error.reason, message: error.message, note: error.note });
    else if (error instanceof ApprovaldError) emit("failed", { reason: error.reason, message: error.message });
    else throw error;
  }
}
