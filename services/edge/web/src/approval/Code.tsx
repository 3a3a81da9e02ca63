// Requester-supplied text, shown so that it cannot pass for anything else.

import type { ComponentChildren } from "preact";
import type { ExecPresentationJson, OpenPartJson } from "../gen/approvald/v1/approval_pb";
import { t } from "../i18n";

export interface Line {
  parts: ComponentChildren[];
  class?: string;
}

const Hidden = ({ text }: { text: string }) => (
  <mark class="hidden-character" title={t("An invisible character")}>
    {text}
  </mark>
);

const Tab = () => <span class="tab">{"\t"}</span>;

/** Splits a command at its NEWLINE spans. The text \u{A} alone may be something that the requester typed. */
export function commandLines({ command = "", spans = [] }: ExecPresentationJson, open: OpenPartJson[] = []): Line[] {
  const chars = [...command];
  let parts: ComponentChildren[] = [];
  const lines = [{ parts }];
  let position = 0;
  const take = (end: number) => {
    const text = chars.slice(position, end).join("");
    position = Math.max(position, end);
    return text;
  };
  let next = 0;
  /** The content of the mark that is being filled, if any. */
  let inMark: ComponentChildren[] | undefined;
  /** Adds the text up to `end`, cut wherever an open part starts or ends. */
  const add = (end: number, role = "") => {
    while (position < Math.min(end, chars.length)) {
      for (; next < open.length && (open[next]?.end ?? 0) <= position; next++) inMark = undefined;
      const { start: from = 0, end: to = 0 } = open[next] ?? { start: end };
      const inside = from <= position;
      if (inside && !inMark) {
        inMark = [];
        parts.push(<mark class="open-part">{inMark}</mark>);
      }
      (inMark ?? parts).push(styled(take(Math.min(end, inside ? to : from)), role));
    }
  };
  for (const { start = 0, end = 0, role } of spans) {
    add(start);
    if (role === "SPAN_ROLE_NEWLINE") {
      take(end);
      parts = [];
      inMark = undefined;
      lines.push({ parts });
    } else {
      add(end, role);
    }
  }
  add(chars.length);
  return lines;
}

function styled(text: string, role: string): ComponentChildren {
  if (!role) return text;
  if (role === "SPAN_ROLE_TAB") return <Tab />;
  if (role === "SPAN_ROLE_HIDDEN") return <Hidden text={text} />;
  const title = role === "SPAN_ROLE_MASK" ? t("A secret, masked here only") : undefined;
  return (
    <span class={`shell-${role.replace("SPAN_ROLE_", "").toLowerCase()}`} title={title}>
      {text}
    </span>
  );
}

const ESCAPE = /(\\u\{[0-9A-F]+\})/;

/** The server writes this for the backslash of text that only looks like an escape. */
const TYPED_BACKSLASH = "\\u{5C}";

/** Marks the escapes in text that comes without spans. */
export function marked(text = "", tabs = false): ComponentChildren[] {
  return text.split(ESCAPE).map((piece, i) => {
    if (i % 2 === 0) return piece;
    if (piece === TYPED_BACKSLASH) return "\\";
    return tabs && piece === "\\u{9}" ? <Tab /> : <Hidden text={piece} />;
  });
}

export const literal = (text?: string) => text && <code>{marked(text)}</code>;

const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function textLines(text: string): Line[] {
  const isDiff = /^(@@|--- .*\n\+\+\+ )/m.test(text);
  return text
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => ({ parts: marked(line, true), class: isDiff ? DIFF_CLASSES[line[0] ?? ""] : undefined }));
}

/** Lines wrap rather than scroll sideways, so nothing can hide off the edge. Numbers tell a wrap from a break. */
export function Code({ label, lines, numbered }: { label?: string; lines: Line[]; numbered?: boolean }) {
  return (
    <figure class="code">
      {label && <figcaption>{label}</figcaption>}
      <pre
        class={numbered ? `numbered digits-${Math.min(String(lines.length).length, 4)}` : undefined}
        translate={false}
      >
        {lines.map((line) => (
          <code class={line.class}>{line.parts}</code>
        ))}
      </pre>
    </figure>
  );
}
