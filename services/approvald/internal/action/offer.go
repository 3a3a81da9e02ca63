package action

import (
	"slices"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// maxSuggestions is how many grants a person can weigh in one answer.
const maxSuggestions = 8

// offering is what a request offers before any rule has been applied.
type offering struct {
	decisions []pb.Decision
	grant     *pb.GrantOffer
	subject   *policy.GrantSubject
}

// Show fits the presentation and the GrantSubject to a verdict, in place of any earlier one.
func (r *Request) Show(verdict policy.Verdict) {
	shown := r.Record.Presentation
	shown.Decisions, shown.GrantOffer, r.GrantSubject = r.offering.decisions, r.offering.grant, r.offering.subject
	shown.AskRule, shown.AskReason = "", ""
	if exec := shown.GetExec(); exec != nil {
		exec.OpenParts = nil
	}
	if shown.GrantOffer != nil {
		shown.GrantOffer.Suggestion, r.GrantSubject.Suggested = nil, nil
	}
	switch {
	case verdict.Answer != nil:
	case verdict.Uncoverable != "":
		r.withholdAlways()
		if rule := verdict.AskRule; rule != nil {
			shown.AskRule, shown.AskReason = rule.Name, sanitize.Line(rule.Reason)
		}
	default:
		r.markOpenParts(verdict.Covers)
		r.suggest(verdict.Covers)
	}
}

// withholdAlways also keeps the request off the allowlist of a requester that has its own.
func (r *Request) withholdAlways() {
	shown := r.Record.Presentation
	shown.GrantOffer, r.GrantSubject, shown.Decisions = nil, nil, nil
	for _, decision := range r.offering.decisions {
		if decision == approval.AllowAlways {
			decision = approval.AllowOnce
		}
		if !slices.Contains(shown.Decisions, decision) {
			shown.Decisions = append(shown.Decisions, decision)
		}
	}
}

func (r *Request) markOpenParts(covers []policy.Cover) {
	exec := r.Record.Presentation.GetExec()
	if exec == nil || !slices.ContainsFunc(covers, func(cover policy.Cover) bool { return !cover.IsOpen() }) {
		return
	}
	var offsets []int
	for _, part := range r.Call.Parts() {
		offsets = append(offsets, part.Start, part.End)
	}
	positions := sanitize.Positions(r.Call.Action.GetExec().GetCommand(), offsets)
	for i, part := range r.Call.Parts() {
		if covers[i].IsOpen() {
			exec.OpenParts = append(exec.OpenParts, &pb.OpenPart{Start: int32(positions[part.Start]), End: int32(positions[part.End]), Obstacle: string(part.Obstacle)})
		}
	}
}

func (r *Request) suggest(covers []policy.Cover) {
	if r.Shapes == nil {
		return
	}
	shown, subject, suggestion := r.Record.Presentation, r.GrantSubject, &pb.Suggestion{}
	for i, part := range r.Shapes.Parts {
		switch {
		case !covers[i].IsOpen() || slices.Contains(subject.Suggested, part.Suggested):
		case part.Subject == "" || len(subject.Suggested) == maxSuggestions:
			suggestion.Partial = true
		default:
			subject.Suggested, suggestion.Subjects = append(subject.Suggested, part.Suggested), append(suggestion.Subjects, part.Subject)
		}
	}
	if len(suggestion.Subjects) == 0 {
		return
	}
	shown.GrantOffer.Suggestion = suggestion
	suggestion.ProjectSummary = policy.Summary(shown, &pb.GrantTerms{Suggested: true})
	if shown.GrantOffer.Session {
		suggestion.SessionSummary = policy.Summary(shown, &pb.GrantTerms{Suggested: true, SessionOnly: true})
	}
}
