// Web Push for this browser. The browser holds the subscription, and approvald is told of it on every visit.

import { signal } from "@preact/signals";
import { call } from "../gateway/api";
import { toBase64URL } from "../gateway/identity";
import { language } from "../i18n";
import { approvalPath, basePath, navigate } from "../router";
import { onChange } from "./live";

export const pushState = signal<"unknown" | "unsupported" | "blocked" | "off" | "lapsed" | "on">("unknown");

interface TrustedTypes {
  createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
}

let registration: Promise<ServiceWorkerRegistration> | undefined;

export function installServiceWorker(): void {
  if (!("serviceWorker" in navigator)) return;
  const url = `${basePath}/sw.js${language === "en" ? "" : `?language=${language}`}`;
  const { trustedTypes } = window as { trustedTypes?: TrustedTypes };
  const policy = trustedTypes?.createPolicy("service-worker", { createScriptURL: () => url });
  registration = navigator.serviceWorker
    .register(policy?.createScriptURL(url) ?? url)
    .then(() => navigator.serviceWorker.ready);
  registration.catch(() => {});
  navigator.serviceWorker.onmessage = ({ data }) => navigate(data.id ? approvalPath(data.id) : "/");
}

async function pushManager(): Promise<PushManager | undefined> {
  return (await registration?.catch(() => undefined))?.pushManager;
}

async function subscribe(manager: PushManager): Promise<void> {
  const { publicKey = "", subscribed } = await call("PushService/GetPushKey", {});
  const key = Uint8Array.from(atob(publicKey), (char) => char.charCodeAt(0)).buffer;
  const old = await manager.getSubscription();
  const oldKey = old?.options.applicationServerKey;
  // A browser goes on offering a subscription that its push service has dropped.
  if (!subscribed || (oldKey && toBase64URL(oldKey) !== toBase64URL(key))) await old?.unsubscribe();
  const subscription = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  const { endpoint, keys } = subscription.toJSON();
  await call("PushService/SetPushSubscription", { endpoint, p256dh: keys?.p256dh, auth: keys?.auth });
}

/** Brings approvald in line with the browser, so that a subscription that is gone stops counting as a route. */
async function syncPush(): Promise<void> {
  const manager = await pushManager();
  if (!manager) {
    pushState.value = "unsupported";
  } else if (Notification.permission === "granted" && (await manager.getSubscription())) {
    pushState.value = await subscribe(manager).then(
      () => "on" as const,
      () => "off" as const,
    );
  } else {
    pushState.value = Notification.permission === "denied" ? "blocked" : "off";
    await call("PushService/DeletePushSubscription", {}).catch(() => {});
  }
}

/** Keeps pushState true until the returned function is called: a push service or another tab may change it. */
export function followPush(): () => void {
  let latest = syncPush();
  const check = async () => {
    const { subscribed } = await call("PushService/GetPushKey", {});
    if (subscribed) pushState.value = "on";
    else if (pushState.value === "on") pushState.value = "lapsed";
  };
  return onChange("push", () => {
    latest = latest.then(check).catch(() => {});
  });
}

export async function enablePush(): Promise<void> {
  // Safari asks only if this is the first thing that a tap does.
  const permission = await Notification.requestPermission();
  const manager = await pushManager();
  if (permission === "denied") pushState.value = "blocked";
  if (permission !== "granted" || !manager) return;
  await subscribe(manager);
  pushState.value = "on";
}

export async function disablePush(): Promise<void> {
  await call("PushService/DeletePushSubscription", {});
  await (await (await pushManager())?.getSubscription())?.unsubscribe();
  pushState.value = "off";
}

/** Leaves nothing of a signed-out reviewer's in the browser. approvald drops its half with the device. */
export async function forgetPush(): Promise<void> {
  navigator.clearAppBadge?.().catch(() => {});
  for (const notification of (await (await registration)?.getNotifications()) ?? []) notification.close();
  await (await (await pushManager())?.getSubscription())?.unsubscribe();
}

/** Takes down the notifications of approvals that no longer wait. */
export async function closeNotifications(isWaiting: (id: string) => boolean): Promise<void> {
  if (pushState.value !== "on") return;
  for (const notification of (await (await registration)?.getNotifications()) ?? []) {
    if (notification.data?.id && !isWaiting(notification.data.id)) notification.close();
  }
}
