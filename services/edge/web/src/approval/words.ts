// How the API's values are put to people.

import type { RequesterContextJson } from "../gen/approvald/v1/action_pb";
import type { AnswerJson, ApprovalJson, OutcomeJson, PresentationJson } from "../gen/approvald/v1/approval_pb";
import { language, t, tn } from "../i18n";
import type { IconName } from "../ui/Icon";
import { takesVotes, tally } from "./quorum";

export function describeRisks({ riskDescriptions = [] }: ApprovalJson): [name: string, meaning: string][] {
  return riskDescriptions
    .filter((risk) => risk.language === language)
    .map(({ summary = "", explanation = "" }) => [summary.charAt(0).toUpperCase() + summary.slice(1), explanation]);
}

export function describeKind({ kind, presentation }: ApprovalJson): { wish: string; past: string; icon: IconName } {
  if (kind === "KIND_EXEC")
    return { wish: t("wants to run a command"), past: t("asked to run a command"), icon: "terminal" };
  if (kind === "KIND_QUESTION") return { wish: t("asks a question"), past: t("asked a question"), icon: "question" };
  if (kind === "KIND_SYSTEM_AGENT")
    return { wish: t("wants to change its own system"), past: t("asked to change its own system"), icon: "settings" };
  if (presentation?.plugin?.toolName)
    return { wish: t("wants to use a tool"), past: t("asked to use a tool"), icon: "tool" };
  return { wish: t("asks for approval"), past: t("asked for approval"), icon: "tool" };
}

export const requesterOf = ({ presentation }: ApprovalJson) =>
  presentation?.requesterName || presentation?.agentId || t("An agent");

/** What a requester says about itself, on one line. Show it as a claim. */
export const originOf = ({ program, project, branch, sessionLabel }: RequesterContextJson = {}) =>
  [program, [project, branch && `(${branch})`].filter(Boolean).join(" "), sessionLabel].filter(Boolean).join(" · ");

export const needsAnswer = ({ question }: PresentationJson = {}) => !!(question?.choices?.length || question?.freeText);

export const answerLines = ({ choices = [], text }: AnswerJson = {}) => (text ? [...choices, text] : choices);

/** A few words that tell one approval from another. Never enough to decide on. */
export function headline({ presentation }: ApprovalJson): string {
  const { exec, plugin, systemAgent, question } = presentation ?? {};
  const chars = [...(exec?.argv?.join(" ") || exec?.command || (plugin ?? systemAgent ?? question)?.title || "")];
  const lineEnd = exec?.argv?.length ? undefined : exec?.spans?.find((span) => span.role === "SPAN_ROLE_NEWLINE");
  const end = Math.min(lineEnd?.start || chars.length, 120);
  return chars.slice(0, end).join("") + (end < chars.length ? " …" : "");
}

const SURFACES: Record<string, string> = {
  page: t("on the approval page"),
  terminal: t("in a terminal"),
  api: t("through the API"),
  telegram: t("in {platform}", { platform: "Telegram" }),
  qq: t("in {platform}", { platform: "QQ" }),
  slack: t("in {platform}", { platform: "Slack" }),
};

export function whereAnswered(surface = ""): string {
  const [platform = "", account] = surface.split("/");
  const where = platform && (Object.hasOwn(SURFACES, platform) ? SURFACES[platform] : t("in {platform}", { platform }));
  return [where, account && `(${account})`].filter(Boolean).join(" ");
}

export function whoAnswered(approval: ApprovalJson): string {
  const { resolver } = approval.outcome ?? {};
  if (!resolver || resolver.kind === "RESOLVER_KIND_SYSTEM") return "";
  if (approval.status === "STATUS_ALLOWED" && takesVotes(approval)) {
    const voters = approval.quorum?.votes?.map((vote) => vote.person ?? "") ?? [];
    return t("by {name}", { name: new Intl.ListFormat(language, { type: "conjunction" }).format(voters) });
  }
  return [resolver.name && t("by {name}", { name: resolver.name }), whereAnswered(resolver.surface)]
    .filter(Boolean)
    .join(" ");
}

const REASONS: Record<string, string> = {
  REASON_TIMEOUT: t("Nobody answered in time, so it was refused."),
  REASON_MALFORMED_VERDICT: t("An answer could not be understood, so it was refused."),
  REASON_NO_ROUTE: t("No reviewer could be reached, so it was refused."),
  REASON_RUN_ABORTED: t("The request was withdrawn."),
  REASON_GATEWAY_RESTART: t("approvald restarted while this was waiting. The requester may ask again."),
};

export const isGuarded = ({ outcome }: ApprovalJson) => outcome?.rule === "self-guard";

/** Names the rules and grants that answered in a person's place. */
function policyOf({ rule, grantIds = [] }: OutcomeJson): string {
  const rules = rule && (rule.includes(", ") ? t("rules {names}", { names: rule }) : t("rule {name}", { name: rule }));
  const grants = grantIds.length > 0 && tn(grantIds.length, "a grant", "{n} grants");
  return new Intl.ListFormat(language, { type: "conjunction" }).format([rules || "", grants || ""].filter(Boolean));
}

function describePolicy(approval: ApprovalJson): OutcomeWords {
  const { status, outcome = {} } = approval;
  if (status === "STATUS_ALLOWED") {
    const reads = outcome.rule === "plain-reads" && !outcome.grantIds?.length;
    const title = reads ? t("Allowed as plain reads") : t("Allowed by {policy}", { policy: policyOf(outcome) });
    return { title, tone: "good", icon: "check", why: t("All of it was covered, so nobody was asked.") };
  }
  const why = isGuarded(approval)
    ? t("The call touched approvald itself, so it did not run. Check what this agent is doing, and what it has read.")
    : t("A rule forbids this, so nobody was asked.");
  return { title: t("Denied by {policy}", { policy: policyOf(outcome) }), tone: "bad", icon: "cross", why };
}

interface OutcomeWords {
  title: string;
  tone: "good" | "bad" | "plain";
  icon: IconName;
  why?: string;
}

export function describeOutcome(approval: ApprovalJson): OutcomeWords {
  const { status, outcome } = approval;
  if (outcome?.reason === "REASON_RULE" || outcome?.reason === "REASON_GRANT") return describePolicy(approval);
  const why =
    status === "STATUS_EXPIRED" && approval.quorum?.counted
      ? t("It had {tally} votes when its time was up, so it was refused.", { tally: tally(approval) })
      : REASONS[outcome?.reason ?? ""];
  switch (status) {
    case "STATUS_ALLOWED": {
      const allowed = outcome?.decision === "DECISION_ALLOW_ALWAYS" ? t("Allowed always") : t("Allowed once");
      return { title: outcome?.answer ? t("Answered") : allowed, tone: "good", icon: "check", why };
    }
    case "STATUS_DENIED":
      return { title: t("Denied"), tone: "bad", icon: "cross", why };
    case "STATUS_EXPIRED":
      return { title: t("Expired"), tone: "plain", icon: "clock", why };
    default:
      return { title: t("Cancelled"), tone: "plain", icon: "cancelled", why };
  }
}

/** How a request ended and who is behind that, on one line. */
export function describeEnding(approval: ApprovalJson): string {
  const makers = [...new Set(approval.outcome?.grants?.map((grant) => grant.createdBy))].join(", ");
  const who = makers ? t("given by {names}", { names: makers }) : whoAnswered(approval);
  return [describeOutcome(approval).title, who].filter(Boolean).join(language === "zh" ? "，" : " ");
}
