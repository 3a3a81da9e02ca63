import { signal } from "@preact/signals";

const SHOWN_MS = 4000;

export interface Announcement {
  key: number;
  text: string;
  /** With a tone it is shown as a toast, and otherwise only spoken. */
  tone?: "good" | "bad" | "plain";
}

export const announcement = signal<Announcement>();

let timer = 0;

export function clearAnnouncement(): void {
  announcement.value = undefined;
}

export function announce(text: string, tone?: Announcement["tone"]): void {
  clearTimeout(timer);
  timer = setTimeout(clearAnnouncement, SHOWN_MS);
  announcement.value = { key: timer, text, tone };
}
