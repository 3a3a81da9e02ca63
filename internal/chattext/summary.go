package chattext

import (
	"cmp"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Title returns the heading of an approval's card: its outcome, or that it needs one.
func Title(approval *approvaldv1.Approval) Phrase {
	outcome := approval.GetOutcome()
	switch status, reason := approval.GetStatus(), outcome.GetReason(); {
	case status == approvaldv1.Status_STATUS_PENDING && approval.GetQuorum().GetCounted() > 0:
		return WaitsForVotes
	case status == approvaldv1.Status_STATUS_EXPIRED && approval.GetQuorum().GetCounted() > 0:
		return ExpiredShort
	case status == approvaldv1.Status_STATUS_PENDING && approval.GetKind() == approvaldv1.Kind_KIND_QUESTION:
		return NeedsReply
	case outcome.GetAnswer() != nil:
		return Answered
	case status == approvaldv1.Status_STATUS_PENDING:
		return NeedsApproval
	case reason == approvaldv1.Reason_REASON_GRANT:
		return AllowedByGrant
	case reason == approvaldv1.Reason_REASON_RULE && status == approvaldv1.Status_STATUS_ALLOWED:
		return AllowedByRule
	case outcome.GetRule() == words.SelfGuard:
		return Guarded
	case reason == approvaldv1.Reason_REASON_RULE:
		return DeniedByRule
	case status == approvaldv1.Status_STATUS_ALLOWED && outcome.GetDecision() == approvaldv1.Decision_DECISION_ALLOW_ALWAYS:
		return AllowedAlways
	case status == approvaldv1.Status_STATUS_ALLOWED:
		return AllowedOnce
	case status == approvaldv1.Status_STATUS_EXPIRED:
		return Expired
	case reason == approvaldv1.Reason_REASON_GATEWAY_RESTART:
		return Restarted
	case status == approvaldv1.Status_STATUS_CANCELLED:
		return Withdrawn
	case reason == approvaldv1.Reason_REASON_MALFORMED_VERDICT:
		return Malformed
	case reason == approvaldv1.Reason_REASON_NO_ROUTE:
		return NoRoute
	}
	return Denied
}

// Headline is enough of a request to recognize it by, for a message that follows its card.
func Headline(approval *approvaldv1.Approval) string {
	const length = 200
	shown := approval.GetPresentation()
	if argv := shown.GetExec().GetArgv(); len(argv) > 0 {
		return Cut(shell.Join(argv), length)
	}
	return Cut(cmp.Or(shown.GetExec().GetCommand(), shown.GetPlugin().GetTitle(), shown.GetSystemAgent().GetTitle(), shown.GetQuestion().GetTitle()), length)
}

// Resolver names who settled an approval and where, as in "ana (page)". It is empty if approvald itself did.
// An allow that took votes was settled by all the voters.
func Resolver(approval *approvaldv1.Approval) string {
	resolver := approval.GetOutcome().GetResolver()
	switch {
	case resolver.GetKind() == approvaldv1.ResolverKind_RESOLVER_KIND_SYSTEM:
		return ""
	case approval.GetStatus() == approvaldv1.Status_STATUS_ALLOWED && TakesVotes(approval):
		return Voters(approval, "en")
	}
	return nameAndSurface(resolver.GetName(), resolver.GetSurface())
}

func nameAndSurface(name, surface string) string {
	name, surface = Cut(name, 64), Cut(surface, 32)
	if name == "" || surface == "" {
		return name + surface
	}
	return name + " (" + surface + ")"
}

// Summary gives an approval's state in one line of at most 160 characters.
func Summary(approval *approvaldv1.Approval, language string) string {
	title := Title(approval).In(language)
	if progress := Progress(approval, language); approval.GetOutcome() == nil && progress != "" {
		return SummaryAt.Fill(language, title, Cut(progress, 120))
	}
	if approval.GetOutcome() == nil {
		return title
	}
	if successor := approval.GetSuccessor(); successor != nil {
		return SummaryReplaced.Fill(language, title, successor.GetId())
	}
	if rule := approval.GetOutcome().GetRule(); rule != "" {
		title += " (" + Cut(rule, 48) + ")"
	}
	at := Time(approval.GetOutcome().GetResolveTime())
	if by := Resolver(approval); by != "" {
		return SummaryBy.Fill(language, title, Cut(by, 83), at)
	}
	return SummaryAt.Fill(language, title, at)
}

// Time shows an instant in the process's time zone, which it names.
func Time(at *timestamppb.Timestamp) string {
	return at.AsTime().Local().Format("2006-01-02 15:04:05 MST")
}
