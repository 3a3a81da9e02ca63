import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Approval } from "./approval.js";
import type { Endpoint } from "./config.js";
import { APIError, ApprovaldError, Refused, Unconfirmed, Unreachable } from "./errors.js";
import { type Call, pathOf, type Reply, send, withdraw } from "./http.js";
import { actionOf, type Request } from "./request.js";

// These are in milliseconds.
const defaultTimeout = 600_000;
const maxTimeout = 25 * 86_400_000;
/** How long a service that has not answered yet is tried, which is enough for a restart. */
const firstContact = 10_000;
/** Bounds one wait, so that a service that has gone silent is noticed. */
const longPoll = 10_000;
const callTimeout = 15_000;
/** How long after the deadline a reply is still awaited, such as the news that it has passed. */
const lateReply = 2000;

const askAgain = "Ask again with a new id.";

const now = () => performance.now();
const seconds = (ms: number) => `${(ms / 1000).toFixed(3)}s`;
const newID = () => Array.from({ length: 12 }, () => "0123456789abcdefghjkmnpqrstvwxyz"[randomInt(32)]).join("");
const reasonOf = (error: unknown) => (error instanceof ApprovaldError ? error.reason : "");

/** One request from start to end, which may span several approvals if approvald restarts. */
export class Exchange {
  readonly #endpoint: Endpoint;
  readonly #request: Request;
  readonly #action: object;
  readonly #id: string;
  /** Undefined leaves it to approvald, which allows for the route's escalations. */
  #timeout: number | undefined;
  #deadline: number;
  /** A restart ended an earlier approval. */
  #again = false;
  #inOutage = false;

  constructor(endpoint: Endpoint, request: Request) {
    this.#endpoint = endpoint;
    this.#request = request;
    this.#action = actionOf(request);
    this.#id = request.id || newID();
    this.#timeout = request.timeoutMs ?? undefined;
    const timeout = this.#timeout ?? defaultTimeout;
    if (!(timeout >= 1 && timeout <= maxTimeout)) throw new RangeError("timeoutMs is from 1 up to 25 days");
    this.#deadline = now() + timeout;
  }

  async ask(): Promise<Approval> {
    const { signal } = this.#request;
    signal?.throwIfAborted();
    for (;;) {
      let waiting = false;
      try {
        if (this.#again) await this.#pause(50);
        const opened = await this.#open();
        if (this.#timeout === undefined) {
          this.#timeout = opened.approval.expires.getTime() - opened.approval.created.getTime();
          this.#deadline += Math.max(this.#timeout - defaultTimeout, 0);
        }
        waiting = true;
        const allowed = await this.#awaitAllow(opened);
        waiting = false;
        const spent = await this.#consume(allowed.id);
        signal?.throwIfAborted();
        return spent;
      } catch (error) {
        // An approval goes missing when a backup from before it is restored.
        const lost = ["gateway-restart", "epoch-ended", "not-found"].includes(reasonOf(error));
        if (lost && now() < this.#deadline) {
          this.#again = true;
          continue;
        }
        if (signal?.aborted || (waiting && !(error instanceof Refused || error instanceof Unreachable))) {
          // If this fails, the deadline ends the request.
          await withdraw(this.#endpoint, this.#id).catch(() => {});
        }
        throw error;
      }
    }
  }

  async submit(): Promise<Approval> {
    const { approval, nextStep } = await this.#open();
    if (approval.status !== "pending" && approval.status !== "allowed") throw new Refused(approval, nextStep);
    return approval;
  }

  async wait(): Promise<Approval> {
    const found = await this.#retry(now() + firstContact, () => this.#poll(this.#id, 1));
    this.#deadline = now() + found.approval.expires.getTime() - Date.now();
    return this.#consume((await this.#awaitAllow(found)).id);
  }

  async #open(): Promise<Reply> {
    let giveUp = this.#again ? this.#deadline : Math.min(this.#deadline, now() + firstContact);
    for (;;) {
      try {
        return await this.#retry(giveUp, () => this.#requestCall());
      } catch (error) {
        // A restart sends everyone back at once, which is no fault of this caller.
        const crowded = (this.#again || this.#inOutage) && reasonOf(error) === "limit-reached";
        const pause = randomInt(100, 1500);
        if (!crowded || now() + pause >= this.#deadline) throw error;
        await this.#pause(pause);
        giveUp = this.#deadline;
      }
    }
  }

  /** The first id is always sent. approvald leads from there to the one approval that stands for it. */
  #requestCall(): Call {
    const { onceOnly, durable, withdrawIfAbandoned, initiator, showsLink, waiveRoute } = this.#request;
    const late = this.#again || this.#inOutage;
    const body = {
      id: this.#id,
      askAgain: true,
      action: this.#action,
      timeout: this.#timeout && seconds(late ? Math.max(this.#deadline - now(), 1) : this.#timeout),
      useGrants: !onceOnly,
      decisions: onceOnly ? ["DECISION_ALLOW_ONCE"] : undefined,
      durable,
      withdrawIfAbandoned,
      initiator,
      // approvald waives the route for a successor, but after a restore this is no longer one.
      delivery: { requesterShowsLink: showsLink, waiveRoute: this.#again || waiveRoute },
    };
    return { method: "POST", path: "v1/approvals", body };
  }

  #poll(id: string, ms: number): Call {
    return { method: "GET", path: pathOf(id, `wait?timeout=${seconds(ms)}`) };
  }

  /** Only approvald's clock expires a request. The local deadline merely ends an outage. */
  async #awaitAllow({ approval, nextStep }: Reply): Promise<Approval> {
    const { id } = approval;
    for (let first = true; approval.status === "pending"; first = false) {
      if (first || this.#inOutage) await this.#request.onPending?.(approval);
      this.#inOutage = false;
      ({ approval } = await this.#retry(this.#deadline, () => this.#poll(id, this.#inOutage ? 1 : longPoll)));
    }
    if (approval.status !== "allowed") throw new Refused(approval, nextStep);
    return approval;
  }

  /** If a reply is lost, the repeat finds the allow spent and fails: a rival may have been the one. */
  async #consume(id: string): Promise<Approval> {
    // The action is read anew, so that arguments which were changed during the wait do not match.
    const action = actionOf(this.#request);
    const call: Call = { method: "POST", path: pathOf(id, "consume"), body: { action } };
    let tries = 0;
    let why = "the reply does not say that it was";
    try {
      const { approval } = await this.#retry(this.#deadline, () => {
        tries++;
        return call;
      });
      if (approval.id === id && approval.status === "allowed" && approval.spent) {
        if (isDeepStrictEqual(actionOf(this.#request), action)) return approval;
        throw new APIError("the action changed while its allow was spent", "binding-mismatch", askAgain);
      }
    } catch (error) {
      if (!(error instanceof APIError)) throw error;
      const lostReply = tries > 1 && error.reason === "already-consumed";
      if (!(lostReply || error instanceof Unreachable || error.reason === "bad-reply")) throw error;
      why = error.message;
    }
    throw new Unconfirmed(`the allow may or may not have been spent: ${why}`, "unconfirmed", askAgain);
  }

  /** Repeats a call until it ends clearly or giveUp has passed. It is always made once for each edge. */
  async #retry(giveUp: number, makeCall: () => Call): Promise<Reply> {
    for (let tries = 1, pause = 100; ; tries++, pause = Math.min(2 * pause, 1000)) {
      try {
        const timeout = Math.min(callTimeout, Math.max(giveUp - now(), 0) + lateReply);
        return await send(this.#endpoint, makeCall(), timeout, this.#request.signal);
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        if (!this.#inOutage) await this.#request.onOutage?.(error);
        this.#inOutage = true;
        if (tries >= this.#endpoint.bases.length && now() >= giveUp) throw error;
      }
      await this.#pause(randomInt(pause / 2, pause));
    }
  }

  #pause(ms: number): Promise<void> {
    const { signal } = this.#request;
    return sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}
