package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlipThatWouldChangeTheMeaningIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"nodes: {deny: [system.rnu]}":                  `line 1: "system.rnu" is no node command`,
		"nodes:\n  deny:\n    - sms.send\n    - sms.*": `line 4: "sms.*" is no node command`,
		"nodes: {deny: System.Run}":                    `"System.Run" is no node command`,
		"limits: {pending: 10.000}":                    "line 1: write pending in plain digits",
		"limits:\n  requests_per_second: 0100":         "line 2: write requests_per_second in plain digits",
		"limits:\n  pending_per_requester:":            "line 2: write pending_per_requester in plain digits",
		"routes:\n  - match:\n    reviewers: ana":      "line 2: match is empty",
		"routes:\n  -\n  - reviewers: ana":             "line 2: a route is empty",
	} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
	for _, text := range []string{"limits: {pending: 10_000}", "nodes: {allow: lab.flash, deny: lab.flash}", "routes: [{match: {}}]", "routes: [{}]"} {
		_, err := Parse([]byte(text))
		assert.NoError(t, err, text)
	}
}

func TestANameThatStandsForNothingGetsAWarning(t *testing.T) {
	parsed, err := Parse([]byte(`
reviewers: {cy: {devices: [3f5c0a, 3f5c0a77]}}
nodes: {allow: [camera.snap, camera.snpa]}
routes:
  - {match: {agents: [billing, biling]}, reviewers: [ana, anna, cy]}
  - {match: {agents: billing, risks: force-push}, reviewers: ana}
  - {match: {risks: force-push}, reviewers: ana}
  - {reviewers: ana}
`))
	require.NoError(t, err)
	var messages []string
	for _, warning := range parsed.Warnings(Known{Agents: []string{"billing"}, Reviewers: []string{"ana"}, Devices: []string{"3f5c0a77"}}) {
		messages = append(messages, warning.Message)
	}
	assert.Equal(t, []string{
		"Route 1 is for the agent biling, which no token has.",
		"Route 1 names anna, who has no browser or chat account.",
		"Route 2 is never used, since an earlier one matches everything that it does.",
		`The device "3f5c0a" of cy is not paired.`,
		`nodes.allow has "camera.snpa", which is none of OpenClaw's commands.`,
	}, messages)
}
