// Shows pushes, and opens the approval when one is tapped. It caches nothing: a page must come from the ledger.

declare const self: ServiceWorkerGlobalScope;

/** As approvald's push package writes it. A test notification has no id. */
interface Message {
  id?: string;
  title: string;
  body: string;
  title_zh?: string;
  body_zh?: string;
}

const chinese = new URLSearchParams(self.location.search).get("language") === "zh";

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  const { id, ...words }: Message = event.data?.json() ?? {};
  const title = (chinese && words.title_zh) || words.title;
  const body = (chinese && words.body_zh) || words.body;
  // A reminder replaces the notification with its tag, and without renotify would do so in silence.
  const options = { body, tag: id, renotify: Boolean(id), icon: "icon-192.png", data: { id } };
  event.waitUntil(self.registration.showNotification(title, options));
});

// An installed app that is opened without a network would otherwise show the browser's own error, and stay there.
self.addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate") event.respondWith(fetch(event.request).catch(offlinePage));
});

function offlinePage(): Response {
  const text = chinese
    ? "无法连接 approvald。此设备可能已离线，本页会自动重试。"
    : "approvald cannot be reached. This device may be offline. The page keeps trying by itself.";
  const html = `<!doctype html><html lang=${chinese ? "zh-Hans" : "en"}><meta name=viewport content="width=device-width"><meta name=color-scheme content="light dark"><title>approvald</title><main><h1>approvald</h1><p>${text}`;
  return new Response(html, { status: 503, headers: { "Content-Type": "text/html; charset=utf-8", Refresh: "5" } });
}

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
