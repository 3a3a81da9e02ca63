// One connection to edge, in the gateway protocol. It never reconnects; session.ts makes a new one.

import { signal } from "@preact/signals";
import type { ErrorReasonJson } from "../gen/approvald/v1/errors_pb";
import { t } from "../i18n";
import { basePath } from "../router";
import type { Identity, Retired } from "./identity";
import { joinTabs } from "./tabs";

export interface ErrorFrame {
  message?: string;
  retryAfterMs?: number;
  details?: { code?: string; reason?: ErrorReasonJson; nextStep?: string; requestId?: string };
}

/** A refusal by the server or, with no details, a call that ended without a reply. */
export class GatewayError extends Error {
  readonly details: NonNullable<ErrorFrame["details"]>;
  readonly retryAfterMs: number;

  constructor(frame: ErrorFrame) {
    super(frame.message);
    this.details = frame.details ?? {};
    this.retryAfterMs = frame.retryAfterMs ?? 0;
  }
}

export interface Credential {
  deviceToken?: string;
  bootstrapToken?: string;
}

export interface Hello {
  server: { version: string };
  auth: { deviceToken?: string };
}

type Frame =
  | { type: "res"; id: string; ok: boolean; payload?: unknown; error?: ErrorFrame }
  | { type: "event"; event: string; payload: unknown };

const REPLY_TIMEOUT_MS = 15_000;
const PING_AFTER_MS = 5000;
const SILENT_AFTER_MS = 3000;
const CLIENT = { id: "openclaw-control-ui", mode: "ui", version: "1", platform: "web" };
const CONNECT = { minProtocol: 4, maxProtocol: 4, role: "operator", scopes: [] };

export const noConnection = () => new GatewayError({ message: t("The connection to approvald was lost.") });

export class Socket {
  onEvent?: (name: string, payload: unknown) => void;
  onClose?: () => void;
  closed = false;
  /** Set while a sign of life is overdue. A network can drop a connection without a word. */
  readonly silent = signal(false);

  private readonly ws = new WebSocket(`${location.origin.replace(/^http/, "ws")}${basePath}/`);
  private readonly calls = new Map<string, { resolve(payload: unknown): void; reject(error: Error): void }>();
  private readonly challenge = this.expect<{ nonce: string; ts: number }>("challenge");
  private readonly ended = Promise.withResolvers<void>();
  private lastID = 0;
  private greeted = false;
  private watchdog = 0;

  constructor() {
    this.ws.onmessage = (message) => this.receive(JSON.parse(message.data));
    this.ws.onclose = () => this.close();
  }

  async handshake(identity: Identity, auth: Credential, displayName: string, caps: string[]): Promise<Hello> {
    // The server's own time is signed, so a phone with a wrong clock can still sign in.
    const { nonce, ts } = await this.challenge;
    const secret = auth.deviceToken ?? auth.bootstrapToken ?? "";
    const signed = ["v3", identity.id, CLIENT.id, CLIENT.mode, "operator", "", ts, secret, nonce, CLIENT.platform, ""];
    const signature = await identity.sign(signed.join("|"));
    const { instanceId, others } = await joinTabs(this.ended.promise);
    const hello = await this.request<Hello>("connect", {
      ...CONNECT,
      caps: ["approvald-page", "ui-commands", ...caps, ...others.map((id) => `approvald-keep:${id}`)],
      client: { ...CLIENT, displayName, instanceId },
      auth,
      device: { id: identity.id, publicKey: identity.publicKey, signature, signedAt: ts, nonce },
    });
    this.greeted = true;
    this.resetWatchdog();
    return hello;
  }

  /** Has approvald revoke a device, in place of a handshake. */
  async signOut({ id, token }: Retired): Promise<void> {
    try {
      await this.challenge;
      await this.request("connect", {
        ...CONNECT,
        caps: ["approvald-page", "approvald-sign-out"],
        client: { ...CLIENT, instanceId: id },
        auth: { deviceToken: token },
      });
    } catch (error) {
      if (!(error instanceof GatewayError) || error.details.code !== "SIGNED_OUT") throw error;
    } finally {
      this.close();
    }
  }

  request<T>(method: string, params: object): Promise<T> {
    if (this.closed) return Promise.reject(noConnection());
    const id = String(++this.lastID);
    this.ws.send(JSON.stringify({ type: "req", id, method, params }));
    return this.expect(id);
  }

  /** Takes effect at once, without waiting for a dead network to acknowledge it. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    clearTimeout(this.watchdog);
    this.ws.close();
    this.ended.resolve();
    for (const call of this.calls.values()) call.reject(noConnection());
    this.onClose?.();
  }

  /** A reply that does not come means that the connection is no good. */
  private expect<T>(id: string): Promise<T> {
    const timer = setTimeout(() => this.close(), REPLY_TIMEOUT_MS);
    return new Promise<T>((resolve, reject) => this.calls.set(id, { resolve, reject })).finally(() => {
      clearTimeout(timer);
      this.calls.delete(id);
    });
  }

  private receive(frame: Frame): void {
    if (this.closed) return;
    this.resetWatchdog();
    if (frame.type === "res") {
      const call = this.calls.get(frame.id);
      if (frame.ok) call?.resolve(frame.payload);
      else call?.reject(new GatewayError(frame.error ?? {}));
    } else if (frame.event === "connect.challenge") {
      this.calls.get("challenge")?.resolve(frame.payload);
    } else {
      this.onEvent?.(frame.event, frame.payload);
    }
  }

  private resetWatchdog(): void {
    clearTimeout(this.watchdog);
    this.silent.value = false;
    if (this.greeted) this.watchdog = setTimeout(() => this.ping(), PING_AFTER_MS);
  }

  /** Asks for a sign of life. Without one the connection is soon marked as silent, and later closed. */
  ping(): void {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => {
      this.silent.value = true;
    }, SILENT_AFTER_MS);
    this.request("health", {}).catch(() => {});
  }
}
