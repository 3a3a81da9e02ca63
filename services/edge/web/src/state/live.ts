// Data that follows the ledger. approvald says which topics have changed, and whatever is on the screen and depends
// on one is read again. Results are held here and not in components, so Back shows them at once.

import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { connection, explain, follow } from "../gateway/api";
import { dropKept } from "./kept";

const UNWATCHED_KEPT = 20;
const RETRY_MS = 3000;
/** After a costly read, changes wait this many times as long as it took. */
const REST_FACTOR = 5;
const LONGEST_REST_MS = 15_000;

export interface LiveOptions {
  /** A read may take approvald seconds, so a steady flow of changes must not keep it reading. */
  costly?: boolean;
}

class Resource<T> {
  readonly state = signal<{ data?: T; error?: string }>({});
  watchers = 0;
  private reading?: Promise<void>;
  private outdated = false;
  private retry = 0;
  private restsUntil = 0;
  private due = false;

  constructor(
    readonly topics: string[],
    public load: (previous?: T) => Promise<T>,
    private readonly options: LiveOptions,
  ) {}

  /** Follows a change. */
  async refresh(): Promise<void> {
    if (!this.options.costly) return this.reload();
    if (this.due) return;
    this.due = true;
    await this.reading;
    await new Promise((wake) => setTimeout(wake, this.restsUntil - performance.now()));
    this.due = false;
    if (this.watchers) return this.reload();
  }

  /** One read at a time, and one more if it is asked for meanwhile. */
  readonly reload = (): Promise<void> => {
    this.outdated = true;
    this.reading ??= this.read().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  };

  private async read(): Promise<void> {
    while (this.outdated) {
      this.outdated = false;
      clearTimeout(this.retry);
      const { data } = this.state.peek();
      try {
        const started = performance.now();
        this.state.value = { data: await this.load(data) };
        this.restsUntil = performance.now() + Math.min(REST_FACTOR * (performance.now() - started), LONGEST_REST_MS);
      } catch (error) {
        // The banner speaks for a lost connection, and the next one reads everything again.
        if (!connection.peek()) continue;
        this.state.value = { data, error: explain(error) };
        this.retry = setTimeout(() => this.watchers && this.reload(), RETRY_MS);
      }
    }
  }
}

const resources = new Map<string, Resource<unknown>>();

function resourceFor<T>(
  key: string,
  topics: string[],
  load: (previous?: T) => Promise<T>,
  options: LiveOptions,
): Resource<T> {
  const resource = (resources.get(key) as Resource<T> | undefined) ?? new Resource(topics, load, options);
  resource.load = load;
  // A Map keeps its order, so the first are those that were used longest ago.
  resources.delete(key);
  const unwatched = [...resources].filter(([, other]) => !other.watchers);
  for (const [old] of unwatched.slice(0, -UNWATCHED_KEPT)) resources.delete(old);
  resources.set(key, resource as Resource<unknown>);
  return resource;
}

/**
 * Loads data, and again whenever one of the topics changes or the connection returns. A topic is a journal type's
 * part before the dot, and "*" is any. The key must name everything that `load` depends on.
 */
export function useLive<T>(
  key: string,
  topics: string[],
  load: (previous?: T) => Promise<T>,
  options: LiveOptions = {},
) {
  const resource = resourceFor(key, topics, load, options);
  useEffect(() => {
    if (resource.watchers++ === 0) void resource.reload();
    return () => void resource.watchers--;
  }, [resource]);
  return { ...resource.state.value, reload: resource.reload };
}

const listeners = new Set<{ topic: string; run(): void }>();

/** Calls back when a topic may have changed, until the returned function is called. */
export function onChange(topic: string, run: () => void): () => void {
  const listener = { topic, run };
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Reads again what depends on the topics or, with none given, everything. */
export function changed(topics?: string[]): void {
  for (const { topic, run } of listeners) if (!topics || topics.includes(topic)) run();
  for (const resource of resources.values()) {
    const affected = !topics || resource.topics.some((topic) => topic === "*" || topics.includes(topic));
    if (affected && resource.watchers) void (topics ? resource.refresh() : resource.reload());
  }
}

/** Follows changes until the returned function is called, which also forgets everything. */
export function followChanges(): () => void {
  const stop = follow("AuditService/WatchChanges", {}, ({ topics }) => changed(topics));
  return () => {
    stop();
    resources.clear();
    dropKept();
  };
}
