// Package policy decides what becomes of a new request: whether a rule or a grant answers it, who reviews it, and what
// allow-always would grant. It is pure: the caller looks up the facts.
package policy

import (
	"slices"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

// Facts is all that Evaluate goes by.
type Facts struct {
	Config *config.Config
	Call   *config.Call
	// Breach is the finding of the built-in rule.
	Breach commandline.Breach
	// OnceOnly says that the requester wants a person every time.
	OnceOnly bool
	// Consent is who may review the request.
	Consent access.Consent
	// Shapes is nil if the request uses no grants. Grants holds the live ones for its shapes, newest first.
	Shapes *Shapes
	Grants map[keyring.Digest][]*Grant
}

// Verdict is what rules and grants make of a request.
type Verdict struct {
	// Answer is nil if a person is to be asked.
	Answer *approval.Settle
	// AskRule is the ask rule that matches, if any.
	AskRule *config.Rule
	// Uncoverable says why no allow rule or grant may answer, now or later. It is empty if one may.
	Uncoverable string
	// Covers has an entry for each of the call's Parts, unless the parts did not matter.
	Covers []Cover
}

// Cover is what lets one part through. The zero value is nothing.
type Cover struct {
	PlainRead bool
	Rule      string
	Grant     *Grant
}

// IsOpen reports whether the part needs a person.
func (c Cover) IsOpen() bool { return c == Cover{} }

// Evaluate goes by the built-in rule, deny rules, ask rules, and then allow rules and grants.
func Evaluate(facts Facts, names access.Names) Verdict {
	if facts.Breach != "" {
		return Verdict{Answer: denial(config.SelfGuard, "An agent may not do this, because "+string(facts.Breach)+". Ask a person to do it.")}
	}
	verdict := Restrict(facts.Config, facts.Call)
	if verdict.Answer != nil || verdict.Uncoverable != "" {
		return verdict
	}
	switch {
	case facts.OnceOnly:
		verdict.Uncoverable = "the requester wants a person every time"
	case facts.Shapes != nil || len(facts.Config.Rules) > 0:
		verdict.Covers = facts.cover(names)
		verdict.Answer = allowance(verdict.Covers)
	}
	return verdict
}

// Restrict applies the deny and ask rules, and the routes that take no grants.
func Restrict(current *config.Config, call *config.Call) (verdict Verdict) {
	for i := range current.Rules {
		rule := &current.Rules[i]
		if rule.Decision == config.Allow {
			continue
		}
		switch hit := rule.Match.Hits(call); {
		case hit == config.Sure && rule.Decision == config.Deny:
			reason, _ := sanitize.Note(rule.Reason)
			return Verdict{Answer: denial(rule.Name, reason)}
		case hit == config.Sure && verdict.AskRule == nil:
			verdict.AskRule, verdict.Uncoverable = rule, "the rule "+rule.Name+" asks"
		case hit == config.Maybe && verdict.Uncoverable == "":
			verdict.Uncoverable = "the rule " + rule.Name + " may apply to what cannot be seen"
		}
	}
	if verdict.Uncoverable == "" && current.BarsGrants(call) {
		verdict.Uncoverable = "its route takes no grants"
	}
	return verdict
}

// NamesRead reports whether a deny or ask rule applies to a plain read, which then may not pass in the hook.
// All that a plain read runs is known, so the only doubt that counts is about the files that it reaches.
func NamesRead(current *config.Config, call *config.Call) bool {
	return slices.ContainsFunc(current.Rules, func(rule config.Rule) bool {
		if rule.Decision == config.Allow {
			return false
		}
		hit := rule.Match.Hits(call)
		return hit == config.Sure || hit == config.Maybe && len(rule.Match.Under) > 0
	})
}

func denial(rule, reason string) *approval.Settle {
	return &approval.Settle{Decision: approval.Deny, Reason: pb.Reason_REASON_RULE, Rules: []string{rule}, Note: reason}
}

func (f *Facts) cover(names access.Names) []Cover {
	parts := f.Call.Parts()
	covers := make([]Cover, len(parts))
	ordinary := f.Call.IsOrdinary()
	for i := range parts {
		part := &parts[i]
		covers[i].PlainRead = !part.NeedsCover()
		if covers[i].IsOpen() && ordinary {
			covers[i].Rule = f.allowRule(part)
		}
		if covers[i].IsOpen() && f.Shapes != nil {
			covers[i].Grant = f.grant(f.Shapes.Parts[i].Covering, part.Risks, names)
		}
	}
	if f.Shapes == nil || !slices.ContainsFunc(covers, Cover.IsOpen) {
		return covers
	}
	if exact := f.grant(f.Shapes.whole(), f.Call.Risks, names); exact != nil {
		return slices.Repeat([]Cover{{Grant: exact}}, len(parts))
	}
	return covers
}

func (f *Facts) allowRule(part *commandline.Part) string {
	for i := range f.Config.Rules {
		if rule := &f.Config.Rules[i]; rule.Decision == config.Allow && rule.Match.Covers(f.Call, part) {
			return rule.Name
		}
	}
	return ""
}

func (f *Facts) grant(shapes []keyring.Digest, risks []pb.Risk, names access.Names) *Grant {
	for _, shape := range shapes {
		for _, grant := range f.Grants[shape] {
			if grant.Covers(RiskSetOf(risks), f.Consent, names) {
				return grant
			}
		}
	}
	return nil
}

// allowance names every rule and grant that was needed. It is nil if a part is open.
func allowance(covers []Cover) *approval.Settle {
	answer := &approval.Settle{Decision: approval.AllowOnce, Reason: pb.Reason_REASON_RULE}
	for _, cover := range covers {
		switch {
		case cover.IsOpen():
			return nil
		case cover.Rule != "" && !slices.Contains(answer.Rules, cover.Rule):
			answer.Rules = append(answer.Rules, cover.Rule)
		case cover.Grant != nil && !slices.Contains(answer.GrantIDs, cover.Grant.ID):
			answer.Reason, answer.GrantIDs = pb.Reason_REASON_GRANT, append(answer.GrantIDs, cover.Grant.ID)
		}
	}
	if len(answer.Rules)+len(answer.GrantIDs) == 0 {
		answer.Rules = []string{config.PlainReads}
	}
	return answer
}

// Overrule says why the configuration now in force ends an unused allow. It is empty if the allow stands.
func Overrule(current *config.Config, call *config.Call, outcome approval.Outcome) string {
	verdict := Restrict(current, call)
	switch {
	case verdict.Answer != nil:
		return "the rule " + verdict.Answer.Rules[0] + " now denies it"
	case outcome.Reason == pb.Reason_REASON_USER:
		return ""
	case verdict.AskRule != nil:
		return "the rule " + verdict.AskRule.Name + " now asks about it"
	case !current.RouteFor(call).TakesGrants():
		return "its route now takes no grants"
	}
	for _, name := range outcome.Rules {
		stillAllows := func(rule config.Rule) bool { return rule.Name == name && rule.Decision == config.Allow }
		if name != config.PlainReads && !slices.ContainsFunc(current.Rules, stillAllows) {
			return "the rule " + name + " has been removed"
		}
	}
	return ""
}
