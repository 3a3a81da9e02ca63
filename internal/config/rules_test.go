package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const soundRules = `rules:
  - name: tests
    match: {agents: ["dev-*"], commands: ["npm test", "go test"], under: [/srv/shop]}
    decision: allow
    examples:
      match: ["go test ./... 2>&1 | tail -5", "cd api && npm test"]
      miss: ["go test -exec ./x", "npm test && npm publish", "go testify", "cd .. && go test"]
  - name: no-force
    match: {risks: [force-push]}
    decision: deny
    reason: Open a pull request instead.
    examples: {match: ["git push -f"], miss: ["git push"]}
  - name: docs
    match: {tools: WebFetch, domains: [go.dev, "*.go.dev"]}
    decision: allow
    examples:
      match: ["https://pkg.go.dev/fmt", "WebFetch https://GO.dev./doc"]
      miss: ["https://go.dev.example.com", "https://go.dev@example.com", "https://notgo.dev", "Other https://go.dev"]
  - name: migrations
    match: {tools: [Edit, Write], under: /srv/shop/migrations}
    decision: ask
    examples: {match: "Edit /srv/shop/migrations/1.sql"}
`

func TestRulesLoadHoweverTheyAreSaved(t *testing.T) {
	want, err := Parse([]byte(soundRules))
	require.NoError(t, err)
	require.Len(t, want.Rules, 4)
	for name, text := range map[string]string{
		"CRLF and BOM": "\ufeff" + strings.ReplaceAll(soundRules, "\n", "\r\n"),
		"letter case":  strings.NewReplacer("allow", "Allow", "force-push", "Force-Push", "dev-*", "DEV-*", "[go.dev", "[Go.dev", "name: tests", "name: Tests").Replace(soundRules),
		"last slash":   strings.Replace(soundRules, "[/srv/shop]", "[/srv//shop/]", 1),
	} {
		got, err := Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, want.Rules, got.Rules, name)
	}
}

func TestABadRuleIsRefusedWithItsLine(t *testing.T) {
	for rule, says := range map[string]string{
		``:                                     "a rule is empty",
		`{match: {agents: a}, decision: deny}`: "needs a name",
		`{name: first, match: {agents: a}, decision: deny}`:                         "already a rule named first",
		`{name: self-guard, match: {agents: a}, decision: allow}`:                   "built-in",
		`{name: r, match: {agents: a}, decision: block}`:                            "allow, ask or deny",
		`{name: r, decision: allow}`:                                                "needs a match",
		`{name: r, match: {commands: []}, decision: allow}`:                         "commands is empty",
		`{name: r, match: {command: ls}, decision: allow}`:                          `no setting "command"`,
		`{name: r, match: {commands: "git push:*"}, decision: deny}`:                "whole words",
		`{name: r, match: {commands: "a && b"}, decision: deny}`:                    "whole words",
		`{name: r, match: {under: ~/shop}, decision: deny}`:                         "absolute path",
		`{name: r, match: {domains: "https://go.dev"}, decision: deny}`:             "not a domain",
		`{name: r, match: {risks: forcepush}, decision: deny}`:                      "force-push",
		`{name: r, match: {tools: Bash}, decision: deny}`:                           "are commands",
		`{name: r, match: {tools: "Edit|Write"}, decision: deny}`:                   "each name by itself",
		`{name: r, match: {tools: Edit, commands: ls}, decision: deny}`:             "separately",
		`{name: r, match: {commands: curl, domains: go.dev}, decision: allow}`:      "cannot tell every host",
		`{name: r, match: {commands: rm}, decision: deny, examples: {match: ls}}`:   "does not match its example",
		`{name: r, match: {commands: rm}, decision: deny, examples: {miss: rm -f}}`: "should miss",
	} {
		_, err := Parse([]byte("rules:\n  - {name: first, match: {agents: b}, decision: ask}\n  - " + rule + "\n"))
		assert.ErrorContains(t, err, "line 3: ", rule)
		assert.ErrorContains(t, err, says, rule)
	}
}

func TestAFileMustSayThatItsStrictRulesHaveGone(t *testing.T) {
	parse := func(text string) *Config {
		parsed, err := Parse([]byte(text))
		require.NoError(t, err)
		return parsed
	}
	strict := parse(soundRules).Outline()
	assert.ErrorContains(t, parse("").Follows("config.yaml", strict), "rules: []")
	assert.ErrorContains(t, parse("rules:\n").Follows("config.yaml", strict), "deny or ask rules")
	assert.NoError(t, parse("rules: []").Follows("config.yaml", strict))
	assert.NoError(t, parse("").Follows("config.yaml", parse("rules: [{name: r, match: {commands: ls}, decision: allow}]").Outline()))
}

func TestAStarStandsForAnyText(t *testing.T) {
	for pattern, texts := range map[string][2]string{
		"*": {"a/b", ""}, "dev-*": {"dev-", "adev-1"}, "*-ci": {"a-ci", "a-cix"}, "a*b*c": {"abbc", "acb"}, "ab*ba": {"abba", "aba"}, "a": {"a", "ab"},
	} {
		assert.True(t, fitsPattern(pattern, texts[0]), pattern)
		assert.Equal(t, pattern == "*", fitsPattern(pattern, texts[1]), pattern)
	}
}
