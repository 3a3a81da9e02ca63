import { useEffect } from "preact/hooks";
import { Card } from "../approval/Card";
import { Outcome } from "../approval/Outcome";
import { Related } from "../approval/Related";
import { t } from "../i18n";
import { approvalPath } from "../router";
import { entries, isOpen, live, stopViewing, view, waiting } from "../state/approvals";
import { useLive } from "../state/live";
import { me, reviews } from "../state/me";
import { useQuery } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Empty, Link, Loading } from "../ui/parts";
import { Unreachable } from "./Gates";

export function Approve({ id }: { id: string }) {
  const entry = entries.value.get(id);
  // An entry that vanishes is read again, to learn whether it was settled or is now out of this device's sight.
  const found = useQuery(() => view(id), `${id} ${!!entry}`);
  // An auditor has no subscription that would bring the outcome.
  useLive(`record ${id}`, ["approval"], async () => reviews(me.peek()) || view(id));
  useEffect(() => () => stopViewing(id), [id]);

  if (!entry) {
    if (found.data === false) return <NotFound />;
    return found.error ? (
      <Unreachable cause={live.value ? found.error : undefined} onRetry={found.reload} />
    ) : (
      <Loading />
    );
  }
  // No event says that a settled approval has been replaced, but its successor's arrival does.
  const successorId =
    entry.approval.successor?.id ??
    [...entries.value.values()].find((other) => other.approval.predecessorId === id)?.id;
  const next = successorId ? undefined : waiting.value.find((other) => other.id !== id);
  return (
    <div class="approve">
      {!isOpen(entry) && <Outcome entry={entry} />}
      {successorId && (
        <Link to={approvalPath(successorId)} class="button primary next">
          {t("Open the request that replaced it")}
          <Icon name="forward" />
        </Link>
      )}
      {!isOpen(entry) && next && (
        <Link to={approvalPath(next.id)} class="button primary next">
          {t("Next request ({n} waiting)", { n: waiting.value.length })}
          <Icon name="forward" />
        </Link>
      )}
      <Card key={id} entry={entry} alone />
      {!isOpen(entry) && <Related approval={entry.approval} />}
    </div>
  );
}

function NotFound() {
  return (
    <Empty top icon="search" title={t("No such request for you")} state="not-found">
      <p>{t("The link may be incomplete or over 30 days old, or the request may be for another reviewer.")}</p>
      <Link to="/" class="button">
        {reviews(me.value) ? t("Go to the inbox") : t("Go to history")}
      </Link>
    </Empty>
  );
}
