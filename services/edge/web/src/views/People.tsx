import { useState } from "preact/hooks";
import { marked } from "../approval/Code";
import { call } from "../gateway/api";
import type { ReviewerJson } from "../gen/approvald/v1/admin_pb";
import { t, tn, tx } from "../i18n";
import { replaceQuery, route } from "../router";
import { useLive } from "../state/live";
import { Badge, Empty, Group, Link, Loading, Mark, PageHeader, Problem, RelativeTime } from "../ui/parts";
import { countsOf, PEOPLE_TOPICS } from "./Holdings";
import { Invitations, InviteSheet } from "./Invitations";
import { Person } from "./Person";
import type { ViewProps } from "./places";

/** An organization may have thousands, and searching finds the rest. */
const MOST_SHOWN = 200;

export function People({ me }: ViewProps) {
  const { name } = route.value.query;
  return name ? <Person key={name} name={name} me={me} /> : <Everybody />;
}

function Everybody() {
  const { data, error } = useLive("people", PEOPLE_TOPICS, () => call("AdminService/ListReviewers", {}));
  const invites = useLive("invites", ["invite", "reviewer"], () => call("AdminService/ListInvites", {}));
  const [inviting, setInviting] = useState(false);
  const { q = "" } = route.value.query;
  const wanted = q.trim().toLowerCase().replace(/^@/, "");
  const matches = (person: ReviewerJson) =>
    person.name?.includes(wanted) || person.groups?.some(({ group }) => group?.includes(wanted));
  const present = data?.reviewers?.filter(matches) ?? [];
  const removed = data?.removed?.filter(matches) ?? [];
  const rows = (people: ReviewerJson[]) =>
    people.slice(0, MOST_SHOWN).map((person) => <PersonRow key={person.name} person={person} />);
  const hidden = Math.max(0, present.length - MOST_SHOWN) + Math.max(0, removed.length - MOST_SHOWN);
  return (
    <>
      <PageHeader title={t("People")} lead={t("Who may answer, and with what.")}>
        <button type="button" class="button small primary" onClick={() => setInviting(true)}>
          {t("Invite someone")}
        </button>
      </PageHeader>
      <input
        type="search"
        value={q}
        aria-label={t("Search by name or group")}
        placeholder={t("Search by name or group")}
        onInput={(event) => replaceQuery({ q: event.currentTarget.value })}
      />
      <Problem>{error}</Problem>
      {!data && !error && <Loading />}
      {data && !present.length && !removed.length && <Empty icon="person" title={t("Nobody found")} />}
      <Group title={tn(present.length, "1 person", "{n} people")} rows={rows(present)} />
      {!wanted && <Invitations invites={invites.data?.invites ?? []} onChange={invites.reload} />}
      <Group title={t("Removed people")} rows={rows(removed)} />
      {hidden > 0 && <p class="hint">{t("{n} more are not shown. Search to find them.", { n: hidden })}</p>}
      {inviting && <InviteSheet onClose={() => setInviting(false)} />}
    </>
  );
}

function PersonRow({ person }: { person: ReviewerJson }) {
  const { name, groups = [], holdings = [], removal } = person;
  const counts = countsOf(holdings);
  return (
    <li data-id={name}>
      <Link to="/people" query={{ name }} class="row">
        <Mark icon={removal ? "cancelled" : "person"} />
        <div class="row-text">
          <span class="row-title">
            <bdi>{marked(name)}</bdi>{" "}
            {groups.map(({ group }) => [
              <Badge key={group} tone="accent">
                {marked(group)}
              </Badge>,
              " ",
            ])}
            {holdings.some((held) => held.detail === "admin") && <Badge>{t("Admin")}</Badge>}
          </span>
          <span class="row-detail dotted">
            {removal ? (
              <span>
                {tx("Removed {time} by {name}", { time: <RelativeTime of={removal.time} />, name: marked(removal.by) })}
              </span>
            ) : (
              (counts.length ? counts : [t("Nothing to answer with yet")]).map((text) => <span key={text}>{text}</span>)
            )}
          </span>
        </div>
      </Link>
    </li>
  );
}
