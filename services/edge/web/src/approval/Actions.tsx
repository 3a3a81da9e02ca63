import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { AnswerJson, ApprovalJson, DecisionJson } from "../gen/approvald/v1/approval_pb";
import type { GrantTermsJson } from "../gen/approvald/v1/grant_pb";
import { t } from "../i18n";
import { type Entry, live, resolve } from "../state/approvals";
import { useDraft } from "../state/drafts";
import { me } from "../state/me";
import { Icon, Spinner } from "../ui/Icon";
import { Busy, Problem } from "../ui/parts";
import type { useSteady } from "../ui/steady";
import { CONFIRM_KEYS, isConfirm } from "../ui/typing";
import { GrantSheet } from "./GrantSheet";
import { hasVoted, takesVotes, whyNoVote } from "./quorum";

const NOTE_LIMIT = 2000;

interface Props {
  entry: Entry;
  guard: ReturnType<typeof useSteady>;
  overdue: boolean;
  /** Set while part of the request is out of sight. It then takes the place of both ways to allow. */
  unfold?: { label: string; run(): void };
  /** Set for a question that needs one: what has been picked and typed so far. */
  answer?: AnswerJson;
}

export function Actions({ entry, guard, overdue, unfold, answer }: Props) {
  const { id, approval, attempt, failure } = entry;
  const [{ note }, setDraft] = useDraft(id);
  const setNote = (note?: string) => setDraft({ note });
  const [choosingGrant, setChoosingGrant] = useState(false);
  const noteField = useRef<HTMLTextAreaElement>(null);
  const noting = note !== undefined;
  // A draft that comes back with its card must not take the focus.
  const wasNoting = useRef(noting);
  useLayoutEffect(() => {
    if (noting && !wasNoting.current) noteField.current?.focus();
    wasNoting.current = noting;
  }, [noting]);

  const frozen = !!attempt || overdue || !live.value;
  const off = frozen || !guard.steady;
  const offers = (decision: DecisionJson) => !unfold && approval.presentation?.decisions?.includes(decision);
  const send = (decision: DecisionJson, grant?: GrantTermsJson) =>
    resolve(id, { decision, note: note?.trim() || undefined, grant });
  const [hinted, setHinted] = useState(false);
  const given = { ...answer, text: answer?.text?.trim() || undefined };
  const unanswered = !given.text && !given.choiceIndexes?.length;
  const sendAnswer = () => {
    setHinted(unanswered);
    if (!unanswered)
      void resolve(id, { decision: "DECISION_ALLOW_ONCE", note: note?.trim() || undefined, answer: given });
  };
  const guarded = (action: () => void) => () => {
    if (!frozen && guard.holds()) action();
  };
  const noVote = whyNoVote(approval, me.value.reviewer);
  const voted = !answer && hasVoted(approval, me.value.reviewer);
  // Allow stays in its place when it is of no use, so that a second click cannot land on Deny.
  const button = (decision: DecisionJson, style: string, label: string, action: () => void) => {
    const useless = decision !== "DECISION_DENY" && (voted || !!noVote);
    return (
      <Busy class={style} busy={attempt?.decision === decision} off={off || useless} onClick={guarded(action)}>
        {label}
      </Busy>
    );
  };
  const allowLabel = voted ? t("You have voted") : labelOfAllow(approval, !!answer);
  const onNoteKey = (event: KeyboardEvent) => {
    if (event.key === "Escape") noteField.current?.closest("article")?.focus();
    if (!isConfirm(event) || event.isComposing) return;
    event.preventDefault();
    if (!frozen && !event.repeat) void send("DECISION_DENY");
  };

  return (
    <footer class={frozen ? "actions frozen" : "actions"}>
      <Problem>{failure}</Problem>
      <Problem>{hinted && unanswered && t("Nothing was sent. Give your answer above first.")}</Problem>
      {attempt?.checking && (
        <p class="notice warn">
          <Spinner />
          <span>{t("No clear reply came. Checking what was recorded…")}</span>
        </p>
      )}
      {noting && (
        <label class="note-field">
          <span class="visually-hidden">{t("Note for the requester")}</span>
          <textarea
            ref={noteField}
            rows={2}
            maxLength={NOTE_LIMIT}
            placeholder={t("Say why, or what to do instead")}
            value={note}
            readOnly={!!attempt}
            onInput={(event) => setNote(event.currentTarget.value)}
            onKeyDown={onNoteKey}
          />
        </label>
      )}
      {noting && <p class="hint note-keys">{t("{keys} denies with this note.", { keys: CONFIRM_KEYS })}</p>}
      {noting && approval.presentation?.ignoresAllowNote && (
        <p class="hint">{t("This agent gets a note only with a denial.")}</p>
      )}
      {noVote && <p class="hint">{noVote}</p>}
      <div class="buttons">
        <button type="button" class="button quiet add-note" onClick={() => setNote(noting ? undefined : "")}>
          <Icon name="note" />
          {noting ? t("Remove note") : t("Add a note")}
        </button>
        {offers("DECISION_ALLOW_ALWAYS") &&
          button("DECISION_ALLOW_ALWAYS", "always", t("Allow always…"), () => setChoosingGrant(true))}
        {button("DECISION_DENY", "deny", t("Deny"), () => send("DECISION_DENY"))}
        {offers("DECISION_ALLOW_ONCE") &&
          (answer
            ? button("DECISION_ALLOW_ONCE", "primary allow", allowLabel, sendAnswer)
            : button("DECISION_ALLOW_ONCE", "primary allow", allowLabel, () => send("DECISION_ALLOW_ONCE")))}
        {unfold && (
          <button type="button" class="button unfold" onClick={unfold.run}>
            {unfold.label}
            <Icon name="down" />
          </button>
        )}
      </div>
      {choosingGrant && (
        <GrantSheet
          approval={approval}
          frozen={frozen}
          onClose={() => setChoosingGrant(false)}
          onConfirm={(grant) => {
            setChoosingGrant(false);
            void send("DECISION_ALLOW_ALWAYS", grant);
          }}
        />
      )}
    </footer>
  );
}

function labelOfAllow(approval: ApprovalJson, answers: boolean): string {
  if (approval.stepUp && takesVotes(approval)) return t("Vote with passkey");
  if (approval.stepUp) return answers ? t("Answer with passkey") : t("Allow with passkey");
  if (takesVotes(approval)) return answers ? t("Vote for this answer") : t("Vote to allow");
  return answers ? t("Send answer") : t("Allow once");
}
