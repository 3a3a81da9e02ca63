// The device key and its token. The private key cannot be exported, and the token cannot sign in without it.
// All tabs share them, so they are read afresh for each connection and changed under a lock.

import { basePath } from "../router";

export interface Identity {
  id: string;
  publicKey: string;
  token?: string;
  sign(text: string): Promise<string>;
}

const STORE = "device";

async function withStore<T>(mode: IDBTransactionMode, use: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const db = await new Promise<IDBDatabase>((resolve, reject) => {
    // Installations under different base paths of one origin are different devices.
    const request = indexedDB.open(`approvald${basePath}`);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  return new Promise<T>((resolve, reject) => {
    const transaction = db.transaction(STORE, mode);
    const request = use(transaction.objectStore(STORE));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  }).finally(() => db.close());
}

const get = <T>(key: string) => withStore<T | undefined>("readonly", (store) => store.get(key));
const put = (key: string, value: unknown) => withStore("readwrite", (store) => store.put(value, key));
const exclusively = <T>(task: () => Promise<T>) => navigator.locks.request("approvald-device-key", task) as Promise<T>;

const otherTabs = new BroadcastChannel(`approvald${basePath}`);

/** Calls back when another tab signs in or out. */
export function onIdentityChange(listener: () => void): void {
  otherTabs.onmessage = listener;
}

async function read(): Promise<Identity> {
  const stored = await get<CryptoKeyPair>("keys");
  const keys = stored ?? ((await crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"])) as CryptoKeyPair);
  if (!stored) await put("keys", keys);
  const raw = await crypto.subtle.exportKey("raw", keys.publicKey);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", raw));
  return {
    id: Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join(""),
    publicKey: toBase64URL(raw),
    token: await get<string>("token"),
    sign: async (text) =>
      toBase64URL(await crypto.subtle.sign("Ed25519", keys.privateKey, new TextEncoder().encode(text))),
  };
}

export const loadIdentity = () => exclusively(read);

/** Replaces or drops the token, and says whether it did: not if another tab has since changed the identity. */
export function replaceToken(old: Identity, token?: string): Promise<boolean> {
  return exclusively(async () => {
    const now = await read();
    if (now.id !== old.id || (now.token !== old.token && now.token !== token)) return false;
    if (now.token !== token) {
      await put("token", token);
      otherTabs.postMessage("changed");
    }
    return true;
  });
}

/** A device whose key is gone, and which approvald has yet to revoke. */
export interface Retired {
  id: string;
  token: string;
}

export const loadRetired = async () => (await get<Retired[]>("retired")) ?? [];

/** Destroys the key. The token is kept until approvald has taken it back. */
export function retireIdentity(): Promise<void> {
  return exclusively(async () => {
    const { id, token } = await read();
    const retired = [...(await loadRetired()), ...(token ? [{ id, token }] : [])];
    await withStore("readwrite", (store) => {
      store.clear();
      return store.put(retired, "retired");
    });
    otherTabs.postMessage("changed");
  });
}

export function forgetRetired(id: string): Promise<void> {
  return exclusively(async () => {
    await put(
      "retired",
      (await loadRetired()).filter((device) => device.id !== id),
    );
  });
}

export function toBase64URL(bytes: ArrayBuffer): string {
  return btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}
