package rules

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const defaultMinAllows = 3

// habit is what one allow rule would cover.
type habit struct{ agent, project, command, tool, domain string }

// Suggest proposes a rule for each habit that people have allowed often enough, and never denied.
func (s Service) Suggest(ctx context.Context, req *pb.SuggestRulesRequest) (*pb.SuggestRulesResponse, error) {
	current, allows, denied := s.Config(), map[habit]int32{}, map[habit]bool{}
	err := s.eachSettled(ctx, timestamp.FromProto(req.Since), func(r *approval.Record) {
		if r.Outcome.Reason != pb.Reason_REASON_USER {
			return
		}
		for found := range habitsOf(current, r) {
			allows[found]++
			denied[found] = denied[found] || deniedByPerson(r)
		}
	})
	maps.DeleteFunc(allows, func(h habit, times int32) bool {
		return denied[h] || uint32(times) < cmp.Or(req.MinAllows, defaultMinAllows)
	})
	habits := slices.SortedFunc(maps.Keys(allows), func(a, b habit) int {
		return cmp.Or(cmp.Compare(allows[b], allows[a]), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	response, names := &pb.SuggestRulesResponse{}, namesIn(current)
	for _, h := range habits[:min(len(habits), maxListed)] {
		response.Rules = append(response.Rules, h.rule(names, allows[h]))
	}
	return response, err
}

func namesIn(current *config.Config) map[string]bool {
	names := map[string]bool{config.SelfGuard: true, config.PlainReads: true}
	for _, rule := range current.Rules {
		names[rule.Name] = true
	}
	return names
}

func (h habit) rule(taken map[string]bool, allows int32) *pb.SuggestedRule {
	return &pb.SuggestedRule{
		Name: h.name(taken), AgentId: h.agent, Under: h.project, Commands: listOf(h.command), Tools: listOf(h.tool), Domains: listOf(h.domain), Allows: allows,
	}
}

// habitsOf returns what would be suggested for the parts of a record that the rules in force leave open.
func habitsOf(current *config.Config, r *approval.Record) map[habit]bool {
	where := habit{agent: r.Source.AgentId, project: r.Presentation.GetGrantOffer().GetProject()}
	if config.CheckName(where.agent) != nil || where.project == "" || isAltered(where.project) || r.Presentation.GetExec().GetNodeId() != "" {
		return nil
	}
	call := policy.Recall(r.Kind, r.Presentation)
	verdict := recalledVerdict(current, call, r)
	if verdict.Answer != nil || verdict.AskRule != nil || !call.IsOrdinary() || !current.RouteFor(call).TakesGrants() {
		return nil
	}
	habits := map[habit]bool{}
	for i, part := range call.Parts() {
		if found, ok := where.of(r, part); ok && (verdict.Covers == nil || verdict.Covers[i].IsOpen()) {
			habits[found] = true
		}
	}
	return habits
}

func (h habit) of(r *approval.Record, part commandline.Part) (_ habit, ok bool) {
	if r.Kind == pb.Kind_KIND_EXEC {
		h.command = shell.Join(part.Suggested)
		_, simple := shell.SimpleCommand(h.command)
		return h, part.NeedsCover() && simple && !isAltered(h.command)
	}
	// Only the suggestion that was stored tells an edit from another call.
	subjects := r.Presentation.GetGrantOffer().GetSuggestion().GetSubjects()
	if len(subjects) == 0 {
		return h, false
	}
	h.tool = r.Presentation.GetPlugin().GetToolName()
	if host, fetches := strings.CutPrefix(subjects[0], policy.FetchesSubject); fetches {
		h.domain, _, _ = strings.Cut(host, ":")
	}
	return h, !isAltered(h.tool)
}

// isAltered reports text that may hold a mask or an escape, or that a rule would read as a pattern.
func isAltered(text string) bool { return strings.ContainsAny(text, `*\`) }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// name returns a name that is not yet taken, and takes it.
func (h habit) name(taken map[string]bool) string {
	words := notInName.ReplaceAllString(strings.ToLower(h.command+h.tool+" "+h.domain), "-")
	base := cmp.Or(strings.Trim(fmt.Sprintf("%.40s", words), "-"), "rule")
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(base, "-", n)
	}
	taken[name] = true
	return name
}

func listOf(entry string) []string {
	if entry == "" {
		return nil
	}
	return []string{entry}
}
