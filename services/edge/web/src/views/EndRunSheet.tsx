// Refuses the requests that were waiting when the sheet opened. It goes by their ids, so none that came later can end.

import { useEffect, useRef, useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { headline } from "../approval/words";
import { call, connection } from "../gateway/api";
import { noConnection } from "../gateway/socket";
import { t, tn, tx } from "../i18n";
import { announce } from "../state/announce";
import { type Entry, isPending, entries as known, resolve, truncated, waiting } from "../state/approvals";
import { me } from "../state/me";
import { runOf, type Section } from "../state/runs";
import { Segmented } from "../ui/parts";
import { FormSheet } from "../ui/Sheet";

const AT_A_TIME = 4;
const NOTE_LIMIT = 2000;

type Way = "deny" | "cancel";

function stillWaits(id: string): boolean {
  const entry = known.value.get(id);
  return !!entry && isPending(entry.approval);
}

async function endOne(id: string, way: Way, note?: string): Promise<void> {
  if (way === "cancel") {
    await call("ApprovalService/CancelApproval", { id, note });
    return;
  }
  await resolve(id, { decision: "DECISION_DENY", note });
  if (stillWaits(id)) throw new Error(known.peek().get(id)?.failure ?? t("Your answer was not recorded."));
}

/** Stops at the first failure or lost connection, and when `wanted` turns false. */
async function endAll(ids: string[], way: Way, note: string | undefined, wanted: () => boolean): Promise<void> {
  const socket = connection.peek();
  for (let from = 0; from < ids.length && wanted(); from += AT_A_TIME) {
    if (!socket || socket.closed) throw noConnection();
    const some = ids.slice(from, from + AT_A_TIME).filter(stillWaits);
    await Promise.all(some.map((id) => endOne(id, way, note)));
  }
}

export function EndRunSheet({ section, entries, onClose }: { section: Section; entries: Entry[]; onClose(): void }) {
  const [way, setWay] = useState<Way>("deny");
  const open = useRef(true);
  useEffect(
    () => () => {
      open.current = false;
    },
    [],
  );
  const ids = new Set(entries.map(({ id }) => id));
  const left = [...ids].filter(stillWaits);
  const later = waiting.value.filter(({ id, approval }) => !ids.has(id) && runOf(approval) === section.run).length;
  const submit = async ({ note }: Record<string, string>) => {
    await endAll(left, way, note?.trim() || undefined, () => open.current);
    if (open.current) announce(t("None of those requests is waiting any more."), "plain");
  };
  const n = left.length;
  const action =
    way === "deny"
      ? tn(n, "Deny 1 request", "Deny {n} requests")
      : tn(n, "Withdraw 1 request", "Withdraw {n} requests");
  const { requester, session } = section.heading;
  const name = <strong>{marked(requester)}</strong>;
  return (
    <FormSheet title={t("End these requests")} action={action} danger onSubmit={submit} onClose={onClose}>
      <p>
        {session
          ? tx("From {name}, in the session {session}.", { name, session: <code>{session}</code> })
          : tx("From {name}, in no session.", { name })}{" "}
        {t("Only those below end. The agent can still ask again.")}
      </p>
      {me.value.admin && (
        <Segmented<Way>
          label={t("How they end")}
          value={way}
          options={[
            ["deny", t("As denied")],
            ["cancel", t("As cancelled")],
          ]}
          onChange={setWay}
        />
      )}
      <label class="field">
        {t("Note for the requester")}
        <textarea name="note" rows={2} maxLength={NOTE_LIMIT} placeholder={t("Say why, or what to do instead")} />
      </label>
      <ol class="run-list">
        {entries.map(({ id, approval }) => (
          <li key={id}>
            <span class="literal">{marked(headline(approval))}</span>
            {!stillWaits(id) && <span class="muted"> {t("No longer waiting")}</span>}
          </li>
        ))}
      </ol>
      {later > 0 && (
        <p class="hint" role="status">
          {tn(later, "1 more has arrived since, and keeps waiting.", "{n} more have arrived since, and keep waiting.")}
        </p>
      )}
      {truncated.value && <p class="hint">{t("The inbox is too full to show everything, so there may be more.")}</p>}
    </FormSheet>
  );
}
