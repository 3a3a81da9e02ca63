// The device key and its token. The private key cannot be exported, and the token is useless without it.

import { basePath } from "../router";

export interface Identity {
  id: string;
  publicKey: string;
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

function loadKeys(): Promise<CryptoKeyPair> {
  // Two tabs that open together must end up with one key.
  return navigator.locks.request("approvald-device-key", async () => {
    const stored = await withStore<CryptoKeyPair | undefined>("readonly", (store) => store.get("keys"));
    if (stored) return stored;
    const keys = (await crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"])) as CryptoKeyPair;
    await withStore("readwrite", (store) => store.put(keys, "keys"));
    return keys;
  });
}

export async function loadIdentity(): Promise<Identity> {
  const keys = await loadKeys();
  const raw = await crypto.subtle.exportKey("raw", keys.publicKey);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", raw));
  return {
    id: Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join(""),
    publicKey: toBase64URL(raw),
    sign: async (text) =>
      toBase64URL(await crypto.subtle.sign("Ed25519", keys.privateKey, new TextEncoder().encode(text))),
  };
}

export const loadToken = () => withStore<string | undefined>("readonly", (store) => store.get("token"));
export const saveToken = (token: string) => withStore("readwrite", (store) => store.put(token, "token"));
export const forgetToken = () => withStore("readwrite", (store) => store.delete("token"));
export const forgetIdentity = () => withStore("readwrite", (store) => store.clear());

export function toBase64URL(bytes: ArrayBuffer): string {
  return btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}
