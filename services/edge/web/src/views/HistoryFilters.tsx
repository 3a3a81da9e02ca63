// What History is narrowed by. The address holds all of it, so a link, Back and a reload show the same.

import { useEffect, useRef, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { KindJson, StatusJson } from "../gen/approvald/v1/approval_pb";
import type { ListHistoryRequestJson } from "../gen/approvald/v1/approval_service_pb";
import { t } from "../i18n";
import { navigate, type Query, replaceQuery, route } from "../router";
import { useLive } from "../state/live";
import { Icon } from "../ui/Icon";

const TYPING_PAUSE_MS = 250;

const STATUSES = { allowed: t("Allowed"), denied: t("Denied"), expired: t("Expired"), cancelled: t("Cancelled") };
const KINDS = {
  exec: t("Commands"),
  plugin: t("Tools and plugins"),
  system_agent: t("System changes"),
  question: t("Questions"),
};
/** Filters that only a link sets. */
const LINKED = { session: t("Session"), grant: t("Grant"), rule: t("Rule") };

const known = (table: object, value = "") => (Object.hasOwn(table, value) ? value.toUpperCase() : undefined);

/** The instant at which a day, or the one so many after it, begins in this device's zone. */
function startOf(day = "", later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return /^[12]\d{3}-/.test(day) && date.getTime() > 0 ? date.toISOString() : undefined;
}

export function requestOf(query: Query): ListHistoryRequestJson {
  const [status, kind] = [known(STATUSES, query.status), known(KINDS, query.kind)];
  return {
    text: query.q?.trim() || undefined,
    status: status && (`STATUS_${status}` as StatusJson),
    kind: kind && (`KIND_${kind}` as KindJson),
    since: startOf(query.from),
    until: startOf(query.to, 1),
    requester: query.agent,
    reviewer: query.reviewer,
    sessionKey: query.session,
    grantId: query.grant,
    rule: query.rule,
  } as ListHistoryRequestJson;
}

/** The first filter is a step for Back. The later ones refine that step. */
function setFilter(name: string, value: string): void {
  const { query } = route.peek();
  if (Object.keys(query).length) replaceQuery({ ...query, [name]: value });
  else if (value) navigate("/history", { [name]: value });
}

export function HistoryFilters() {
  const { query } = route.value;
  const names = useLive("names in history", [], () =>
    call("ApprovalService/ListHistory", { withNames: true, pageSize: 1 }),
  );
  const named = (list: string[] = []) => Object.fromEntries(list.map((name) => [name, name]));
  const inUse = ["status", "kind", "agent", "reviewer", "from", "to"].filter((name) => query[name]).length;
  const [open, setOpen] = useState(inUse > 0);
  return (
    <search class="history-search">
      <div class="search-line">
        <SearchField text={query.q ?? ""} />
        <button type="button" class="button phone-only" aria-expanded={open} onClick={() => setOpen(!open)}>
          {t("Filters")}
          {inUse > 0 && <span class="count">{inUse}</span>}
        </button>
      </div>
      <div
        class={open ? "filters" : "filters wide-only"}
        onFocusIn={({ target }) => (target as Element).matches("select") && names.reload()}
      >
        <Picker name="status" label={t("Outcome")} any={t("Any outcome")} options={STATUSES} />
        <Picker name="kind" label={t("Kind")} any={t("Any kind")} options={KINDS} />
        <Picker name="agent" label={t("Agent")} any={t("Any agent")} options={named(names.data?.requesters)} open />
        <Picker
          name="reviewer"
          label={t("Reviewer")}
          any={t("Any reviewer")}
          options={named(names.data?.reviewers)}
          open
        />
        <Day name="from" label={t("First day")} max={query.to} />
        <Day name="to" label={t("Last day")} min={query.from} />
      </div>
      {Object.entries(LINKED).map(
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
    </search>
  );
}

function SearchField({ text }: { text: string }) {
  const field = useRef<HTMLInputElement>(null);
  const timer = useRef(0);
  const sent = useRef(text);
  const send = () => {
    clearTimeout(timer.current);
    sent.current = field.current?.value ?? "";
    setFilter("q", sent.current);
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
      name="q"
      aria-label={t("Search")}
      placeholder={t("Command or note")}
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
function Picker(props: { name: string; label: string; any: string; options: Record<string, string>; open?: boolean }) {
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

function Day({ name, label, ...bounds }: { name: string; label: string; min?: string; max?: string }) {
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
