import { OutcomeRow } from "../approval/Outcome";
import { call } from "../gateway/api";
import type { KindJson, StatusJson } from "../gen/approvald/v1/approval_pb";
import { t } from "../i18n";
import { navigate, route } from "../router";
import { now } from "../state/clock";
import { useLiveList } from "../state/lists";
import { ListEnd } from "../ui/ListEnd";
import { Empty, Link, Loading, PageHeader } from "../ui/parts";

const FILTERS = {
  status: {
    "": t("Any outcome"),
    allowed: t("Allowed"),
    denied: t("Denied"),
    expired: t("Expired"),
    cancelled: t("Cancelled"),
  },
  kind: {
    "": t("Any kind"),
    exec: t("Commands"),
    plugin: t("Tools and plugins"),
    system_agent: t("System changes"),
    question: t("Questions"),
  },
  hours: { "": t("Any time"), 1: t("Last hour"), 24: t("Last 24 hours"), 168: t("Last 7 days") },
};
const FILTER_NAMES = { status: t("Outcome"), kind: t("Kind"), hours: t("Period") };
type Filter = keyof typeof FILTERS;

export function History() {
  const { query } = route.value;
  const chosen = (filter: Filter) => (Object.hasOwn(FILTERS[filter], query[filter] ?? "") ? (query[filter] ?? "") : "");
  const [status, kind, hours] = [chosen("status"), chosen("kind"), chosen("hours")];
  const list = useLiveList(`history ${JSON.stringify(query)}`, ["approval"], async (pageToken) => {
    const reply = await call("ApprovalService/ListHistory", {
      status: status ? (`STATUS_${status.toUpperCase()}` as StatusJson) : undefined,
      kind: kind ? (`KIND_${kind.toUpperCase()}` as KindJson) : undefined,
      since: hours ? new Date(now.peek() - Number(hours) * 3_600_000).toISOString() : undefined,
      agentId: query.agent,
      pageToken,
    });
    return { items: reply.approvals ?? [], next: reply.nextPageToken };
  });
  const filtered = status || kind || hours || query.agent;
  const setFilter = (name: string, value: string) => navigate("/history", { ...query, [name]: value.trim() });

  return (
    <>
      <PageHeader title={t("History")} lead={t("Settled requests of the last 30 days.")} />
      <search class="filters">
        {(Object.keys(FILTERS) as Filter[]).map((filter) => (
          <select
            key={filter}
            aria-label={FILTER_NAMES[filter]}
            value={chosen(filter)}
            onChange={(event) => setFilter(filter, event.currentTarget.value)}
          >
            {Object.entries(FILTERS[filter])
              .sort(([a], [b]) => Number(!!a) - Number(!!b))
              .map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
          </select>
        ))}
        <input
          key={query.agent}
          type="search"
          aria-label={t("Agent")}
          placeholder={t("Any agent")}
          autocapitalize="off"
          defaultValue={query.agent}
          onChange={(event) => setFilter("agent", event.currentTarget.value)}
        />
      </search>
      {!list.items && !list.error && <Loading />}
      {list.items?.length === 0 && (
        <Empty icon={filtered ? "search" : "clock"} title={filtered ? t("Nothing matches") : t("No history yet")}>
          {filtered ? (
            <Link to="/history" class="button">
              {t("Clear the filters")}
            </Link>
          ) : (
            <p>{t("Requests appear here once they are settled.")}</p>
          )}
        </Empty>
      )}
      {!!list.items?.length && (
        <ul class="rows panel">
          {list.items.map((approval) => (
            <OutcomeRow key={approval.id} approval={approval} />
          ))}
        </ul>
      )}
      <ListEnd list={list} />
    </>
  );
}
