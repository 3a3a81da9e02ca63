// Requester-supplied text, shown so that it cannot pass for anything else.

import type { ComponentChildren } from "preact";
import type { ExecPresentationJson } from "../gen/approvald/v1/approval_pb";

export interface Line {
  parts: ComponentChildren[];
  class?: string;
}

const Hidden = ({ text }: { text: string }) => (
  <mark class="hidden-character" title="An invisible character">
    {text}
  </mark>
);

const Tab = () => <span class="tab">{"\t"}</span>;

/** Splits a command at its NEWLINE spans. The text \u{A} alone may be something that the requester typed. */
export function commandLines({ command = "", spans = [] }: ExecPresentationJson): Line[] {
  const chars = [...command];
  let parts: ComponentChildren[] = [];
  const lines = [{ parts }];
  let position = 0;
  const take = (end: number) => {
    const text = chars.slice(position, end).join("");
    position = Math.max(position, end);
    return text;
  };
  for (const { start = 0, end = 0, role = "" } of spans) {
    parts.push(take(start));
    const text = take(end);
    if (role === "SPAN_ROLE_NEWLINE") {
      parts = [];
      lines.push({ parts });
    } else if (role === "SPAN_ROLE_TAB") {
      parts.push(<Tab />);
    } else if (role === "SPAN_ROLE_HIDDEN") {
      parts.push(<Hidden text={text} />);
    } else {
      const title = role === "SPAN_ROLE_MASK" ? "A secret, masked here only" : undefined;
      parts.push(
        <span class={`shell-${role.replace("SPAN_ROLE_", "").toLowerCase()}`} title={title}>
          {text}
        </span>,
      );
    }
  }
  parts.push(take(chars.length));
  return lines;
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
