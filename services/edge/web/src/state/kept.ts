// What a tab keeps through Back and reload: drafts, and how far each list was read. Signing out drops it.

import { type Signal, signal } from "@preact/signals";
import { basePath } from "../router";

const PREFIX = `approvald${basePath}:`;

const values = new Map<string, Signal<unknown>>();

function slot(key: string): Signal<unknown> {
  const value = values.get(key) ?? signal(JSON.parse(sessionStorage.getItem(PREFIX + key) ?? "null"));
  values.set(key, value);
  return value;
}

export const kept = <T>(key: string) => (slot(key).peek() ?? undefined) as T | undefined;

/** Keeps a value that JSON can hold, or drops it if there is none. */
export function keep(key: string, value?: unknown): void {
  slot(key).value = value;
  if (value === undefined) sessionStorage.removeItem(PREFIX + key);
  else sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
}

/** useState for what must outlast its component. */
export function useKept<T>(key: string, initial: T): [T, (value: T | undefined) => void] {
  return [(slot(key).value as T | undefined) ?? initial, (value) => keep(key, value)];
}

export function dropKept(): void {
  values.clear();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
