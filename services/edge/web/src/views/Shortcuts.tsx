// No single key decides anything. A key picks a request or a button, and Ctrl+Enter confirms.

import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { approvalIdOf, approvalPath, navigate, route } from "../router";
import { shortcuts } from "../state/preferences";
import { useKeys } from "../ui/hooks";
import { Sheet } from "../ui/Sheet";
import { CONFIRM_KEYS } from "../ui/typing";

const HELP = [
  [t("Next or previous request"), "J", "K"],
  [t("Allow once, or send the answer"), "A", CONFIRM_KEYS],
  [t("Deny"), "D", CONFIRM_KEYS],
  [t("Deny with a note"), "N", CONFIRM_KEYS],
  [t("Allow always…"), "W"],
  [t("Open on its own page"), "O"],
  [t("Go to the inbox"), "G", "I"],
  [t("Go to history"), "G", "H"],
  [t("Go to grants"), "G", "G"],
  [t("Go to settings"), "G", "S"],
];

const KEYS = "adgjknow? ";
const TYPING_PAUSE_MS = 1500;
const PLACES: Record<string, string> = { i: "/", h: "/history", g: "/grants", s: "/settings" };

/** In the inbox, only a card that has the focus. When that card leaves, no other takes its place. */
function currentCard(): HTMLElement | null | undefined {
  return approvalIdOf(route.value.path) ? document.querySelector(".card") : document.activeElement?.closest(".card");
}

const allCards = () => [...document.querySelectorAll<HTMLElement>(".card")];

/** The ids of the cards above the last one picked: where J and K go on from once that has left or lost the focus. */
let passed = new Set<string | undefined>();

addEventListener("focusin", ({ target }) => {
  const card = (target as Element).closest<HTMLElement>(".card");
  if (!card) return;
  const cards = allCards();
  passed = new Set(cards.slice(0, cards.indexOf(card)).map((above) => above.dataset.id));
});

function step(by: 1 | -1): void {
  const cards = allCards();
  const card = currentCard();
  const gap = cards.findLastIndex((above) => passed.has(above.dataset.id)) + 1;
  const resumed = Math.max(0, Math.min(by > 0 ? gap : gap - 1, cards.length - 1));
  const next = cards[card ? cards.indexOf(card) + by : resumed];
  // What is folded away comes first: the rest of this card's section, and at the end the other sections.
  const more = [card?.nextElementSibling, !next && document.querySelector("main > .show-more")].find(
    (after): after is HTMLElement => !!after && after.matches(".show-more"),
  );
  if (by > 0 && more) {
    more.click();
    setTimeout(() => step(by));
    return;
  }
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
    n: () => (find(".note-field") ? find(".note-field textarea")?.focus() : find(".add-note")?.click()),
    w: () => find(".always")?.click(),
    o: () => navigate(approvalPath(card.dataset.id)),
  };
  actions[key]?.();
  return key in actions;
}

export function Shortcuts() {
  const [helping, setHelping] = useState(false);
  useEffect(() => setHelping(false), [route.value]);
  const lastKey = useRef("");
  const enabled = shortcuts.value === "on";
  const typingUntil = useRef(0);
  useKeys(enabled, ({ key, timeStamp }) => {
    // What is typed into the wrong window must pick nothing, not even the "a" of "ls -la".
    const place = lastKey.current === "g" && PLACES[key];
    if (key === "Enter") typingUntil.current = 0;
    if (key.length === 1 && (timeStamp < typingUntil.current || !(place || KEYS.includes(key)))) {
      typingUntil.current = timeStamp + TYPING_PAUSE_MS;
      lastKey.current = "";
      currentCard()?.focus({ preventScroll: true });
      return false;
    }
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
          {t("Shortcuts")} <kbd>?</kbd>
        </button>
      )}
      {helping && (
        <Sheet title={t("Keyboard shortcuts")} onClose={() => setHelping(false)}>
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
