// What History is narrowed by. The address holds all of it, so a link, Back and a reload show the same.

import { useState } from "preact/hooks";
import { call } from "../gateway/api";
import type { KindJson, StatusJson } from "../gen/approvald/v1/approval_pb";
import type { ListHistoryRequestJson } from "../gen/approvald/v1/approval_service_pb";
import { t } from "../i18n";
import { type Query, route } from "../router";
import { useLive } from "../state/live";
import { Chips, Day, FiltersButton, Picker, SearchField, startOf } from "../ui/filters";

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
        <SearchField name="q" label={t("Search")} hint={t("Command or note")} />
        <FiltersButton count={inUse} open={open} onChange={setOpen} />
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
      <Chips labels={LINKED} />
    </search>
  );
}
