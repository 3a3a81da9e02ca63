import { useState } from "preact/hooks";
import { call } from "../gateway/api";
import { t } from "../i18n";
import { route } from "../router";
import { useLiveList } from "../state/lists";
import { Chips, Day, FiltersButton, Picker, SearchField, startOf } from "../ui/filters";
import { ListEnd } from "../ui/ListEnd";
import { Empty, Link, Loading, PageHeader } from "../ui/parts";
import { ExportSheet } from "./JournalExport";
import { JournalRow } from "./JournalRow";

/** By the part of a type before its dot. */
const TOPICS = {
  approval: t("Requests"),
  grant: t("Grants"),
  reviewer: t("People"),
  device: t("Devices"),
  token: t("Tokens"),
  invite: t("Invitations"),
  passkey: t("Passkeys"),
  "setup-code": t("Setup codes"),
  node: t("Nodes"),
  host: t("Host policy"),
  job: t("Jobs"),
  message: t("Messages to agents"),
  notice: t("Notices"),
  session: t("Sessions"),
  push: t("Push subscriptions"),
  webhook: t("Webhooks"),
  service: t("The service"),
  journal: t("Journal"),
};

export function Journal() {
  const { query } = route.value;
  const request = {
    type: query.type,
    subject: query.subject,
    actor: query.actor?.trim() || undefined,
    since: startOf(query.from),
    until: startOf(query.to, 1),
  };
  const key = JSON.stringify(request);
  const loadPage = async (pageToken?: string) => {
    const { entries = [], nextPageToken } = await call("AuditService/ListJournal", { ...request, pageToken });
    return { items: entries.map((entry) => ({ ...entry, id: entry.seq })), next: nextPageToken };
  };
  const list = useLiveList(`journal ${key}`, ["*"], loadPage, { costly: true });
  const [exporting, setExporting] = useState(false);
  const inUse = ["type", "from", "to"].filter((name) => query[name]).length;
  const [open, setOpen] = useState(inUse > 0);
  return (
    <>
      <PageHeader title={t("Journal")} lead={t("Every change, newest first.")}>
        <button type="button" class="button small" onClick={() => setExporting(true)}>
          {t("Export…")}
        </button>
      </PageHeader>
      <search class="history-search">
        <div class="search-line">
          <SearchField name="actor" label={t("Who did it")} hint={t("Who, by exact name")} />
          <FiltersButton count={inUse} open={open} onChange={setOpen} />
        </div>
        <div class={open ? "filters journal-filters" : "filters journal-filters wide-only"}>
          <Picker name="type" label={t("Kind")} any={t("Any kind")} options={TOPICS} open />
          <Day name="from" label={t("First day")} max={query.to} />
          <Day name="to" label={t("Last day")} min={query.from} />
        </div>
        <Chips labels={{ subject: t("Subject") }} />
      </search>
      {!list.items && !list.error && <Loading />}
      {list.items?.length === 0 && (
        <Empty icon="search" title={t("Nothing matches")}>
          <Link to="/journal" class="button">
            {t("Clear the filters")}
          </Link>
        </Empty>
      )}
      {!!list.items?.length && (
        <ul class="rows panel">
          {list.items.map((entry) => (
            <JournalRow key={entry.id} entry={entry} />
          ))}
        </ul>
      )}
      <ListEnd list={list} />
      {exporting && <ExportSheet from={query.from} onClose={() => setExporting(false)} />}
    </>
  );
}
