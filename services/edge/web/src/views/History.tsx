import { OutcomeRow } from "../approval/Outcome";
import { call } from "../gateway/api";
import { t } from "../i18n";
import { route } from "../router";
import { useLiveList } from "../state/lists";
import { ListEnd } from "../ui/ListEnd";
import { Empty, Link, Loading, PageHeader } from "../ui/parts";
import { HistoryFilters, requestOf } from "./HistoryFilters";

export function History() {
  const request = requestOf(route.value.query);
  const key = JSON.stringify(request);
  const list = useLiveList(`history ${key}`, ["approval"], async (pageToken) => {
    const reply = await call("ApprovalService/ListHistory", { ...request, pageToken });
    return { items: reply.approvals ?? [], next: reply.nextPageToken };
  });
  const filtered = key !== "{}";
  return (
    <>
      <PageHeader title={t("History")} lead={t("Settled requests of the last 30 days.")} />
      <HistoryFilters />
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
