import { useComputed } from "@preact/signals";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { AnswerJson, ApprovalJson } from "../gen/approvald/v1/approval_pb";
import { t } from "../i18n";
import { approvalPath } from "../router";
import { type Entry, isOpen } from "../state/approvals";
import { msUntil } from "../state/clock";
import { useDraft } from "../state/drafts";
import { me, reviews } from "../state/me";
import { Icon } from "../ui/Icon";
import { Link, Mark, RelativeTime } from "../ui/parts";
import { useSteady } from "../ui/steady";
import { Actions } from "./Actions";
import { useAttachments } from "./Attachments";
import { marked } from "./Code";
import { Overtaken } from "./Overtaken";
import { AnswerFields } from "./Question";
import { extentOf, Request } from "./Request";
import { useScrolledPast } from "./scrolledPast";
import { Votes } from "./Votes";
import { describeKind, needsAnswer, requesterOf } from "./words";

const INBOX_LINES = 14;
const INBOX_CHARACTERS = 900;

/** One approval. Alone on a page it is shown whole, but for a long attachment; in the inbox a long one starts folded. */
export function Card({ entry, alone }: { entry: Entry; alone?: boolean }) {
  const { id, approval, attempt } = entry;
  const element = useRef<HTMLElement>(null);
  const guard = useSteady(element);
  const titleId = useId();
  const [unfolded, setUnfolded] = useState(false);
  const attached = useAttachments(approval);
  const [{ answer = {} }, setDraft] = useDraft(id);
  const setAnswer = (answer: AnswerJson) => setDraft({ answer });
  const question = approval.presentation?.question;
  const overdue = useComputed(() => msUntil(approval.expireTime) <= 0).value;

  // When a card that was scrolled through leaves, the next one is to be read from its start.
  useLayoutEffect(() => {
    const card = element.current;
    return () => {
      const box = card?.getBoundingClientRect();
      if (!alone && box && box.top < 0 && box.bottom > 0) card?.scrollIntoView();
    };
  }, [alone]);

  const scrolledPast = useScrolledPast(element, !alone);

  const open = isOpen(entry);
  const { lines, characters } = extentOf(approval.presentation);
  const long = !alone && (lines > INBOX_LINES || characters > INBOX_CHARACTERS);
  const folded = long && !unfolded;
  const unfold = {
    label: lines > INBOX_LINES && !attached.folded ? t("Read {n} lines", { n: lines }) : t("Read all of it"),
    run: () => {
      // Allow takes this button's place, even if the card does not grow.
      guard.disarm();
      // The button that has the focus is about to go, and the card is to stay picked.
      element.current?.focus({ preventScroll: true });
      setUnfolded(true);
      if (attached.folded && !attached.busy) attached.unfold();
    },
  };
  const { wish, past, icon } = describeKind(approval);
  const Heading = alone && open ? "h1" : "h2";
  const title = (
    <>
      <bdi>{marked(requesterOf(approval))}</bdi> <span>{open ? wish : past}</span>
    </>
  );
  return (
    <article
      ref={element}
      class={`card panel${folded ? " folded" : ""}${alone || (long && unfolded) ? " docked" : ""}`}
      data-id={id}
      data-scrolled-past={scrolledPast || undefined}
      data-state={open ? (attempt ? "resolving" : "pending") : undefined}
      aria-labelledby={titleId}
      tabIndex={-1}
    >
      <header class="card-header">
        <Mark icon={icon} />
        <Heading id={titleId}>{alone ? title : <Link to={approvalPath(id)}>{title}</Link>}</Heading>
        {open ? <Countdown approval={approval} /> : <RelativeTime of={approval.createTime} />}
      </header>
      <Request approval={approval} attached={attached} full={alone}>
        <Votes approval={approval} />
        {question && (
          <AnswerFields
            question={question}
            answer={open ? answer : (approval.outcome?.answer ?? {})}
            onChange={open ? setAnswer : undefined}
          />
        )}
      </Request>
      {!alone && entry.overtaken && <Overtaken entry={entry} />}
      {open && reviews(me.value) && (
        <Actions
          entry={entry}
          guard={guard}
          overdue={overdue}
          unfold={folded || attached.folded ? unfold : undefined}
          answer={needsAnswer(approval.presentation) ? answer : undefined}
        />
      )}
    </article>
  );
}

function formatRemaining(seconds: number): string {
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours >= 24) return t("{days}d {hours}h", { days: Math.floor(hours / 24), hours: hours % 24 });
  if (hours >= 1) return t("{hours}h {minutes}m", { hours, minutes: minutes % 60 });
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}

function Countdown({ approval }: { approval: ApprovalJson }) {
  const seconds = Math.max(0, Math.floor(msUntil(approval.expireTime) / 1000));
  return (
    <span
      class={`countdown badge ${seconds < 60 ? "warn" : "plain"}`}
      role="timer"
      title={t("Refused when the time is up")}
    >
      <Icon name="clock" />
      {formatRemaining(seconds)}
      <span class="visually-hidden"> {t("left")}</span>
    </span>
  );
}
