// A fake relay server, which the contract tests drive by lines of JSON. See docs/contract-tests.md.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const token = "relay-test-token";
const messages = [];
const alerts = [];
const events = []; // those that the bot has not finished
const stalls = new Set(); // the chats whose next message gets no response
const changes = new EventEmitter().setMaxListeners(0);
let lastEvent = 0;

const withinLimits = ({ text, buttons }) => text.length <= 4000 && buttons.every(({ data = "" }) => Buffer.byteLength(data) <= 64);

async function serve(request) {
  if (request.headers.authorization !== `Bearer ${token}`) return [401];
  const [, kind, id] = request.url.split("/");
  if (kind === "me") return [200, { name: "@relaybot" }];
  if (kind === "events" && !id) {
    while (events.length === 0) await once(changes, "event");
    return [200, events[0]];
  }
  const body = await json(request);
  if (kind === "events") {
    if (events[0]?.id === id) alerts.push({ sender: events.shift().sender, text: body.alert });
    return [200];
  }
  if (!withinLimits(body)) return [400];
  const message = id ? messages[id - 1] : { id: String(messages.length + 1) };
  if (!message) return [404];
  Object.assign(message, { chat: body.chat, text: body.text, buttons: body.buttons.flatMap(({ data }) => data ?? []) });
  if (!id) messages.push(message);
  if (!id && stalls.delete(body.chat)) await once(changes, `release ${body.chat}`);
  return [200, { id: message.id }];
}

function queue(order) {
  events.push({ ...order, id: String(++lastEvent), time: Date.now() });
  changes.emit("event");
}

const orders = {
  messages: ({ chat }) => ({ messages: messages.filter((message) => message.chat === chat) }),
  alerts: ({ sender }) => ({ alerts: alerts.filter((alert) => alert.sender === sender && alert.text).map(({ text }) => text) }),
  press: queue,
  say: queue,
  stall: ({ chat }) => void stalls.add(chat),
  release: ({ chat }) => {
    stalls.delete(chat);
    changes.emit(`release ${chat}`);
  },
};

const server = createServer(async (request, response) => {
  const [status, body = {}] = await serve(request).catch(() => [400]);
  response.writeHead(status).end(JSON.stringify(body));
});
await once(server.listen(0, "127.0.0.1"), "listening");

console.log(
  JSON.stringify({
    platform: "relay",
    worker: [process.execPath, fileURLToPath(new URL("main.js", import.meta.url))],
    env: { APPROVALD_RELAY_API_URL: `http://127.0.0.1:${server.address().port}`, APPROVALD_RELAY_TOKEN: token },
    people: ["u1", "u2", "u3"],
    shared_chat: "ops",
    edits: true,
    replies: true,
    grant_choices: true,
    command_prefix: "!",
  }),
);
for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  console.log(JSON.stringify(orders[order.do](order) ?? {}));
}
process.exit(0);
