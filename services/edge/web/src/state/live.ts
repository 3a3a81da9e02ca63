// Data that follows the ledger. approvald says which topics have changed, and whatever is on the screen and depends
// on one is read again. Results are held here and not in components, so Back shows them at once.

import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { connection, explain, follow } from "../gateway/api";
import { dropKept } from "./kept";

const UNWATCHED_KEPT = 20;
const RETRY_MS = 3000;

class Resource<T> {
  readonly state = signal<{ data?: T; error?: string }>({});
  watchers = 0;
  private reading?: Promise<void>;
  private outdated = false;
  private retry = 0;

  constructor(
    readonly topics: string[],
    public load: (previous?: T) => Promise<T>,
  ) {}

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
        this.state.value = { data: await this.load(data) };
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

function resourceFor<T>(key: string, topics: string[], load: (previous?: T) => Promise<T>): Resource<T> {
  const resource = (resources.get(key) as Resource<T> | undefined) ?? new Resource(topics, load);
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
export function useLive<T>(key: string, topics: string[], load: (previous?: T) => Promise<T>) {
  const resource = resourceFor(key, topics, load);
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
    if (affected && resource.watchers) void resource.reload();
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
