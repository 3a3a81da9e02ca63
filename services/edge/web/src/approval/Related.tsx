// The ways from a settled request to the people, grants and rules behind it.

import { call } from "../gateway/api";
import type { ApprovalJson } from "../gen/approvald/v1/approval_pb";
import { t, tx } from "../i18n";
import { approvalPath, type Query } from "../router";
import { useLive } from "../state/live";
import { audits, me } from "../state/me";
import { Icon, type IconName } from "../ui/Icon";
import { exactTime, Link } from "../ui/parts";
import { marked } from "./Code";
import { requesterOf } from "./words";

/** Whether People has a page for a name, which may also be that of a token or of a device without a reviewer. */
function useHasPage(name: string): boolean {
  const lookUp = async () => {
    if (!name || !me.peek().admin) return false;
    return call("AdminService/GetReviewer", { name }).then(Boolean, () => false);
  };
  return !!useLive(`page of ${name}`, ["reviewer"], lookUp).data;
}

/** A person's name. It leads admins to the person, and others to what the person has answered. */
export function Person({ name = "" }: { name?: string }) {
  const hasPage = useHasPage(name);
  return (
    <Link to={hasPage ? "/people" : "/history"} query={hasPage ? { name } : { reviewer: name }}>
      <bdi>{marked(name)}</bdi>
    </Link>
  );
}

/** Who gave each of the grants that answered in a person's place. */
export function GrantOrigins({ approval: { outcome } }: { approval: ApprovalJson }) {
  return (
    <>
      {outcome?.grants?.map(({ id, createdBy, createTime }) => (
        <p key={id} class="who">
          {tx("{name} gave the grant on {time}", { name: <Person name={createdBy} />, time: exactTime(createTime) })}
        </p>
      ))}
    </>
  );
}

export function Related({ approval }: { approval: ApprovalJson }) {
  const { outcome, source } = approval;
  const { kind, name = "" } = outcome?.resolver ?? {};
  const hasPage = useHasPage(name);
  const agent = requesterOf(approval);
  const links: [icon: IconName, label: string, to: string, query?: Query][] = [];
  for (const id of outcome?.grantIds ?? []) links.push(["grant", t("The grant"), "/grants", { id }]);
  for (const id of new Set(outcome?.grants?.map((grant) => grant.approvalId))) {
    if (id) links.push(["check", t("The request on which the grant was given"), approvalPath(id)]);
  }
  for (const rule of outcome?.rule?.split(", ") ?? []) {
    if (audits(me.value)) links.push(["rule", t("The rule {name}", { name: rule }), "/rules", { name: rule }]);
    links.push(["clock", t("All that rule {name} decided", { name: rule }), "/history", { rule }]);
  }
  if (name && kind !== "RESOLVER_KIND_SYSTEM") {
    links.push(["person", t("All that {name} answered", { name }), "/history", { reviewer: name }]);
    if (hasPage) links.push(["person", t("About {name}", { name }), "/people", { name }]);
  }
  links.push(["terminal", t("All that {name} asked", { name: agent }), "/history", { agent }]);
  // No token can have a name with a space.
  if (agent.startsWith("job ") && me.value.admin && source?.trace?.runId)
    links.push(["clock", t("The job that asked"), "/jobs", { id: source.trace.runId }]);
  if (source?.sessionKey) links.push(["clock", t("All of this session"), "/history", { session: source.sessionKey }]);
  if (approval.predecessorId)
    links.push(["back", t("The request that this one replaced"), approvalPath(approval.predecessorId)]);
  if (audits(me.value)) links.push(["journal", t("Its entries in the journal"), "/journal", { subject: approval.id }]);
  return (
    <nav class="related" aria-label={t("Related")}>
      {links.map(([icon, label, to, query]) => (
        <Link to={to} query={query} class="row">
          <Icon name={icon} />
          <span>{marked(label)}</span>
        </Link>
      ))}
    </nav>
  );
}
