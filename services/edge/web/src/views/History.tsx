import { OutcomeRow } from "../approval/Outcome";
import { call } from "../gateway/api";
import type { KindJson, StatusJson } from "../gen/approvald/v1/approval_pb";
import { navigate, route } from "../router";
import { now } from "../state/clock";
import { usePages } from "../ui/hooks";
import { Busy, Empty, Link, Loading, PageHeader, Problem } from "../ui/parts";

const FILTERS = {
  status: { "": "Any outcome", allowed: "Allowed", denied: "Denied", expired: "Expired", cancelled: "Cancelled" },
  kind: {
    "": "Any kind",
    exec: "Commands",
    plugin: "Tools and plugins",
    system_agent: "System changes",
    question: "Questions",
  },
  hours: { "": "Any time", 1: "Last hour", 24: "Last 24 hours", 168: "Last 7 days" },
};
const FILTER_NAMES = { status: "Outcome", kind: "Kind", hours: "Period" };
type Filter = keyof typeof FILTERS;

export function History() {
  const { query } = route.value;
  const chosen = (filter: Filter) => (Object.hasOwn(FILTERS[filter], query[filter] ?? "") ? (query[filter] ?? "") : "");
  const [status, kind, hours] = [chosen("status"), chosen("kind"), chosen("hours")];
  const list = usePages(async (pageToken) => {
    const reply = await call("ApprovalService/ListHistory", {
      status: status ? (`STATUS_${status.toUpperCase()}` as StatusJson) : undefined,
      kind: kind ? (`KIND_${kind.toUpperCase()}` as KindJson) : undefined,
      since: hours ? new Date(now.peek() - Number(hours) * 3_600_000).toISOString() : undefined,
      agentId: query.agent,
      pageToken,
    });
    return { items: reply.approvals ?? [], next: reply.nextPageToken };
  }, JSON.stringify(query));
  const filtered = status || kind || hours || query.agent;
  const setFilter = (name: string, value: string) => navigate("/history", { ...query, [name]: value.trim() });

  return (
    <>
      <PageHeader title="History" lead="Settled requests of the last 30 days." />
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
          aria-label="Agent"
          placeholder="Any agent"
          autocapitalize="off"
          defaultValue={query.agent}
          onChange={(event) => setFilter("agent", event.currentTarget.value)}
        />
      </search>
      {!list.items && !list.error && <Loading />}
      {list.items?.length === 0 && (
        <Empty icon={filtered ? "search" : "clock"} title={filtered ? "Nothing matches" : "No history yet"}>
          {filtered ? (
            <Link to="/history" class="button">
              Clear the filters
            </Link>
          ) : (
            <p>Requests appear here once they are settled.</p>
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
      <Problem>{list.error}</Problem>
      {list.loadMore && (
        <Busy busy={list.busy} onClick={list.loadMore}>
          Show older
        </Busy>
      )}
    </>
  );
}
