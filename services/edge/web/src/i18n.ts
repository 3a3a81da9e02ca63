// The page's two languages. English text is the key to its Chinese, which is in zh/*.json, a file for each part of
// the page. phrases_test.go finds what is missing there, so a phrase has to be written out in the call that uses it.

import { effect } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { chosenLanguage } from "./state/preferences";

function wanted(): string {
  if (chosenLanguage.value !== "browser") return chosenLanguage.value;
  return navigator.languages.find((tag) => /^(en|zh)\b/.test(tag))?.slice(0, 2) ?? "en";
}

async function loadChinese(): Promise<Record<string, string>> {
  return (await fetch(new URL("zh.json", import.meta.url))).json();
}

const atStart = wanted();
// Awaited here, so that any module may translate while it loads. A request in English is better than none.
const phrases = atStart === "zh" ? await loadChinese().catch(() => undefined) : undefined;

export const language = phrases ? "zh" : "en";
/** For dates and numbers: the browser's own variety of the page's language. */
export const locale = navigator.languages.find((tag) => tag.startsWith(language) && !tag.includes("@")) ?? language;

document.documentElement.lang = phrases ? "zh-Hans" : "en";
effect(() => {
  if (wanted() !== atStart) queueMicrotask(() => location.reload());
});

/** Translates words that approvald sent, if zh/server.json has them. */
export const lookUp = (text: string) => (phrases && Object.hasOwn(phrases, text) ? phrases[text] : undefined);

/** Translates a phrase, and puts values, which may be elements, in the place of each {name}. */
export function tx(phrase: string, values: Record<string, ComponentChildren>): ComponentChildren[] {
  return (lookUp(phrase) ?? phrase).split(/\{(\w+)\}/).map((piece, i) => {
    const value = i % 2 ? values[piece] : piece;
    return typeof value === "number" ? value.toLocaleString(language) : value;
  });
}

type Values = Record<string, string | number | undefined>;

/** The same for plain text. */
export const t = (phrase: string, values: Values = {}) => tx(phrase, values).join("");

/** A phrase about {n} things. Chinese has only the second form. */
export const tn = (n: number, one: string, many: string, values: Values = {}) =>
  t(n === 1 && !phrases ? one : many, { n, ...values });
