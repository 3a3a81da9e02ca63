package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Examples are calls that a rule must match and must miss: command lines or, for a rule about tools, "TOOL [PATH or URL]".
type Examples struct {
	Match List `yaml:"match"`
	Miss  List `yaml:"miss"`
}

func (c *checker) examples(rule *Rule, index int) {
	for i, example := range rule.Examples.Match {
		if !rule.decides(example) {
			c.report(fmt.Errorf("the rule %s does not match its example %.100q; change one of them", rule.Name, example), "rules", index, "examples", "match", i)
		}
	}
	for i, example := range rule.Examples.Miss {
		if rule.decides(example) {
			c.report(fmt.Errorf("the rule %s matches %.100q, which it should miss; change one of them", rule.Name, example), "rules", index, "examples", "miss", i)
		}
	}
}

// decides reports whether the rule alone settles an example, asked by one of its agents in the first of its directories.
func (r *Rule) decides(example string) bool {
	m := r.Match
	m.Agents = nil
	call := m.exampleCall(example)
	if r.isStrict() {
		return m.Hits(call) == Sure
	}
	covered := false
	for _, part := range call.Parts() {
		switch {
		case m.Covers(call, &part):
			covered = true
		case part.NeedsCover():
			return false
		}
	}
	return covered
}

func (m *Match) exampleCall(example string) *Call {
	dir := slices.Concat(m.Under, List{"/project"})[0]
	tool, target, _ := strings.Cut(example, " ")
	if plainURL(example) != nil {
		tool, target = slices.Concat(m.Tools, List{"fetch"})[0], example
	} else if len(m.Tools) == 0 {
		exec := &pb.ExecAction{Command: example, Cwd: dir}
		return &Call{Kind: pb.Kind_KIND_EXEC, Risks: shell.Risks(example), Recalled: true, Action: &pb.Action{Kind: &pb.Action_Exec{Exec: exec}}}
	}
	workspace := &pb.Workspace{}
	if strings.Contains(target, "://") {
		workspace.Url = target
	} else if target != "" {
		workspace.Writes = []string{target}
	}
	plugin := &pb.PluginAction{ToolName: tool, Cwd: dir}
	return &Call{Kind: pb.Kind_KIND_PLUGIN, Action: &pb.Action{Kind: &pb.Action_Plugin{Plugin: plugin}, Workspace: workspace}}
}
