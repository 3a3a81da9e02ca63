// Signing in, and staying connected.

import { batch, signal } from "@preact/signals";
import type { WhoAmIResponseJson } from "../gen/approvald/v1/device_pb";
import { t } from "../i18n";
import { navigate } from "../router";
import { keep, kept } from "../state/kept";
import { call, connection, deliverStreamEvent, explain, type StreamEvent } from "./api";
import { type Identity, loadIdentity, onIdentityChange, replaceToken, retireIdentity } from "./identity";
import { explainOutage } from "./outage";
import { takeProviderAnswer } from "./provider";
import { finishSignOut } from "./signout";
import { type Credential, GatewayError, noConnection, Socket } from "./socket";

export type Session =
  | { phase: "starting" }
  | { phase: "insecure" }
  | { phase: "unsupported"; cause: string }
  | { phase: "signed-out"; notice?: string }
  | { phase: "pairing"; requestId: string; deviceId: string }
  | { phase: "unreachable"; cause?: string }
  // Stays so through a lost connection, which `connection` shows.
  | { phase: "signed-in"; me: WhoAmIResponseJson; version: string };

export const session = signal<Session>({ phase: "starting" });

export const online = signal(navigator.onLine);

const PAIRING_KEY = "waiting to be paired";
const PAIRING_POLL_MS = 2500;
const MAX_BACKOFF_MS = 10_000;
const VOID_TOKEN_CODES = ["AUTH_DEVICE_TOKEN_MISMATCH", "AUTH_SCOPE_MISMATCH", "PAIRING_REQUIRED"];
const NO_ACCESS: Session = { phase: "signed-out", notice: t("This device no longer has access. Sign in again.") };

let timer = 0;
let failures = 0;
let connecting = false;
/** The handshake under way. A tab makes one at a time, since each shuts out the one before. */
let opening: Socket | undefined;

export async function startSession(): Promise<void> {
  if (!isSecureContext) {
    session.value = { phase: "insecure" };
    return;
  }
  try {
    await loadIdentity();
  } catch (error) {
    session.value = { phase: "unsupported", cause: explain(error) };
    return;
  }
  await finishProviderSignIn();
  addEventListener("online", wake);
  addEventListener("offline", wake);
  document.addEventListener("visibilitychange", wake);
  onIdentityChange(followIdentity);
  await resumePairing();
  await followIdentity();
}

/** Takes up a wait for an admin that a reload has cut, and keeps the next one. */
async function resumePairing(): Promise<void> {
  const before = kept<Session>(PAIRING_KEY);
  const { id, token } = await loadIdentity();
  if (before?.phase === "pairing" && before.deviceId === id && !token) {
    session.value = before;
    void requestPairing();
  }
  session.subscribe((state) => keep(PAIRING_KEY, state.phase === "pairing" ? state : undefined));
}

async function finishProviderSignIn(): Promise<void> {
  try {
    const code = takeProviderAnswer();
    if (code) await signInWithCode(code);
  } catch (error) {
    session.value = { phase: "signed-out", notice: explain(error) };
  }
}

/** A phone that wakes may hold a dead socket, and may have slept through another tab's signing in or out. */
function wake(): void {
  online.value = navigator.onLine;
  if (document.hidden) return;
  connection.value?.ping();
  void followIdentity();
}

/** Brings this tab in line with the identity that all tabs share. */
async function followIdentity(): Promise<void> {
  void finishSignOut();
  const { id, token } = await loadIdentity();
  const state = session.value;
  if (state.phase === "pairing" && state.deviceId === id && !token) return;
  if (state.phase === "signed-in" && state.me.deviceId !== id) {
    session.value = { phase: "signed-out" };
    connection.value?.close();
  }
  await reconnect();
}

/** Connects with the stored token, and goes on trying until that works or the token turns out void. */
export async function reconnect(): Promise<void> {
  if (connecting || connection.value) return;
  connecting = true;
  clearTimeout(timer);
  let identity: Identity | undefined;
  try {
    identity = await loadIdentity();
    const state = session.value;
    if (identity.token) await connect(identity, { deviceToken: identity.token });
    else if (state.phase === "signed-in" && state.me.deviceId === identity.id) session.value = NO_ACCESS;
    else if (state.phase !== "signed-out") session.value = { phase: "signed-out" };
  } catch (error) {
    const code = codeOf(error);
    if (identity && code && VOID_TOKEN_CODES.includes(code) && (await replaceToken(identity))) {
      session.value = NO_ACCESS;
      return;
    }
    if (session.value.phase === "starting" || session.value.phase === "unreachable") {
      session.value = { phase: "unreachable", cause: code ? explainRefusal(error) : await explainOutage() };
    }
    reconnectLater();
  } finally {
    connecting = false;
  }
}

function reconnectLater(): void {
  const backoff = Math.min(MAX_BACKOFF_MS, 500 * 2 ** failures++);
  timer = setTimeout(reconnect, backoff * (0.5 + Math.random() / 2));
}

export async function signInWithCode(code: string): Promise<void> {
  try {
    await connect(await loadIdentity(), { bootstrapToken: code });
  } catch (error) {
    throw await refusalOrOutage(error);
  }
}

/** Asks to be let in, and repeats the same handshake until an admin has answered. */
export async function requestPairing(): Promise<void> {
  const before = session.value;
  const identity = await loadIdentity();
  if (identity.token) return reconnect();
  try {
    // Without this cap, a repeat would ask anew as soon as the request was turned down.
    await connect(identity, {}, before.phase === "pairing" ? ["approvald-await-pairing"] : []);
  } catch (error) {
    if (session.value !== before) return;
    const requestId = error instanceof GatewayError ? error.details.requestId : undefined;
    if (before.phase !== "pairing") {
      if (!requestId) throw await refusalOrOutage(error);
      session.value = { phase: "pairing", requestId, deviceId: identity.id };
    } else if (codeOf(error) && !requestId) {
      session.value = { phase: "signed-out", notice: t("The request was declined, or nobody answered it in time.") };
      return;
    }
    timer = setTimeout(requestPairing, PAIRING_POLL_MS);
  }
}

export function cancelPairing(): void {
  clearTimeout(timer);
  session.value = { phase: "signed-out" };
}

/** Destroys the key, so nothing can connect as this device again, and has approvald revoke it. */
export async function signOut(): Promise<void> {
  await retireIdentity();
  await followIdentity();
}

async function connect(identity: Identity, auth: Credential, caps: string[] = []): Promise<void> {
  if (connection.value) return;
  opening?.close();
  const socket = new Socket();
  opening = socket;
  try {
    const hello = await socket.handshake(identity, auth, deviceName(identity.id), caps);
    const current = await replaceToken(identity, hello.auth.deviceToken ?? identity.token);
    const me = await call("DeviceService/WhoAmI", {}, socket);
    if (!current || (await loadIdentity()).id !== identity.id)
      throw new Error(t("Another tab signed in or out meanwhile."));
    if (socket.closed) throw noConnection();
    opening = undefined;
    failures = 0;
    socket.onEvent = handleEvent;
    socket.onClose = () => {
      connection.value = undefined;
      reconnectLater();
    };
    batch(() => {
      session.value = { phase: "signed-in", me, version: hello.server.version };
      connection.value = socket;
    });
  } catch (error) {
    socket.close();
    throw error;
  }
}

function handleEvent(name: string, payload: unknown): void {
  if (name === "approvald.stream") deliverStreamEvent(payload as StreamEvent);
  if (name === "ui.command") {
    const { command } = payload as { command: { kind: string; sessionKey: string } };
    if (command.kind === "navigate" || command.kind === "focus") navigate("/", { session: command.sessionKey });
  }
}

const codeOf = (error: unknown) => (error instanceof GatewayError ? error.details.code : undefined);

const refusalOrOutage = async (error: unknown) =>
  new Error((!codeOf(error) && (await explainOutage())) || explainRefusal(error));

function explainRefusal(error: unknown): string {
  switch (codeOf(error)) {
    case "AUTH_BOOTSTRAP_TOKEN_INVALID":
      return t("That code is mistyped, expired or already used. Check it, or ask for a new one.");
    case "SIGN_IN_FAILED":
      // The cause and the next step, which are translated apart.
      return (error as GatewayError).message
        .split(/\. (.+)/s, 2)
        .map(explain)
        .join(" ");
    case "AUTH_RATE_LIMITED":
      return t("Too many tries. Try again in {n} min.", {
        n: Math.ceil((error as GatewayError).retryAfterMs / 60_000) || 1,
      });
    case "CONTROL_UI_ORIGIN_NOT_ALLOWED":
      return t("approvald does not know this address. Set APPROVALD_PUBLIC_URL to {origin} and restart it.", {
        origin: location.origin,
      });
    default:
      return explain(error);
  }
}

// In the order in which user agents must be tested: Edge also claims to be Chrome, and Chrome to be Safari.
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = { iPhone: /iPhone/, iPad: /iPad/, Android: /Android/, Mac: /Mac/, Windows: /Windows/, Linux: /Linux/ };

/** The start of the fingerprint tells apart browsers of one make. */
function deviceName(id: string): string {
  const find = (table: Record<string, RegExp>) =>
    Object.entries(table).find(([, pattern]) => pattern.test(navigator.userAgent))?.[0];
  return `${[find(BROWSERS) ?? "Browser", find(SYSTEMS)].filter(Boolean).join(" on ")} (${id.slice(0, 4).toUpperCase()})`;
}
