package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const maxSummaryLength = 200

// Replay says which settled requests a configuration would have decided differently.
func (s Service) Replay(ctx context.Context, req *pb.ReplayRulesRequest) (*pb.ReplayRulesResponse, error) {
	next, err := s.configOf(req.Config)
	if err != nil {
		return nil, err
	}
	response, changes := &pb.ReplayRulesResponse{Was: &pb.RulingCounts{}, Now: &pb.RulingCounts{}}, map[string]*pb.RulingChange{}
	err = s.eachSettled(ctx, timestamp.FromProto(req.Since), func(r *approval.Record) {
		was := pastRuling(r)
		now, why := replay(next, r)
		if now == pb.Ruling_RULING_UNSPECIFIED {
			response.Unknown, now = response.Unknown+1, was
		}
		count(response.Was, was)
		count(response.Now, now)
		if now == was {
			return
		}
		key := fmt.Sprint(was, now, why)
		if changes[key] == nil {
			changes[key] = &pb.RulingChange{Was: was, Now: now, Why: why}
			response.Changes = append(response.Changes, changes[key])
		}
		note(changes[key], r)
	})
	slices.SortStableFunc(response.Changes, func(a, b *pb.RulingChange) int { return cmp.Compare(b.Count, a.Count) })
	response.Changes = response.Changes[:min(len(response.Changes), maxListed)]
	return response, err
}

func pastRuling(r *approval.Record) pb.Ruling {
	switch reason := r.Outcome.Reason; {
	case reason != pb.Reason_REASON_RULE && reason != pb.Reason_REASON_GRANT:
		return pb.Ruling_RULING_ASK
	case r.Status == approval.Allowed:
		return pb.Ruling_RULING_ALLOW
	}
	return pb.Ruling_RULING_DENY
}

// replay takes grants and the built-in rule to decide as they did. Its ruling is unspecified if it cannot tell.
func replay(next *config.Config, r *approval.Record) (_ pb.Ruling, why string) {
	call := policy.Recall(r.Kind, r.Presentation)
	verdict := recalledVerdict(next, call, r)
	switch unsure := verdict.Uncoverable != "" && verdict.AskRule == nil; {
	case slices.Contains(r.Outcome.Rules, config.SelfGuard):
		return pb.Ruling_RULING_DENY, ""
	case unsure && r.Kind == pb.Kind_KIND_PLUGIN && next.RouteFor(call).TakesGrants() && policy.Restrict(next, call).Uncoverable != "":
		return pb.Ruling_RULING_UNSPECIFIED, ""
	case verdict.Answer != nil && slices.Contains(verdict.Answer.Rules, config.PlainReads):
		// Its requester asked all the same, so it did not vouch for them.
		return pastRuling(r), ""
	case r.Outcome.Reason == pb.Reason_REASON_GRANT && !unsure && policy.Overrule(next, call, r.Outcome) == "":
		return pb.Ruling_RULING_ALLOW, ""
	}
	return rulingOf(verdict), explain(verdict)
}

func recalledVerdict(current *config.Config, call *config.Call, r *approval.Record) policy.Verdict {
	// An ask rule takes allow-always off the offer, and a rule's allow needed it.
	mayCover := r.Offers(approval.AllowAlways) || r.Presentation.AskRule != "" || pastRuling(r) == pb.Ruling_RULING_ALLOW
	return policy.Evaluate(policy.Facts{Config: current, Call: call, OnceOnly: !mayCover}, nil)
}

func count(counts *pb.RulingCounts, ruling pb.Ruling) {
	switch ruling {
	case pb.Ruling_RULING_ALLOW:
		counts.Allowed++
	case pb.Ruling_RULING_DENY:
		counts.Denied++
	default:
		counts.Asked++
	}
}

// note adds a record to a change. One that a person denied is the example that matters most.
func note(change *pb.RulingChange, r *approval.Record) {
	change.Count++
	denied := deniedByPerson(r)
	if denied {
		change.DeniedByPeople++
	}
	if change.Count == 1 || denied && change.DeniedByPeople == 1 {
		change.ApprovalId, change.Summary = r.ID, chattext.Cut(r.Summary(), maxSummaryLength)
	}
}

func deniedByPerson(r *approval.Record) bool {
	return r.Outcome.Reason == pb.Reason_REASON_USER && r.Status == approval.Denied
}
