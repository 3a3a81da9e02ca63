// Time as approvald sees it. Deadlines are its own, and this device's clock may be wrong or be changed.

import { signal } from "@preact/signals";

const JUMP_MS = 2000;

let offsetMs = Date.now() - performance.now();
let deviceOffsetMs = offsetMs;

export const now = signal(Date.now());

/** Counts the times when the device's two clocks parted. It was set or has slept, and only approvald can say which. */
export const clockJumps = signal(0);

function tick(): void {
  now.value = performance.now() + offsetMs;
  const before = deviceOffsetMs;
  deviceOffsetMs = Date.now() - performance.now();
  if (Math.abs(deviceOffsetMs - before) > JUMP_MS) clockJumps.value++;
}
setInterval(tick, 500);

export function setServerTime(timestamp?: string): void {
  if (timestamp) offsetMs = Date.parse(timestamp) - performance.now();
  now.value = performance.now() + offsetMs;
}

export const msUntil = (timestamp = "") => Date.parse(timestamp) - now.value;
