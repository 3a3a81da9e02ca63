import { useEffect, useState } from "preact/hooks";
import { NoticeRow } from "../approval/NoticeRow";
import { OutcomeRow } from "../approval/Outcome";
import { follow } from "../gateway/api";
import { t, tx } from "../i18n";
import { route } from "../router";
import { cards, isOpen, recent, refusal, replays, truncated } from "../state/approvals";
import { notices } from "../state/notices";
import { enablePush, pushState } from "../state/push";
import { useTask } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Busy, Copyable, Empty, Group, Link, Loading, PageHeader, Problem } from "../ui/parts";
import { InboxRuns } from "./InboxRuns";

/** The ids that a session and its descendants have asked under. */
function useSessionIds(sessionKey?: string): ReadonlySet<string | undefined> | undefined {
  const [ids, setIds] = useState(new Set<string | undefined>());
  useEffect(() => {
    if (!sessionKey) return;
    setIds(new Set());
    return follow("ApprovalService/SubscribeApprovals", { sessionKey }, ({ replay, event }) => {
      const events = replay?.pending ?? [event];
      setIds((old) => new Set([...old, ...events.map((each) => each?.approval?.id)]));
    });
  }, [sessionKey]);
  return sessionKey ? ids : undefined;
}

export function Inbox() {
  const { session } = route.value.query;
  const sessionIds = useSessionIds(session);
  const shown = cards.value.filter((entry) => !sessionIds || sessionIds.has(entry.id));
  const count = shown.filter(isOpen).length;
  return (
    <>
      <PageHeader title={t("Inbox")}>
        {count > 0 && <span class="muted">{t("{n} waiting", { n: truncated.value ? `${count}+` : count })}</span>}
      </PageHeader>
      {session && (
        <p class="notice accent">
          <Icon name="info" />
          <span>
            {tx("Only the session {session} and those it started.", { session: <code>{session}</code> })}{" "}
            <Link to="/" class="whole">
              {t("Show all")}
            </Link>
          </span>
        </p>
      )}
      <Problem>{refusal.value}</Problem>
      {!replays.value && !refusal.value && <Loading />}
      {replays.value > 0 && shown.length === 0 && <AllClear />}
      <InboxRuns key={session} entries={shown} />
      <Group title={t("Notices")} rows={notices.value.map((notice) => <NoticeRow key={notice.id} notice={notice} />)} />
      <Group
        title={t("Just settled")}
        rows={recent.value.map((entry) => <OutcomeRow key={entry.id} approval={entry.approval} />)}
      />
    </>
  );
}

function AllClear() {
  const task = useTask();
  return (
    <Empty icon="inbox" tone="accent" title={t("Nothing is waiting for you")} state="empty">
      {recent.value.length === 0 && (
        <>
          <p>{t("Requests appear here the moment they are made. To try one, run:")}</p>
          <Copyable text="approvalctl run -- echo hello" />
        </>
      )}
      {(pushState.value === "off" || pushState.value === "lapsed") && (
        <Busy busy={task.busy} onClick={() => task.run(enablePush)}>
          <Icon name="bell" />
          {t("Turn on notifications")}
        </Busy>
      )}
      <Problem>{task.error}</Problem>
    </Empty>
  );
}
