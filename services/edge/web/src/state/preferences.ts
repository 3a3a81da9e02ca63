import { effect, signal } from "@preact/signals";

function preference<T extends string>(name: string, fallback: T) {
  const key = `approvald.${name}`;
  const value = signal(fallback);
  try {
    value.value = (localStorage.getItem(key) as T | null) ?? fallback;
    effect(() => localStorage.setItem(key, value.value));
  } catch {
    // Storage is blocked. The page still has to start, in order to say so.
  }
  return value;
}

export const theme = preference<"system" | "light" | "dark">("theme", "system");
export const chosenLanguage = preference<"browser" | "en" | "zh">("language", "browser");
export const shortcuts = preference<"on" | "off">("shortcuts", "on");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
