// Shows pushes, and opens the approval when one is tapped. It caches nothing: a page must come from the ledger.

declare const self: ServiceWorkerGlobalScope;

/** As approvald's push package writes it. A test notification has no id. */
interface Message {
  id?: string;
  title: string;
  body: string;
}

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  const { id, title, body }: Message = event.data?.json() ?? {};
  // A reminder replaces the notification with its tag, and without renotify would do so in silence.
  const options = { body, tag: id, renotify: Boolean(id), icon: "icon-192.png", data: { id } };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data.id));
});

async function open(id?: string): Promise<void> {
  const { scope } = self.registration;
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = windows.find((client) => client.url.startsWith(scope));
  if (page) {
    page.postMessage({ id });
    await page.focus();
  } else {
    await self.clients.openWindow(id ? `${scope}approve/${encodeURIComponent(id)}` : scope);
  }
}

export {};
