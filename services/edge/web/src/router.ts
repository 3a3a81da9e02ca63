import { signal } from "@preact/signals";

export const basePath = document.documentElement.dataset.basePath ?? "";

export type Query = Record<string, string | undefined>;

const current = () => ({
  path: location.pathname.slice(basePath.length).replace(/(?<=.)\/$/, ""),
  query: Object.fromEntries(new URLSearchParams(location.search)) as Query,
});

/** Where the page is, below the base path. views/places.ts lists the paths that exist. */
export const route = signal(current());

export const approvalPath = (id = "") => `/approve/${encodeURIComponent(id)}`;

export function approvalIdOf(path: string): string | undefined {
  const encoded = /^\/approve\/(.+)/.exec(path)?.[1];
  try {
    return encoded && decodeURIComponent(encoded);
  } catch {
    return encoded;
  }
}

export function urlOf(path: string, query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]));
  return basePath + path + (search.size ? `?${search}` : "");
}

export function navigate(path: string, query?: Query): void {
  saveScroll();
  stopRestoring();
  history.pushState({ from: route.peek().path }, "", urlOf(path, query));
  route.value = current();
  scrollTo(0, 0);
}

/** The path that Back leads to, if that is one of the page's own. */
export const cameFrom = (): string | undefined => history.state?.from;

/** Changes the query without making a step for Back, as while somebody types. */
export function replaceQuery(query: Query): void {
  history.replaceState(history.state, "", urlOf(route.peek().path, query));
  route.value = current();
}

// The browser would restore the position at once, when the rows are not there yet.
history.scrollRestoration = "manual";

const SAVE_DELAY_MS = 150;
let restoring: ResizeObserver | undefined;
let saving = 0;

function saveScroll(): void {
  if (!restoring) history.replaceState({ ...history.state, scrollY }, "");
}

function stopRestoring(): void {
  restoring?.disconnect();
  restoring = undefined;
}

/** Scrolls as the page grows, until it is where it was or the user takes over. A request is read from its start. */
function restoreScroll(): void {
  clearTimeout(saving);
  stopRestoring();
  const top = approvalIdOf(route.peek().path) ? 0 : (history.state?.scrollY ?? 0);
  restoring = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) stopRestoring();
  });
  restoring.observe(document.body);
}

addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(saveScroll, SAVE_DELAY_MS);
});
for (const event of ["wheel", "pointerdown", "keydown"]) addEventListener(event, stopRestoring, { passive: true });
addEventListener("popstate", () => {
  route.value = current();
  restoreScroll();
});
restoreScroll();
