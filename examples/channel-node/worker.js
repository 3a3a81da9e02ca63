// approvald's side: it passes cards one way and events the other, and parses neither.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { BadSettings, secret } from "./relay.js";

const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const protos = loadSync("approvald/v1/conversation.proto", { includeDirs, enums: String, longs: Number, arrays: true });
const api = grpc.loadPackageDefinition(protos).approvald.v1;

const address = process.env.APPROVALD_ADDR ?? "";
if (!address.startsWith("unix:")) throw new BadSettings("set APPROVALD_ADDR to unix: and the path of approvald's socket");
const options = { "grpc.max_receive_message_length": 64 << 20, "grpc.initial_reconnect_backoff_ms": 100, "grpc.max_reconnect_backoff_ms": 1000 };
const channels = new api.ChannelService(address, grpc.credentials.createInsecure(), options);
const conversations = new api.ConversationService(address, null, { channelOverride: channels.getChannel() });
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${secret("APPROVALD_TOKEN")}`);

const workerId = randomUUID();
const language = process.env.APPROVALD_CHANNEL_LANGUAGE ?? "en";
const traits = { callbackBytes: 64, replies: true, grantChoices: true, commandPrefix: "!" };
// How long a worker that has lost approvald goes on listening, to tell people so. A standby may have taken over.
const listenGrace = 60_000;

let relay, lease, listening;
let attached = false;
let problem = "";
const held = new Set(); // the tasks that are taken and not yet reported
const lanes = new Map(); // by chat, its last message on the way

function call(client, method, request) {
  return new Promise((resolve, reject) => {
    client[method](request, metadata, { deadline: Date.now() + 10_000 }, (error, response) => (error ? reject(error) : resolve(response)));
  });
}

function log(error) {
  console.error(error.message);
  if (error instanceof BadSettings) process.exit(78);
}

// Keeps a chat's messages in order, and lets no chat hold up another.
function inOrder(chat, send) {
  const sent = (lanes.get(chat.id) ?? Promise.resolve()).then(send);
  const over = sent.catch(log).then(() => lanes.get(chat.id) === over && lanes.delete(chat.id));
  lanes.set(chat.id, over);
  return sent;
}

async function perform({ step, chat, card, receipt }) {
  try {
    if (step !== "TASK_STEP_FINALIZE") return { sent: await inOrder(chat, () => relay.show(chat, card)) };
    await inOrder(chat, () => relay.show(chat, card, receipt.messageKey));
    return { finalization: "FINALIZATION_REPLACED" };
  } catch (error) {
    return { failure: { message: error.message, permanent: error.permanent } };
  }
}

async function take(task) {
  held.add(task);
  const report = { workerId, deliveryId: task.deliveryId, step: task.step, ...(await perform(task)) };
  const final = [grpc.status.NOT_FOUND, grpc.status.INVALID_ARGUMENT];
  // Only while attached, so that an attach never claims a task that has just been reported.
  while (!attached || !(await call(channels, "ReportTask", report).then(() => true, (error) => final.includes(error.code)))) {
    await sleep(250);
  }
  held.delete(task);
}

// Passes an event to approvald, and queues the replies. Returns what only its sender is to see.
async function hear({ id, sender, chat: chatId, shared, message, data, text, time }) {
  const chat = { id: chatId, shared };
  const event = { id, senderId: sender, chat, language, traits };
  const writeTime = { seconds: Math.floor(time / 1000), nanos: (time % 1000) * 1e6 };
  const [method, request] =
    data === undefined
      ? ["HandleMessage", { event, text, writeTime, repliesTo: message }]
      : ["HandlePress", { event, data, receipt: { messageKey: message } }];
  const pass = () => call(conversations, method, request);
  if (!attached) return lease.unreachableText;
  // The event's id makes the second attempt safe.
  const response = await pass().catch(pass).catch(log);
  if (!response) return lease.unconfirmedText;
  for (const reply of response.replies) {
    inOrder(reply.chat, async () => {
      const receipt = await relay.show(reply.chat, reply.card);
      if (!reply.adopt) return;
      await call(channels, "AdoptCard", { sender: { senderId: sender }, approvalId: reply.card.approval.id, chat: reply.chat, receipt });
    });
  }
  return response.text;
}

async function listen(signal) {
  while (!signal.aborted) {
    try {
      const event = await relay.nextEvent(signal);
      problem = "";
      if (event.id) await relay.finishEvent(event.id, await hear(event));
    } catch (error) {
      if (signal.aborted) return;
      problem = error.message;
      log(error);
      await sleep(1000);
    }
  }
}

function setActive(active) {
  if (!active) {
    listening?.abort();
    listening = undefined;
  } else if (!listening) {
    listening = new AbortController();
    listen(listening.signal);
  }
}

// Returns when the stream has ended.
async function attach(onLease) {
  const heldDeliveryIds = [...held].map((task) => task.deliveryId);
  const description = `approval-relay on ${hostname()}`;
  const stream = channels.AttachWorker({ workerId, platform: "relay", language, traits, description, heldDeliveryIds, problem }, metadata);
  const renew = () => call(channels, "RenewLease", { workerId, problem }).catch(() => stream.cancel());
  let renewing;
  try {
    for await (const message of stream) {
      if (message.task) take(message.task);
      if (!message.lease) continue;
      lease = message.lease;
      attached = true;
      renewing ??= setInterval(renew, (lease.duration.seconds * 1000) / 4);
      onLease();
    }
  } catch (error) {
    if ([grpc.status.UNAUTHENTICATED, grpc.status.PERMISSION_DENIED].includes(error.code)) {
      throw new BadSettings(`approvald refused the channel token: ${error.details}`);
    }
    if (attached) log(error);
  } finally {
    clearInterval(renewing);
    attached = false;
  }
}

export async function serve(platform) {
  relay = platform;
  await relay.name();
  // approvald sends again whatever is not reported.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
  process.on("SIGHUP", () => {});
  for (let grace; ; await sleep(250)) {
    await attach(() => {
      clearTimeout(grace);
      grace = undefined;
      setActive(lease.active);
    });
    grace ??= setTimeout(setActive, listenGrace, false);
  }
}
