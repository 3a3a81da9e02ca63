package rules

import (
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

var rulings = map[string]pb.Ruling{config.Allow: pb.Ruling_RULING_ALLOW, config.Ask: pb.Ruling_RULING_ASK, config.Deny: pb.Ruling_RULING_DENY}

// List returns the configured rules.
func (s Service) List() *pb.ListRulesResponse {
	response := &pb.ListRulesResponse{}
	for _, rule := range s.Config().Rules {
		m := rule.Match
		response.Rules = append(response.Rules, &pb.Rule{
			Name: rule.Name, Ruling: rulings[rule.Decision], Reason: sanitize.Line(rule.Reason),
			Kinds: shown(m.Kinds), Agents: shown(m.Agents), Commands: shown(m.Commands), Tools: shown(m.Tools),
			Domains: shown(m.Domains), Under: shown(m.Under), Risks: shown(m.Risks),
		})
	}
	return response
}

func shown(list config.List) (lines []string) {
	for _, entry := range list {
		lines = append(lines, sanitize.Line(entry))
	}
	return lines
}
