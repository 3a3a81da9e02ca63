// What a person holds, as their own view and the preview of their removal list it.

import type { ComponentChildren } from "preact";
import { marked } from "../approval/Code";
import type { HoldingJson, HoldingKindJson, MembershipJson } from "../gen/approvald/v1/admin_pb";
import { t, tn, tx } from "../i18n";
import { approvalPath } from "../router";
import type { IconName } from "../ui/Icon";
import { Badge, Group, Link, Mark, RelativeTime } from "../ui/parts";
import { fingerprint } from "./deviceParts";

/** The journal's topics that change a list of people. */
export const PEOPLE_TOPICS = ["reviewer", "token", "device", "invite", "passkey", "service"];

interface Kind {
  kind: HoldingKindJson;
  title: string;
  icon: IconName;
  count(n: number): string;
}

const KINDS: Kind[] = [
  { kind: "HOLDING_KIND_PROVIDER_ACCOUNT", title: t("Signs in as"), icon: "person", count: () => t("Single sign-on") },
  { kind: "HOLDING_KIND_DEVICE", title: t("Devices"), icon: "device", count: (n) => tn(n, "1 device", "{n} devices") },
  {
    kind: "HOLDING_KIND_CHAT_ACCOUNT",
    title: t("Chat accounts"),
    icon: "note",
    count: (n) => tn(n, "1 chat account", "{n} chat accounts"),
  },
  {
    kind: "HOLDING_KIND_PASSKEY",
    title: t("Passkeys"),
    icon: "lock",
    count: (n) => tn(n, "1 passkey", "{n} passkeys"),
  },
  { kind: "HOLDING_KIND_TOKEN", title: t("Tokens"), icon: "terminal", count: (n) => tn(n, "1 token", "{n} tokens") },
  {
    kind: "HOLDING_KIND_INVITE",
    title: t("Open invitations"),
    icon: "person",
    count: (n) => tn(n, "1 open invitation", "{n} open invitations"),
  },
  { kind: "HOLDING_KIND_GRANT", title: t("Grants"), icon: "grant", count: (n) => tn(n, "1 grant", "{n} grants") },
  {
    kind: "HOLDING_KIND_VOTE",
    title: t("Votes on pending requests"),
    icon: "check",
    count: (n) => tn(n, "1 vote", "{n} votes"),
  },
  {
    kind: "HOLDING_KIND_REQUEST",
    title: t("Their open requests"),
    icon: "inbox",
    count: (n) => tn(n, "1 open request", "{n} open requests"),
  },
];

const ROLES: Record<string, string> = {
  admin: t("Admin"),
  auditor: t("Auditor"),
  reviewer: t("Reviewer"),
  agent: t("Agent"),
};

export function countsOf(holdings: HoldingJson[]): string[] {
  return KINDS.flatMap(({ kind, count }) => {
    const n = holdings.filter((held) => held.kind === kind).length;
    return n ? [count(n)] : [];
  });
}

interface HoldingsProps {
  groups?: MembershipJson[];
  holdings?: HoldingJson[];
  /** Gives a row its button. Without it, the rows lead nowhere either. */
  action?(held: HoldingJson): ComponentChildren;
}

export function Holdings({ groups = [], holdings = [], action }: HoldingsProps) {
  return (
    <>
      <Group
        title={t("Groups")}
        rows={groups.map(({ group, configured, claimed }) => (
          <li key={group} class="row" data-id={group}>
            <Mark icon="person" tone="accent" />
            <div class="row-text">
              <bdi class="row-title">{marked(group)}</bdi>
              <span class="row-detail dotted">
                {configured && <span>{t("From the configuration file")}</span>}
                {claimed && <span>{t("From the sign-in provider")}</span>}
              </span>
            </div>
          </li>
        ))}
      />
      {KINDS.map(({ kind, title, icon }) => (
        <Group
          key={kind}
          title={title}
          rows={holdings
            .filter((held) => held.kind === kind)
            .map((held) => <HoldingRow key={`${held.name} ${held.id}`} held={held} icon={icon} action={action} />)}
        />
      ))}
    </>
  );
}

function titleOf(held: HoldingJson, linked: boolean): ComponentChildren {
  const name = marked(held.name || held.id);
  if (linked && held.kind === "HOLDING_KIND_GRANT")
    return (
      <Link to="/grants" query={{ id: held.id }}>
        {name}
      </Link>
    );
  const isApproval = held.kind === "HOLDING_KIND_VOTE" || held.kind === "HOLDING_KIND_REQUEST";
  return linked && isApproval ? <Link to={approvalPath(held.id)}>{name}</Link> : name;
}

function HoldingRow({ held, icon, action }: { held: HoldingJson; icon: IconName; action: HoldingsProps["action"] }) {
  const { kind, id, detail = "", configured, createTime, expireTime } = held;
  const isAccount = kind === "HOLDING_KIND_PROVIDER_ACCOUNT";
  return (
    <li class="row" data-id={id}>
      <Mark icon={icon} />
      <div class="row-text">
        <span class="row-title">
          <bdi>{titleOf(held, !!action)}</bdi>{" "}
          {detail && !isAccount && <Badge>{ROLES[detail] ?? marked(detail)}</Badge>}
        </span>
        <span class="row-detail dotted">
          {kind === "HOLDING_KIND_DEVICE" && <code>{fingerprint(id)}</code>}
          {kind === "HOLDING_KIND_CHAT_ACCOUNT" && <code>{marked(id)}</code>}
          {isAccount && <span>{marked(detail)}</span>}
          {configured && <span>{t("From the configuration file")}</span>}
          {createTime && <span>{tx("Added {time}", { time: <RelativeTime of={createTime} /> })}</span>}
          {expireTime && <span>{tx("Expires {time}", { time: <RelativeTime of={expireTime} /> })}</span>}
        </span>
      </div>
      {action?.(held)}
    </li>
  );
}
