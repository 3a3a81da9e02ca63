import { useComputed } from "@preact/signals";
import { Code, literal, marked, textLines } from "../approval/Code";
import { summaryOf } from "../approval/grantWords";
import { Person } from "../approval/Related";
import type { GrantJson } from "../gen/approvald/v1/grant_pb";
import { lookUp, t, tx } from "../i18n";
import { approvalPath } from "../router";
import { msUntil } from "../state/clock";
import { me, reviews } from "../state/me";
import { Badge, Link, Mark, RelativeTime } from "../ui/parts";
import { RowButton } from "../ui/RowButton";

export function GrantRow({ grant, onRevoke }: { grant: GrantJson; onRevoke(): void }) {
  const { id, subject = "", revokedBy = "", useCount, expireTime, revokeTime, terms } = grant;
  // Running out is no change in the ledger, so nothing announces it.
  const ranOut = useComputed(() => msUntil(expireTime) <= 0).value;
  const live = grant.live && !ranOut;
  const lastUse = <RelativeTime of={grant.lastUseTime} />;
  return (
    <li class="row wrap" data-id={id}>
      <Mark icon={grant.kind === "KIND_EXEC" ? "terminal" : "tool"} tone={live ? "good" : "plain"} />
      <div class="row-text">
        <span class="row-title literal">{marked((terms?.suggested && lookUp(subject)) || subject)}</span>
        {grant.arguments && <Code label={t("Arguments")} lines={textLines(grant.arguments)} />}
        {(terms?.suggested || terms?.wholeProject) && grant.cwd && (
          <span class="row-detail">
            <Badge tone="accent">{terms.sessionOnly ? t("Project, one session") : t("Project")}</Badge>{" "}
            {tx("{directory} and below", { directory: literal(grant.cwd) })}
          </span>
        )}
        <span class="row-detail">{marked(summaryOf(grant))}</span>
        <span class="row-detail dotted">
          {grant.sessionTag && (
            <span>
              {t("Session")} {literal(grant.sessionTag)}
            </span>
          )}
          <span>
            {tx("By {name} {time}", {
              name: <Person name={grant.createdBy} />,
              time: <RelativeTime of={grant.createTime} />,
            })}
          </span>
          <span>
            {!useCount && t("Not used yet")}
            {useCount === 1 && tx("Used 1 time, last {time}", { time: lastUse })}
            {!!useCount && useCount > 1 && tx("Used {n} times, last {time}", { n: useCount, time: lastUse })}
          </span>
          {live && expireTime && <span>{tx("Ends {time}", { time: <RelativeTime of={expireTime} /> })}</span>}
          {revokeTime && (
            <span>
              {tx("Revoked by {name} {time}", {
                name: <bdi>{marked(lookUp(revokedBy) ?? revokedBy)}</bdi>,
                time: <RelativeTime of={revokeTime} />,
              })}
            </span>
          )}
        </span>
        <span class="row-links">
          {grant.approvalId && <Link to={approvalPath(grant.approvalId)}>{t("Its request")}</Link>}
          {!!useCount && (
            <Link to="/history" query={{ grant: id }}>
              {t("Its uses")}
            </Link>
          )}
          {grant.jobId && me.value.admin && (
            <Link to="/jobs" query={{ id: grant.jobId }}>
              {t("Its job")}
            </Link>
          )}
        </span>
      </div>
      <div class="row-actions">
        {!live && <Badge>{revokeTime ? t("Revoked") : t("Ended")}</Badge>}
        {live && reviews(me.value) && (
          <RowButton class="deny" onClick={onRevoke}>
            {t("Revoke")}
          </RowButton>
        )}
      </div>
    </li>
  );
}
