package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// The decisions of a rule.
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"
)

// The names of the built-in rules.
const (
	// SelfGuard denies a call that attacks the gate itself.
	SelfGuard = words.SelfGuard
	// PlainReads allows a line in which no part needs cover.
	PlainReads = words.PlainReads
)

const maxReasonLength = 500

// Rule decides about the requests that it matches, before any grant or person.
type Rule struct {
	Name     string `yaml:"name"`
	Match    Match  `yaml:"match"`
	Decision string `yaml:"decision"`
	// Reason reaches the agent with a denial, and reviewers with a question.
	Reason   string   `yaml:"reason"`
	Examples Examples `yaml:"examples"`
}

func (r Rule) isStrict() bool { return r.Decision != Allow }

func (c *checker) rules() {
	names := map[string]bool{}
	for i := range c.config.Rules {
		rule, faults := &c.config.Rules[i], len(c.faults)
		rule.Name, rule.Decision = strings.ToLower(rule.Name), strings.ToLower(rule.Decision)
		c.report(checkRuleName(rule.Name, names), "rules", i, "name")
		names[rule.Name] = true
		if !slices.Contains([]string{Allow, Ask, Deny}, rule.Decision) {
			c.report(errors.New("a rule's decision is allow, ask or deny"), "rules", i, "decision")
		}
		rule.Reason = strings.TrimSpace(rule.Reason)
		if utf8.RuneCountInString(rule.Reason) > maxReasonLength {
			c.report(fmt.Errorf("the reason is over the limit of %d characters", maxReasonLength), "rules", i, "reason")
		}
		c.match(&rule.Match, "rules", i)
		if len(c.faults) == faults {
			c.report(rule.checkReach(), "rules", i, "match")
		}
		if len(c.faults) == faults {
			c.examples(rule, i)
		}
	}
}

func checkRuleName(name string, taken map[string]bool) error {
	switch {
	case name == "":
		return errors.New("a rule needs a name, which its verdicts will carry")
	case name == SelfGuard || name == PlainReads:
		return fmt.Errorf("%s is the name of a built-in rule; choose another", name)
	case taken[name]:
		return fmt.Errorf("there is already a rule named %s; choose another name", name)
	}
	return CheckName(name)
}

func (r *Rule) checkReach() error {
	switch m := &r.Match; {
	case len(slices.Concat(m.Kinds, m.Agents, m.Tools, m.Domains, m.Risks, m.Commands, m.Under)) == 0:
		return errors.New(`a rule needs a match; for every request, write match: {agents: "*"}`)
	case r.Decision == Allow && len(m.Commands) > 0 && len(m.Domains) > 0:
		return errors.New("an allow rule cannot tell every host that a command reaches; keep domains for tools")
	}
	return nil
}

// match checks and normalizes the match of a route or a rule.
func (c *checker) match(m *Match, section string, index int) {
	each := func(name string, list List, check func(entry *string) error) {
		at := []any{section, index, "match", name}
		// A list that is given but empty looks like nothing, and would match everything.
		if len(list) == 0 {
			if _, given := c.locate(at); given {
				c.report(fmt.Errorf("%s is empty; fill it in, or remove it to match any", name), at...)
			}
		}
		for i := range list {
			c.report(check(&list[i]), append(at, i)...)
		}
	}
	lower := func(check func(string) error) func(*string) error {
		return func(entry *string) error {
			*entry = strings.ToLower(*entry)
			return check(*entry)
		}
	}
	each("kinds", m.Kinds, lower(func(kind string) error { return oneOf(kind, words.All[pb.Kind]()) }))
	each("risks", m.Risks, lower(func(risk string) error { return oneOf(risk, words.All[pb.Risk]()) }))
	each("agents", m.Agents, lower(checkAgent))
	each("tools", m.Tools, lower(checkTool))
	each("domains", m.Domains, lower(checkDomain))
	each("under", m.Under, cleanDirectory)
	each("commands", m.Commands, func(command *string) error {
		prefix, simple := shell.SimpleCommand(*command)
		if !simple {
			return fmt.Errorf("%.70q is not the start of one command; write whole words, like \"go test\", with no *, $, = or operator", *command)
		}
		m.prefixes = append(m.prefixes, prefix)
		return nil
	})
	c.report(m.checkKinds(), section, index, "match")
}

// checkKinds refuses a match that nothing can fit.
func (m *Match) checkKinds() error {
	lacks := func(kind pb.Kind) bool { return len(m.Kinds) > 0 && !slices.Contains(m.Kinds, words.Of(kind)) }
	switch {
	case len(m.Commands) > 0 && len(m.Tools) > 0:
		return errors.New("no request is both a command and a tool call; match commands and tools separately")
	case len(m.Commands) > 0 && lacks(pb.Kind_KIND_EXEC):
		return errors.New("commands are of the kind exec; add it to kinds, or remove kinds")
	case len(m.Tools) > 0 && lacks(pb.Kind_KIND_PLUGIN):
		return errors.New("tool calls are of the kind plugin; add it to kinds, or remove kinds")
	}
	return nil
}

func checkAgent(pattern string) error {
	if CheckName(strings.ReplaceAll(pattern, "*", "x")) != nil {
		return fmt.Errorf("%.70q is not a name; use 1 to %d of a-z 0-9 . _ - and * for any text", pattern, maxNameLength)
	}
	return nil
}

func checkTool(pattern string) error {
	switch {
	case strings.ContainsAny(pattern, "(),|"):
		return fmt.Errorf("%.70q is not a tool's name; list each name by itself, like [Edit, Write], and use under or domains to narrow it", pattern)
	case pattern == "bash":
		return errors.New("a shell's calls are commands, not tool calls; match them by commands, or by kinds: exec")
	}
	return nil
}

func checkDomain(pattern string) error {
	if !hostForm.MatchString(strings.TrimPrefix(pattern, "*.")) && pattern != "*" {
		return fmt.Errorf(`%.70q is not a domain; write example.com or "*.example.com", with no scheme, port or path`, pattern)
	}
	return nil
}

func cleanDirectory(dir *string) error {
	if !path.IsAbs(*dir) || strings.Contains(*dir, "*") {
		return fmt.Errorf("%.70q is not a directory's absolute path; write it out, like /srv/shop, with no ~ or *", *dir)
	}
	*dir = path.Clean(*dir)
	return nil
}
