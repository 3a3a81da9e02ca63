// No single key decides anything. A key picks a request or a button, and Enter confirms.

import { useRef, useState } from "preact/hooks";
import { approvalIdOf, approvalPath, navigate, route } from "../router";
import { shortcuts } from "../state/preferences";
import { useKeys } from "../ui/hooks";
import { Sheet } from "../ui/Sheet";

const HELP = [
  ["Next or previous request", "J", "K"],
  ["Allow once", "A", "Enter"],
  ["Deny", "D", "Enter"],
  ["Deny with a note", "N", "Enter"],
  ["Allow always…", "W"],
  ["Open on its own page", "O"],
  ["Go to the inbox", "G", "I"],
  ["Go to history", "G", "H"],
  ["Go to grants", "G", "G"],
  ["Go to settings", "G", "S"],
];

const KEYS = "adgjknow? ";
const TYPING_PAUSE_MS = 1500;
const PLACES: Record<string, string> = { i: "/", h: "/history", g: "/grants", s: "/settings" };

/** In the inbox, only a card that has the focus. When that card leaves, no other takes its place. */
function currentCard(): HTMLElement | null | undefined {
  return approvalIdOf(route.value.path) ? document.querySelector(".card") : document.activeElement?.closest(".card");
}

function step(by: number): void {
  const cards = [...document.querySelectorAll<HTMLElement>(".card")];
  const card = currentCard();
  const next = cards[card ? cards.indexOf(card) + by : 0];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight ? "start" : "nearest" });
}

function actOnCard(key: string): boolean {
  const card = currentCard();
  if (!card) return false;
  const find = (selector: string) => card.querySelector<HTMLElement>(selector);
  const actions: Record<string, () => void> = {
    a: () => find(".allow, .unfold")?.focus(),
    d: () => find(".deny")?.focus(),
    n: () => (find("textarea") ? find("textarea")?.focus() : find(".add-note")?.click()),
    w: () => find(".always")?.click(),
    o: () => navigate(approvalPath(card.dataset.id)),
  };
  actions[key]?.();
  return key in actions;
}

export function Shortcuts() {
  const [helping, setHelping] = useState(false);
  const lastKey = useRef("");
  const enabled = shortcuts.value === "on";
  const typingUntil = useRef(0);
  const tabbed = useRef(true);
  useKeys(enabled, ({ key, timeStamp, target }) => {
    // What is typed into the wrong window must press nothing, not even "ls -la" and Enter.
    const place = lastKey.current === "g" && PLACES[key];
    if (key === "Enter") typingUntil.current = 0;
    if (key === "Tab") tabbed.current = true;
    // Space presses a button that was tabbed to, but not one that a letter picked, as in "a question".
    const endsWord = key === " " && !tabbed.current && !!(target as Element).closest(".actions");
    if (key.length === 1 && (endsWord || timeStamp < typingUntil.current || !(place || KEYS.includes(key)))) {
      typingUntil.current = timeStamp + TYPING_PAUSE_MS;
      lastKey.current = "";
      currentCard()?.focus({ preventScroll: true });
      return false;
    }
    if (key === "a" || key === "d") tabbed.current = false;
    lastKey.current = place ? "" : key;
    if (place) navigate(place);
    else if (key === "?") setHelping(true);
    else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
    else return actOnCard(key);
    return true;
  });
  return (
    <>
      {enabled && (
        <button type="button" class="button quiet shortcuts-button" onClick={() => setHelping(true)}>
          Shortcuts <kbd>?</kbd>
        </button>
      )}
      {helping && (
        <Sheet title="Keyboard shortcuts" onClose={() => setHelping(false)}>
          <dl class="sheet-body shortcuts">
            {HELP.map(([action, ...keys]) => (
              <div key={action}>
                <dt>{action}</dt>
                <dd>
                  {keys.map((key) => (
                    <kbd>{key}</kbd>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </Sheet>
      )}
    </>
  );
}
