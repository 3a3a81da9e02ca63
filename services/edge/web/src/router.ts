import { signal } from "@preact/signals";

export const basePath = document.documentElement.dataset.basePath ?? "";

type Query = Record<string, string | undefined>;

const current = () => ({
  path: location.pathname.slice(basePath.length),
  query: Object.fromEntries(new URLSearchParams(location.search)) as Query,
});

/** Where the page is, below the base path. web.go lists the paths that exist. */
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

export function navigate(path: string, query: Query = {}): void {
  const search = new URLSearchParams(Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]));
  history.pushState(null, "", basePath + path + (search.size ? `?${search}` : ""));
  route.value = current();
  scrollTo(0, 0);
}

addEventListener("popstate", () => {
  route.value = current();
});
