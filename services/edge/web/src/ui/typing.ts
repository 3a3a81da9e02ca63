// What is typed into the wrong window must press nothing. So once a letter has been typed outside a field, Enter and
// Space leave buttons alone, and only Ctrl+Enter presses one, until the person points at something or tabs to it.

import { t } from "../i18n";
import { announce } from "../state/announce";

/** A Tab that follows a letter sooner than this is taken for a shell's completion. */
const TAB_PAUSE_MS = 1000;

export const CONFIRM_KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘+Enter" : "Ctrl+Enter";

export const isConfirm = (event: KeyboardEvent) => event.key === "Enter" && (event.ctrlKey || event.metaKey);
const isField = (target: EventTarget | null) =>
  target instanceof Element && target.matches("input:not([type=radio], [type=checkbox]), textarea, select");

let typedAt: number | undefined;

function onKey(event: KeyboardEvent): void {
  const { key, target, timeStamp } = event;
  const button = target instanceof HTMLButtonElement ? target : undefined;
  if (button && isConfirm(event)) {
    event.preventDefault();
    if (!event.repeat) button.click();
  } else if (button && (key === "Enter" || key === " ")) {
    // A held key must not go on to press whatever button appears next.
    if (event.repeat) event.preventDefault();
    if (typedAt === undefined || button.matches(".quiet, .unfold")) return;
    event.preventDefault();
    announce(t("Press {keys} for “{button}”", { keys: CONFIRM_KEYS, button: button.textContent }), "plain");
  } else if (key === "Tab") {
    if (typedAt !== undefined && timeStamp - typedAt >= TAB_PAUSE_MS) typedAt = undefined;
  } else if (key.length === 1 && key !== " " && !event.ctrlKey && !event.metaKey) {
    // A letter may have led into the field, as the N of "npm test" does.
    if (typedAt !== undefined || !isField(target)) typedAt = timeStamp;
  }
}

export function guardButtonsFromTyping(): void {
  addEventListener("keydown", onKey, true);
  addEventListener("pointerdown", () => {
    typedAt = undefined;
  });
}
