import type { Approval } from "./approval.js";
import { type Endpoint, endpointOf, type Settings } from "./config.js";
import { Exchange } from "./exchange.js";
import { withdraw } from "./http.js";
import type { Action, Options, Request } from "./request.js";

/** The address of approvald and a token for it. */
export class Client {
  readonly #endpoint: Endpoint;

  constructor(settings: Settings = {}) {
    this.#endpoint = endpointOf(settings);
  }

  /**
   * Asks, waits for the answer and spends the allow. Act if, and only if, this resolves.
   * It asks again if approvald restarts, and withdraws the request if its signal aborts.
   */
  async ask(request: Request): Promise<Approval> {
    return new Exchange(this.#endpoint, request).ask();
  }

  /** Stores a durable request and resolves at once. That allows nothing: wait does, perhaps in another process. */
  async submit(request: Request): Promise<Approval> {
    return new Exchange(this.#endpoint, { ...request, durable: true, withdrawIfAbandoned: false }).submit();
  }

  /**
   * Waits for a submitted request and spends its allow on the action, which must be the one that was submitted.
   * It withdraws nothing if its signal aborts, so that another wait can take over.
   */
  async wait(id: string, action: Action): Promise<Approval> {
    return new Exchange(this.#endpoint, { ...action, id }).wait();
  }

  /** Takes a request off reviewers' screens, or gives up its unspent allow. */
  async withdraw(id: string, note?: string): Promise<Approval> {
    return withdraw(this.#endpoint, id, note);
  }
}

/** Client.ask, with the settings of the environment. */
export async function ask(request: Request): Promise<Approval> {
  return new Client().ask(request);
}

export interface GateOptions<Args extends unknown[]> extends Options {
  client?: Client;
  /** Picks what reviewers see and the allow is bound to, by default all arguments. It is called more than once. */
  args?: (...args: Args) => unknown;
}

/** Returns a function whose every call waits for an allow. Anything else rejects, and run is not called. */
export function gate<This, Args extends unknown[], Result>(
  tool: string,
  run: (this: This, ...args: Args) => Result,
  { client, args: pick, ...options }: GateOptions<Args> = {},
): (this: This, ...args: Args) => Promise<Awaited<Result>> {
  return async function (...args): Promise<Awaited<Result>> {
    await (client ?? new Client()).ask({
      ...options,
      tool,
      // This is read again when the allow is spent. What pick returned at first may be a copy that shows no change.
      get args() {
        if (pick) return pick(...args);
        return args.length > 1 || Array.isArray(args[0]) ? args : args[0];
      },
    });
    return await run.apply(this, args);
  };
}
