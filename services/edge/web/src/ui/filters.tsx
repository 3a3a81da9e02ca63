// The controls that narrow a list. Each keeps its value in the address.

import { useEffect, useRef } from "preact/hooks";
import { marked } from "../approval/Code";
import { t } from "../i18n";
import { navigate, replaceQuery, route } from "../router";
import { Icon } from "./Icon";

const TYPING_PAUSE_MS = 250;

/** The instant at which a day, or the one so many after it, begins in this device's zone. */
export function startOf(day = "", later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return /^[12]\d{3}-/.test(day) && date.getTime() > 0 ? date.toISOString() : undefined;
}

/** The first filter is a step for Back. The later ones refine that step. */
function setFilter(name: string, value: string): void {
  const { path, query } = route.peek();
  if (Object.keys(query).length) replaceQuery({ ...query, [name]: value });
  // An auditor has the history at "/".
  else if (value) navigate(path === "/" ? "/history" : path, { [name]: value });
}

export function SearchField({ name, label, hint }: { name: string; label: string; hint: string }) {
  const text = route.value.query[name] ?? "";
  const field = useRef<HTMLInputElement>(null);
  const timer = useRef(0);
  const sent = useRef(text);
  const send = () => {
    clearTimeout(timer.current);
    sent.current = field.current?.value ?? "";
    setFilter(name, sent.current);
  };
  // Only Back or a link may change what is in the field, never a search that typing has already gone past.
  useEffect(() => {
    if (field.current && text !== sent.current) field.current.value = text;
    sent.current = text;
  }, [text]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const onInput = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(send, TYPING_PAUSE_MS);
  };
  const onKeyDown = ({ key, isComposing }: KeyboardEvent) => {
    if (key !== "Enter" || isComposing) return;
    send();
    // Takes a phone's keyboard off the results.
    if (matchMedia("(pointer: coarse)").matches) field.current?.blur();
  };
  return (
    <input
      ref={field}
      type="search"
      name={name}
      aria-label={label}
      placeholder={hint}
      maxLength={1000}
      autocapitalize="off"
      autocomplete="off"
      autocorrect="off"
      spellcheck={false}
      enterKeyHint="search"
      defaultValue={text}
      onInput={onInput}
      onKeyDown={onKeyDown}
    />
  );
}

/** With `open`, the address may name a value that is not among the options. */
export function Picker(props: {
  name: string;
  label: string;
  any: string;
  options: Record<string, string>;
  open?: boolean;
}) {
  const wanted = route.value.query[props.name] ?? "";
  const options = new Map(Object.entries(props.options));
  if (props.open && wanted && !options.has(wanted)) options.set(wanted, wanted);
  return (
    <label class="field">
      {props.label}
      <select
        name={props.name}
        value={options.has(wanted) ? wanted : ""}
        onChange={(event) => setFilter(props.name, event.currentTarget.value)}
      >
        <option value="">{props.any}</option>
        {[...options].map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Day({ name, label, ...bounds }: { name: string; label: string; min?: string; max?: string }) {
  return (
    <label class="field">
      {label}
      <input
        type="date"
        name={name}
        value={route.value.query[name] ?? ""}
        onChange={(event) => setFilter(name, event.currentTarget.value)}
        {...bounds}
      />
    </label>
  );
}

/** Shows the filters that a phone has no room for. */
export function FiltersButton(props: { count: number; open: boolean; onChange(open: boolean): void }) {
  const { count, open, onChange } = props;
  return (
    <button type="button" class="button phone-only" aria-expanded={open} onClick={() => onChange(!open)}>
      {t("Filters")}
      {count > 0 && <span class="count">{count}</span>}
    </button>
  );
}

/** The filters that only a link sets, each with a way to remove it. */
export function Chips({ labels }: { labels: Record<string, string> }) {
  const { query } = route.value;
  return (
    <>
      {Object.entries(labels).map(
        ([name, label]) =>
          query[name] && (
            <button key={name} type="button" class="button small chip" onClick={() => setFilter(name, "")}>
              <span>
                {label} <code>{marked(query[name])}</code>
              </span>
              <span class="visually-hidden">{t("Remove this filter")}</span>
              <Icon name="cross" />
            </button>
          ),
      )}
    </>
  );
}
