// Time as approvald sees it. Deadlines are its own, and this device's clock may be wrong.

import { signal } from "@preact/signals";

let offsetMs = 0;

export const now = signal(Date.now());

const tick = () => {
  now.value = Date.now() + offsetMs;
};
setInterval(tick, 500);

export function setServerTime(timestamp?: string): void {
  if (timestamp) offsetMs = Date.parse(timestamp) - Date.now();
  tick();
}

export const msUntil = (timestamp = "") => Date.parse(timestamp) - now.value;
