import { createHmac, timingSafeEqual } from "node:crypto";
import { type Approval, approvalOf } from "./approval.js";
import { ConfigError, WebhookError } from "./errors.js";

/** Against replays. */
const toleranceSeconds = 300;

/** A notice. It allows nothing: only ask and wait do. */
export interface WebhookEvent {
  /** The same for each delivery of one event. */
  id: string;
  /** Such as approval.requested or approval.denied. */
  type: string;
  approval?: Approval;
  raw: Record<string, unknown>;
}

/** Checks a Standard Webhooks message and returns its event, or throws WebhookError. body must be as it was received. */
export function verifyWebhook(
  body: string | Uint8Array,
  headers: Iterable<[string, string]> | Record<string, string | string[] | undefined>,
  secret: string,
): WebhookEvent {
  if (typeof body !== "string" && !ArrayBuffer.isView(body)) {
    throw new TypeError("give the body as it arrived, in a Buffer or as text: a parsed one cannot be verified");
  }
  const encoded = secret.trim().replace(/^whsec_/, "");
  const key = Buffer.from(encoded, "base64");
  if (!/^[A-Za-z0-9+/]+=*$/.test(encoded) || key.length < 24) {
    throw new ConfigError("the secret must be the text of the webhook's secret_file: base64 of at least 24 bytes");
  }
  const pairs = Symbol.iterator in headers ? [...(headers as Iterable<[string, string]>)] : Object.entries(headers);
  const header = (name: string) => [pairs.find(([given]) => given.toLowerCase() === name)?.[1]].flat().join(" ");
  const id = header("webhook-id");
  const sent = header("webhook-timestamp");
  if (!id || !/^\d{1,12}$/.test(sent)) {
    throw new WebhookError("the header webhook-id or webhook-timestamp is missing or malformed");
  }
  const expected = Buffer.from(
    `v1,${createHmac("sha256", key).update(`${id}.${sent}.`).update(body).digest("base64")}`,
  );
  const signatures = header("webhook-signature")
    .split(" ")
    .map((text) => Buffer.from(text));
  if (!signatures.some((signature) => signature.length === expected.length && timingSafeEqual(signature, expected))) {
    throw new WebhookError("no signature matches; check the secret, and pass the body before it is parsed");
  }
  if (Math.abs(Date.now() / 1000 - Number(sent)) > toleranceSeconds) {
    throw new WebhookError("the message was signed more than five minutes from now; check both clocks");
  }
  const raw = JSON.parse(Buffer.from(body).toString());
  return { id, type: raw.type, approval: raw.data?.approval && approvalOf(raw.data.approval), raw };
}
