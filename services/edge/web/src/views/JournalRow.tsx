import { literal, marked } from "../approval/Code";
import { Facts } from "../approval/Request";
import { whereAnswered } from "../approval/words";
import type { JournalEntryJson } from "../gen/approvald/v1/audit_pb";
import { t } from "../i18n";
import { approvalPath, type Query } from "../router";
import { me } from "../state/me";
import { Badge, exactTime, Link, Problem, type Tone } from "../ui/parts";

type Target = [label: string, to: string, query?: Query];

function toneOf(type = ""): Tone {
  if (/\.(allowed|approved)$/.test(type)) return "good";
  return /\.(denied|refused|rejected|removed|(token-)?revoked)$/.test(type) ? "bad" : "plain";
}

/** The views that say more about an entry, as far as this reader may open them. */
function linksOf({ type = "", subject = "", actor = {}, details = {} }: JournalEntryJson): Target[] {
  const topic = type.split(".")[0];
  const named = (what: string) => (topic === what ? [subject] : (details[what]?.split(" ") ?? []));
  const links = [
    ...named("approval").map((id): Target => [t("The request"), approvalPath(id)]),
    ...named("grant").map((id): Target => [t("The grant"), "/grants", { id }]),
    ...named("rule").map((name): Target => [t("The rule {name}", { name }), "/rules", { name }]),
  ];
  if (!me.value.admin) return links;
  for (const id of named("job")) links.push([t("The job"), "/jobs", { id }]);
  // A token's name need not be a person's.
  const acting = actor.kind === "device" || actor.kind === "channel" ? actor.name : undefined;
  for (const name of new Set([...named("reviewer"), details.person, details.owner, details.voter, acting])) {
    if (name) links.push([t("About {name}", { name }), "/people", { name }]);
  }
  return links;
}

export function JournalRow({ entry }: { entry: JournalEntryJson }) {
  const { seq, time, type, subject, actor = {}, summary, details = {}, digest, hash, damaged } = entry;
  const who = actor.name || actor.id;
  return (
    <li class="row" data-id={seq}>
      <div class="row-text entry">
        {damaged && <Problem>{t("This entry is not what approvald wrote, so do not believe it.")}</Problem>}
        <span class="row-head">
          <Badge tone={toneOf(type)}>{marked(type)}</Badge>
          <time dateTime={time}>{exactTime(time)}</time>
        </span>
        <span class="row-title literal">{marked(summary || subject)}</span>
        <span class="row-detail">
          <bdi>{who ? marked(who) : "approvald"}</bdi> {marked(whereAnswered(actor.surface))}
        </span>
        <div class="entry-foot">
          <details class="suggestion">
            <summary>{t("Details")}</summary>
            <Facts
              rows={[
                [t("Number"), seq],
                [t("Subject"), literal(subject)],
                [t("Who did it"), literal([actor.kind, actor.id, actor.via].filter(Boolean).join(" · "))],
                ...Object.entries(details)
                  .sort()
                  .map(([name, value]): [string, ReturnType<typeof literal>] => [name, literal(value)]),
                [t("Digest"), literal(digest)],
                [t("Hash"), literal(hash)],
              ]}
            />
            <span class="row-links">
              <Link to="/journal" query={{ subject }}>
                {t("All entries about it")}
              </Link>
              {who && (
                <Link to="/journal" query={{ actor: who }}>
                  {marked(t("All that {name} did", { name: who }))}
                </Link>
              )}
            </span>
          </details>
          <span class="row-links">
            {(damaged ? [] : linksOf(entry)).map(([label, to, query]) => (
              <Link to={to} query={query}>
                {marked(label)}
              </Link>
            ))}
          </span>
        </div>
      </div>
    </li>
  );
}
