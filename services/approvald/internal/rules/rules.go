// Package rules helps an admin to write rules: it tries them on an action or on the history, and proposes some.
// It changes nothing. What a rule decides is for policy to say.
package rules

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	// maxListed is the most changes or rules in one answer.
	maxListed = 100
	// readAhead is how much of the history is looked up at a time.
	readAhead = 256
)

// Service answers RuleService's calls.
type Service struct {
	Ledger *ledger.Ledger
	Grants *grants.Service
	// Config returns the configuration now in force.
	Config func() *config.Config
}

// configOf returns the configuration in a file's content, or with nil the one in force.
func (s Service) configOf(text []byte) (*config.Config, error) {
	if text == nil {
		return s.Config(), nil
	}
	parsed, err := config.Parse(text)
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "the configuration is refused: "+err.Error(), "Mend the file, and try again.")
	}
	return parsed, nil
}

// Test says what would decide an action.
func (s Service) Test(ctx context.Context, req *pb.TestRulesRequest) (*pb.TestRulesResponse, error) {
	current, err := s.configOf(req.Config)
	if err != nil {
		return nil, err
	}
	reader := s.Ledger.Reader(ctx)
	imagined, err := s.Grants.Imagine(reader, current, req.Token, req.Action)
	if err != nil {
		return nil, err
	}
	verdict, err := s.Grants.Evaluate(reader, current, imagined)
	if err != nil {
		return nil, err
	}
	response := &pb.TestRulesResponse{Ruling: rulingOf(verdict), Why: explain(verdict), Parts: partsOf(imagined, verdict)}
	route := current.RouteFor(imagined.Call)
	for i := range current.Routes {
		if route == &current.Routes[i] {
			response.Route = int32(i + 1)
		}
	}
	return response, nil
}

func partsOf(req *action.Request, verdict policy.Verdict) (rulings []*pb.PartRuling) {
	parts, shown := req.Call.Parts(), []rune(req.Record.Presentation.GetExec().GetCommand())
	var offsets []int
	for _, part := range parts {
		offsets = append(offsets, part.Start, part.End)
	}
	positions := sanitize.Positions(req.Call.Action.GetExec().GetCommand(), offsets)
	for i, cover := range verdict.Covers {
		part := parts[i]
		ruling := &pb.PartRuling{
			Text:      cmp.Or(string(shown[positions[part.Start]:positions[part.End]]), req.Record.Presentation.GetPlugin().GetToolName()),
			PlainRead: cover.PlainRead, Rule: cover.Rule, Obstacle: string(part.Obstacle), Risks: words.List(part.Risks),
		}
		if cover.Grant != nil {
			ruling.GrantId = cover.Grant.ID
		}
		if cover.IsOpen() {
			ruling.Suggested = req.Shapes.Parts[i].Subject
		}
		rulings = append(rulings, ruling)
	}
	return rulings
}

func rulingOf(verdict policy.Verdict) pb.Ruling {
	switch {
	case verdict.Answer == nil:
		return pb.Ruling_RULING_ASK
	case verdict.Answer.Decision == approval.Deny:
		return pb.Ruling_RULING_DENY
	}
	return pb.Ruling_RULING_ALLOW
}

func explain(verdict policy.Verdict) string {
	answer := verdict.Answer
	switch {
	case verdict.AskRule != nil:
		return withReason(verdict.Uncoverable, sanitize.Line(verdict.AskRule.Reason))
	case answer == nil:
		return cmp.Or(verdict.Uncoverable, "no rule or grant covers all of it")
	case answer.Decision == approval.Deny:
		return withReason("the rule "+answer.Rules[0]+" denies it", sanitize.Line(answer.Note))
	}
	var by []string
	for _, rule := range answer.Rules {
		by = append(by, "the rule "+rule)
	}
	for _, id := range answer.GrantIDs {
		by = append(by, "the grant "+id)
	}
	return "covered by " + strings.Join(by, " and ")
}

func withReason(what, reason string) string {
	if reason == "" {
		return what
	}
	return what + ": " + reason
}

// eachSettled visits the history from its latest record back to since.
func (s Service) eachSettled(ctx context.Context, since timestamp.Millis, visit func(*approval.Record)) error {
	reader, before := s.Ledger.Reader(ctx), store.Position{Resolved: math.MaxInt64}
	for {
		positions, err := store.HistoryPositions(reader, store.AllSettled(), since, before, readAhead)
		if len(positions) == 0 {
			return err
		}
		for _, position := range positions {
			record, err := store.Approval(reader, position.ID)
			if err != nil {
				return err
			}
			before = *position
			if record != nil { // It may have been pruned since.
				visit(record)
			}
		}
	}
}
