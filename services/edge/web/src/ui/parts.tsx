// Small pieces that many views share.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { language, locale, t } from "../i18n";
import { basePath, navigate, type Query, urlOf } from "../router";
import { announce } from "../state/announce";
import { now } from "../state/clock";
import { Icon, type IconName, Spinner } from "./Icon";

export type Tone = "good" | "bad" | "warn" | "plain" | "accent";

interface Children {
  children?: ComponentChildren;
}

interface LinkProps extends Children {
  to: string;
  query?: Query;
  class?: string;
  current?: boolean;
}

export function Link({ to, query, current, ...rest }: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to, query);
  };
  return <a href={urlOf(to, query)} onClick={follow} aria-current={current ? "page" : undefined} {...rest} />;
}

export const Logo = () => <img class="logo" src={`${basePath}/icon.svg`} alt="" width="28" height="28" />;

export const Badge = ({ tone = "plain", children }: Children & { tone?: Tone }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Mark = ({ icon, tone = "plain" }: { icon: IconName; tone?: Tone }) => (
  <span class={`mark ${tone}`}>
    <Icon name={icon} />
  </span>
);

export function PageHeader({ title, lead, children }: Children & { title: ComponentChildren; lead?: string }) {
  return (
    <header class="page-header">
      <h1>{title}</h1>
      {children}
      {lead && <p>{lead}</p>}
    </header>
  );
}

/** A titled list, which is left out while it is empty. */
export function Group({ title, rows }: { title: string; rows: ComponentChildren[] }) {
  return rows.length ? (
    <section class="group">
      <h2>{title}</h2>
      <ul class="rows panel">{rows}</ul>
    </section>
  ) : null;
}

/** Fills a view that has nothing else to show. */
export function Empty(props: Children & { icon: IconName; tone?: Tone; title: string; state?: string; top?: boolean }) {
  const Heading = props.top ? "h1" : "h2";
  return (
    <div class="empty" data-state={props.state}>
      <Mark icon={props.icon} tone={props.tone} />
      <Heading>{props.title}</Heading>
      {props.children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="skeleton panel" role="status" data-state="loading">
      <h1 class="visually-hidden">{t("Loading")}</h1>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Problem({ children }: Children) {
  return children ? (
    <p class="notice bad" role="alert">
      <Icon name="alert" />
      <span>{children}</span>
    </p>
  ) : null;
}

/** A button that does something slow. It keeps the focus while it waits. */
export function Busy(props: Children & { busy: boolean; off?: boolean; class?: string; onClick?: () => void }) {
  return (
    <button
      type={props.onClick ? "button" : "submit"}
      class={`button ${props.class ?? ""}`}
      aria-disabled={props.busy || !!props.off}
      onClick={(event) => (props.busy || props.off ? event.preventDefault() : props.onClick?.())}
    >
      {props.busy && <Spinner />}
      {props.children}
    </button>
  );
}

export function Copyable({ text, large }: { text: string; large?: boolean }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    announce(t("Copied"));
  };
  return (
    <div class={large ? "copyable large" : "copyable"}>
      <code>{text}</code>
      {navigator.clipboard && (
        <button type="button" class="button quiet square" aria-label={t("Copy {text}", { text })} onClick={copy}>
          <Icon name={copied ? "check" : "copy"} />
        </button>
      )}
    </div>
  );
}

export function Segmented<T extends string>(props: {
  label: string;
  value: T;
  options: [value: T, label: string][];
  onChange(value: T): void;
}) {
  return (
    <div class="segmented" role="radiogroup" aria-label={props.label}>
      {props.options.map(([value, label]) => (
        <label key={value}>
          <input
            type="radio"
            name={props.label}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {label}
        </label>
      ))}
    </div>
  );
}

const exactFormat = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "long" });
const relativeFormat = new Intl.RelativeTimeFormat(language, { style: "short" });
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export const exactTime = (timestamp?: string) => (timestamp ? exactFormat.format(Date.parse(timestamp)) : "");

export function RelativeTime({ of = "" }: { of?: string }) {
  const ms = Date.parse(of) - now.value;
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  const soon = ms > 2000 ? t("in under a minute") : t("just now");
  return (
    <time dateTime={of} title={exactTime(of)}>
      {unit ? relativeFormat.format(Math.round(ms / unit[1]), unit[0]) : soon}
    </time>
  );
}
