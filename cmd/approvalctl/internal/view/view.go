// Package view lays approvals out for a terminal.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// maxRuleWidth leaves a table room for the request.
const maxRuleWidth = 24

// Summary says on one line what is asked for.
func Summary(approval *approvaldv1.Approval) string {
	p := approval.GetPresentation()
	if argv := p.GetExec().GetArgv(); len(argv) > 0 {
		return shell.Join(argv)
	}
	return cmp.Or(p.GetExec().GetCommand(), p.GetPlugin().GetTitle(), p.GetSystemAgent().GetTitle(), p.GetQuestion().GetTitle())
}

// Requester names who asks, with the agent if that says more.
func Requester(approval *approvaldv1.Approval) string {
	name, agent := approval.GetPresentation().GetRequesterName(), approval.GetPresentation().GetAgentId()
	if name == "" || agent == "" || agent == name {
		return cmp.Or(name, agent, "-")
	}
	return name + " (" + agent + ")"
}

// Left says how long reviewers still have.
func Left(approval *approvaldv1.Approval, now time.Time) string {
	return cli.Brief(approval.GetExpireTime().AsTime().Sub(now))
}

// Offers reports whether a decision is on offer. Sending one that is not would deny the approval.
func Offers(approval *approvaldv1.Approval, decision approvaldv1.Decision) bool {
	return slices.Contains(approval.GetPresentation().GetDecisions(), decision)
}

// PendingHeaders are the columns of PendingRow.
var PendingHeaders = []string{"ID", "LEFT", "FROM", "RISK", "REQUEST"}

// PendingRow is a pending approval's row in a table.
func PendingRow(approval *approvaldv1.Approval, now time.Time) []cli.Span {
	risk := cli.Dim("-")
	if risks := words.List(approval.GetPresentation().GetRisks()); len(risks) > 0 {
		risk = cli.Red(risks[0] + strings.Repeat("+", min(len(risks)-1, 1)))
	}
	return []cli.Span{
		cli.Cyan(approval.GetId()), cli.Plain(Left(approval, now)), cli.Plain(Requester(approval)), risk, cli.Plain(Waiting(approval)),
	}
}

// Status is the approval's status, in its colour.
func Status(approval *approvaldv1.Approval) cli.Span {
	switch word := words.Of(approval.GetStatus()); approval.GetStatus() {
	case approvaldv1.Status_STATUS_ALLOWED:
		return cli.Green(word)
	case approvaldv1.Status_STATUS_DENIED:
		return cli.Red(word)
	default:
		return cli.Yellow(word)
	}
}

// Outcome says what the ledger holds, such as "allowed once by ana (page)".
func Outcome(approval *approvaldv1.Approval) cli.Line {
	outcome := approval.GetOutcome()
	detail := map[approvaldv1.Reason]string{
		approvaldv1.Reason_REASON_GRANT:             " by " + words.Policy(outcome),
		approvaldv1.Reason_REASON_RULE:              " by " + words.Policy(outcome),
		approvaldv1.Reason_REASON_TIMEOUT:           ": nobody answered in time",
		approvaldv1.Reason_REASON_MALFORMED_VERDICT: ": an answer could not be understood",
		approvaldv1.Reason_REASON_NO_ROUTE:          ": no reviewer could be reached",
		approvaldv1.Reason_REASON_RUN_ABORTED:       ": the request was withdrawn",
		approvaldv1.Reason_REASON_GATEWAY_RESTART:   ": approvald restarted",
	}[outcome.GetReason()]
	switch progress := chattext.Progress(approval, "en"); {
	case outcome == nil && progress != "":
		detail = ", " + progress
	case outcome.GetReason() == approvaldv1.Reason_REASON_TIMEOUT && approval.GetQuorum().GetCounted() > 0:
		detail = " at " + progress
	}
	if outcome.GetReason() == approvaldv1.Reason_REASON_USER {
		if extent, allowed := strings.CutPrefix(words.Of(outcome.GetDecision()), "allow-"); allowed {
			detail = " " + extent
		}
		if by := By(approval); by != "" {
			detail += " by " + by
		}
	}
	switch note := outcome.GetNote(); {
	case note != "" && outcome.GetReason() == approvaldv1.Reason_REASON_RUN_ABORTED:
		detail += ": " + chattext.Cut(strings.Join(strings.Fields(note), " "), 120)
	case chattext.NoteIgnored(approval):
		detail += "; the note did not reach the agent"
	}
	if successor := approval.GetSuccessor(); successor != nil {
		detail += "; asked again as " + successor.GetId()
	}
	return cli.Line{Status(approval), cli.Plain(detail)}
}

// NoteLabel says what an outcome's note is: a person's note, or a rule's reason.
func NoteLabel(outcome *approvaldv1.Outcome) string {
	if outcome.GetReason() == approvaldv1.Reason_REASON_RULE {
		return "Reason"
	}
	return "Note"
}

// By names the person who answered and where, or the rule, or else the reason why nobody did.
func By(approval *approvaldv1.Approval) string {
	outcome := approval.GetOutcome()
	if outcome.GetReason() == approvaldv1.Reason_REASON_RULE {
		return "rule " + chattext.Cut(outcome.GetRule(), maxRuleWidth)
	}
	if grants := outcome.GetGrants(); len(grants) == 1 {
		return "grant of " + grants[0].GetCreatedBy()
	}
	if count := len(outcome.GetGrantIds()); outcome.GetReason() == approvaldv1.Reason_REASON_GRANT && count > 1 {
		return fmt.Sprintf("%d grants", count)
	}
	if outcome.GetReason() != approvaldv1.Reason_REASON_USER {
		return words.Of(outcome.GetReason())
	}
	if approval.GetStatus() == approvaldv1.Status_STATUS_ALLOWED && chattext.TakesVotes(approval) {
		return chattext.Voters(approval, "en")
	}
	name, surface := outcome.GetResolver().GetName(), outcome.GetResolver().GetSurface()
	if name == "" || surface == "" {
		return name + surface
	}
	return name + " (" + surface + ")"
}
