// A button that has just appeared or moved may lie under a finger that was aimed at something else.
// Such buttons ignore clicks until they have held still for longer than a person takes to notice.

import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

const HOLD_MS = 600;

const guards = new Set<Guard>();
const observer = new ResizeObserver(checkAll);
observer.observe(document.body);
new MutationObserver(checkAll).observe(document.body, { childList: true, characterData: true, subtree: true });

// A scroll event comes a frame late, so until then this is where the page was before it shrank.
let lastScrollY = scrollY;
addEventListener("scroll", () => {
  lastScrollY = scrollY;
});

function checkAll(): void {
  for (const guard of guards) guard.check();
}

// A window that comes forward brings all its buttons with it.
for (const event of ["focus", "visibilitychange"]) {
  addEventListener(event, () => {
    for (const guard of guards) guard.disarm();
  });
}

class Guard {
  private place = "";
  private pageHeight = 0;
  private timer = 0;
  private steady = false;

  constructor(
    private readonly element: RefObject<HTMLElement | null>,
    private readonly onChange: (steady: boolean) => void,
  ) {}

  /** Scrolling is the user's own doing and does not count, but a page that shrinks may scroll by itself. */
  check(): boolean {
    const element = this.element.current;
    if (!element) return false;
    const box = element.getBoundingClientRect();
    const dialog = element.closest("dialog");
    const inDialog = !!dialog;
    const scrolled = dialog?.scrollTop ?? scrollY;
    // A sheet grows upwards, away from its buttons.
    const edges = inDialog ? [box.bottom + scrolled] : [box.top + scrolled, box.bottom + scrolled];
    const place = [box.left, box.width, ...edges].map(Math.round).join();
    const pageHeight = inDialog ? 0 : document.documentElement.scrollHeight;
    if (place !== this.place || (pageHeight < this.pageHeight && scrollY !== lastScrollY)) this.disarm();
    this.place = place;
    this.pageHeight = pageHeight;
    return this.steady;
  }

  disarm(): void {
    this.set(false);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.set(true), HOLD_MS);
  }

  private set(steady: boolean): void {
    this.steady = steady;
    this.onChange(steady);
  }
}

/** Watches an element that holds buttons. Show `steady`, and ask `holds` at the moment of a click. */
export function useSteady(element: RefObject<HTMLElement | null>) {
  const [steady, setSteady] = useState(false);
  const guard = useMemo(() => new Guard(element, setSteady), [element]);
  useLayoutEffect(() => {
    const observed = element.current;
    if (!observed) return;
    const covers = !!observed.closest("dialog");
    guards.add(guard);
    observer.observe(observed);
    return () => {
      guards.delete(guard);
      observer.unobserve(observed);
      // What lay behind a sheet is now uncovered. What lay below a card has moved, which its own guard sees.
      if (covers) for (const other of guards) other.disarm();
    };
  }, [guard, element]);
  return { steady, holds: () => guard.check(), disarm: () => guard.disarm() };
}
