import type { ApprovalJson } from "../gen/approvald/v1/approval_pb";
import { language, t, tx } from "../i18n";
import { Icon } from "../ui/Icon";
import { Badge, RelativeTime } from "../ui/parts";
import { marked } from "./Code";
import { excluded, takesVotes, tally } from "./quorum";
import { answerLines, whereAnswered } from "./words";

/** How many people a request needs, and who has voted. */
export function Votes({ approval }: { approval: ApprovalJson }) {
  if (!takesVotes(approval)) return null;
  const { quorum: { votes = [], groups = [] } = {}, outcome, status } = approval;
  const left = excluded(approval);
  const answer = !outcome && votes[0]?.answer;
  return (
    <section class="votes" aria-label={t("Votes")}>
      <p class="votes-count" role="status">
        <strong>{t("{tally} votes", { tally: tally(approval) })}</strong>
        {groups.map(({ group, counted = 0, needed }) => (
          <Badge key={group} tone={counted === needed ? "accent" : "plain"}>
            <bdi>{marked(group)}</bdi> {counted}/{needed}
          </Badge>
        ))}
      </p>
      {votes.length > 0 && (
        <ul>
          {votes.map(({ person, surface, note, passkey, castTime }) => (
            <li key={person}>
              <Icon name="check" />
              <span>
                <bdi class="voter">{marked(person)}</bdi> {marked(whereAnswered(surface))}
                {passkey && ` · ${t("with a passkey")}`} · <RelativeTime of={castTime} />
                {note && status !== "STATUS_ALLOWED" && (
                  <q class="lines" dir="auto">
                    {note}
                  </q>
                )}
              </span>
            </li>
          ))}
        </ul>
      )}
      {answer && (
        <p class="lines">
          {tx("All votes must give the same answer. So far it is: {answer}", {
            answer: <strong>{marked(answerLines(answer).join(", "))}</strong>,
          })}
        </p>
      )}
      {!outcome && (
        <p class="hint">
          {t("One denial ends it.")}{" "}
          {left.length > 0 &&
            tx("Not counted: {names}.", { names: marked(left.join(language === "zh" ? "、" : ", ")) })}
        </p>
      )}
    </section>
  );
}
