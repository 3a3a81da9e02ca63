import { useLayoutEffect, useRef } from "preact/hooks";
import type { ApprovalJson } from "../gen/approvald/v1/approval_pb";
import { t, tx } from "../i18n";
import { approvalPath } from "../router";
import { type Entry, NOTE_MASKED } from "../state/approvals";
import { Badge, exactTime, Link, Mark } from "../ui/parts";
import { marked } from "./Code";
import { Overtaken } from "./Overtaken";
import { GrantOrigins } from "./Related";
import { answerLines, describeEnding, describeOutcome, headline, originOf, requesterOf, whoAnswered } from "./words";

function stateOf({ approval: { status, outcome }, settled }: Entry): string {
  if (settled === "elsewhere" && outcome?.reason === "REASON_USER") return "resolved-elsewhere";
  return status?.replace("STATUS_", "").toLowerCase() ?? "";
}

function captionOfNote({ status, outcome, presentation }: ApprovalJson): string {
  if (outcome?.reason === "REASON_RUN_ABORTED") return t("Why it was withdrawn");
  if (outcome?.reason === "REASON_RULE") return t("The rule’s reason");
  if (status === "STATUS_ALLOWED" && presentation?.ignoresAllowNote) return t("Note (it did not reach the agent)");
  return t("Note to the requester");
}

/** What the ledger recorded: who answered, where and when. */
export function Outcome({ entry }: { entry: Entry }) {
  const { outcome } = entry.approval;
  const { title, tone, icon, why } = describeOutcome(entry.approval);
  const state = stateOf(entry);
  const who = whoAnswered(entry.approval);
  const heading = useRef<HTMLHeadingElement>(null);
  // The buttons that had the focus are gone, and they may have been far down the page.
  useLayoutEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <section class="outcome" data-state={state}>
      <Mark icon={icon} tone={tone} />
      {state === "resolved-elsewhere" && <Badge tone="accent">{t("Resolved elsewhere")}</Badge>}
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {who && <p class="who">{marked(who)}</p>}
      <GrantOrigins approval={entry.approval} />
      {why && <p>{why}</p>}
      <time dateTime={outcome?.resolveTime}>{exactTime(outcome?.resolveTime)}</time>
      {entry.overtaken && <Overtaken entry={entry} alone />}
      {entry.settled === "unclear" && <p>{t("The reply to your answer was lost. This is what was recorded.")}</p>}
      {outcome?.answer && (
        <figure class="quote">
          <figcaption>{t("The answer")}</figcaption>
          <blockquote class="lines" dir="auto">
            {marked(answerLines(outcome.answer).join("\n"))}
          </blockquote>
        </figure>
      )}
      {outcome?.note && (
        <figure class="quote">
          <figcaption>{captionOfNote(entry.approval)}</figcaption>
          <blockquote class="lines" dir="auto">
            {outcome.note}
          </blockquote>
          {entry.noteMasked && <p role="status">{NOTE_MASKED}</p>}
        </figure>
      )}
    </section>
  );
}

export function OutcomeRow({ approval }: { approval: ApprovalJson }) {
  const { tone, icon } = describeOutcome(approval);
  const { outcome } = approval;
  const origin = originOf(approval.presentation?.context);
  return (
    <li data-id={approval.id}>
      <Link to={approvalPath(approval.id)} class="row">
        <Mark icon={icon} tone={tone} />
        <span class="row-text">
          <span class={approval.kind === "KIND_EXEC" ? "row-title clamp literal" : "row-title clamp"}>
            {marked(headline(approval))}
          </span>
          <span class="row-detail">
            {marked(describeEnding(approval))} · <bdi class="whole">{marked(requesterOf(approval))}</bdi>
          </span>
          <time class="row-detail" dateTime={outcome?.resolveTime}>
            {exactTime(outcome?.resolveTime)}
          </time>
          {origin && <span class="row-detail clip">{tx("Says it is {origin}", { origin: marked(origin) })}</span>}
          {outcome?.answer && <q class="row-detail clip">{marked(answerLines(outcome.answer).join(", "))}</q>}
          {outcome?.note && <q class="row-detail clip">{outcome.note}</q>}
        </span>
      </Link>
    </li>
  );
}
