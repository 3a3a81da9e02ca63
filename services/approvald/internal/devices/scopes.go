package devices

import (
	"regexp"
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/access"
)

// The roles in which a device can be paired.
const (
	RoleOperator = "operator"
	RoleNode     = "node"
)

var (
	// reviewerScopes lacks operator.write, which would let a reviewer's browser run commands on nodes.
	reviewerScopes = []string{access.ScopeApprovals, access.ScopeRead}
	// phoneScopes is what a limited setup code hands to a phone app.
	phoneScopes = []string{access.ScopeApprovals, "operator.questions", access.ScopeRead, "operator.talk.secrets", access.ScopeWrite}
	knownScopes = union(phoneScopes, []string{access.ScopeAdmin, access.ScopePairing, access.ScopeTalk})

	scopeForm = regexp.MustCompile(`^operator\.[a-z][a-z.-]{0,31}$`)
)

// wellFormed drops repeats and what cannot be an operator scope. One that a later client invents is kept.
func wellFormed(scopes []string) (kept []string) {
	for _, scope := range scopes {
		if scopeForm.MatchString(scope) && !slices.Contains(kept, scope) {
			kept = append(kept, scope)
		}
	}
	return kept
}

// covers reports whether held implies every one of wanted.
func covers(held, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(scope string) bool { return !access.Implies(held, scope) })
}

// implied returns those of candidates that held implies.
func implied(held []string, candidates ...string) []string {
	return slices.DeleteFunc(slices.Clone(candidates), func(scope string) bool { return !access.Implies(held, scope) })
}

// tokenScopes spells out read and write where they are implied, as clients expect of a token.
func tokenScopes(scopes []string) []string {
	return union(scopes, implied(scopes, access.ScopeRead, access.ScopeWrite))
}

// union returns the sorted words of all lists.
func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
