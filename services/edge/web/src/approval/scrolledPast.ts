// Buttons that are all that is left of a card at the top of the screen would seem to belong to the next one.

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const LAST_LINE_PX = 32;
/** With more than this below a command, a small screen may have no room for both it and its buttons. */
const FEW_FACTS_PX = 140;

/** Whether what a card asks for has left the screen at the top. */
export function useScrolledPast(card: RefObject<HTMLElement | null>, enabled: boolean): boolean {
  const [past, setPast] = useState(false);
  useLayoutEffect(() => {
    const request = card.current?.querySelector(".request");
    if (!enabled || !request) return;
    const code = [...request.querySelectorAll(".code, .answers, .own-words")].at(-1) ?? request;
    const below = request.getBoundingClientRect().bottom - code.getBoundingClientRect().bottom;
    const observer = new IntersectionObserver(
      (changes) => setPast(!changes.at(-1)?.isIntersecting),
      // It reaches far below the screen, where nothing counts as past.
      { rootMargin: `-${LAST_LINE_PX}px 0px 1000000px` },
    );
    observer.observe(below <= FEW_FACTS_PX ? code : request);
    return () => observer.disconnect();
  }, [card, enabled]);
  return past;
}
