// What a request's votes mean for the person who is looking at it.

import type { ApprovalJson } from "../gen/approvald/v1/approval_pb";
import { t } from "../i18n";

export const takesVotes = ({ quorum }: ApprovalJson) => (quorum?.needed ?? 0) > 1;

export const tally = ({ quorum }: ApprovalJson) =>
  t("{counted} of {needed}", { counted: quorum?.counted ?? 0, needed: quorum?.needed });

export const hasVoted = ({ quorum }: ApprovalJson, person?: string) =>
  !!person && !!quorum?.votes?.some((vote) => vote.person === person);

/** Those whose allow does not count because the request is theirs. */
export const excluded = ({ quorum, presentation: { owner, initiators = [] } = {} }: ApprovalJson) =>
  quorum?.independent ? [...new Set([owner ?? "", ...initiators])].filter(Boolean) : [];

/** Why somebody's allow would not count, as far as the page can tell. approvald has the last word. */
export function whyNoVote(approval: ApprovalJson, person?: string): string | undefined {
  if (!approval.quorum) return undefined;
  if (!person) return t("Only its named reviewers can allow this. You can still deny it.");
  if (excluded(approval).includes(person)) return t("This request is your own, so you can only deny it.");
  return undefined;
}
