package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/quorum"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const teams = "groups: {SRE: [Ana, ben, ana], security: [cy], leads: [cy], oncall: dee}\nchannels: {telegram: {}}\nroutes:\n  - "

func TestRoutesWithVotesAreRead(t *testing.T) {
	loaded, err := Parse([]byte(teams + `{approvals: {Sre: 1, "@security": "1"}, step_up: Passkey, escalate: [{after: 10m, reviewers: "@OnCall", channels: telegram}]}
  - {reviewers: [cy], approvals: 2, escalate: [{after: 1h, reviewers: [dee]}]}
  - {reviewers: [cy], approvals: 1}`))
	require.NoError(t, err)
	route := loaded.Routes[0]
	assert.Equal(t, List{"ana", "ben"}, loaded.Groups["sre"])
	assert.Equal(t, quorum.Need{Total: 2, Groups: map[string]int{"sre": 1, "security": 1}}, route.Need())
	reviewers, channels := route.Eventually()
	assert.ElementsMatch(t, List{"@sre", "@security", "@oncall"}, reviewers)
	assert.Equal(t, List{"telegram"}, channels)
	assert.Equal(t, StepUpPasskey, route.StepUp)
	assert.True(t, route.IsIndependent())
	assert.False(t, route.TakesGrants())
	assert.False(t, loaded.Routes[2].HasQuorum())
}

func TestRoutesThatCannotWorkAreRefused(t *testing.T) {
	for route, want := range map[string]string{
		`{reviewers: ["@sre", ana], approvals: 3}`:                  "needs 3 different people, and its reviewers are 2 in all",
		`{approvals: {security: 1, leads: 1}}`:                      "needs 1 from leads and 1 from security",
		`{reviewers: ["@sre"], approvals: {sre: 1, security: 1}}`:   "could never allow",
		`{independent: true}`:                                       "needs a listed person",
		`{reviewers: ["@srs"]}`:                                     `no group "srs"`,
		`{reviewers: [@sre]}`:                                       `like "@sre"`,
		`{approvals: {ana: 1}}`:                                     `no group "ana"`,
		`{approvals: {sre: 1, SRE: 1}}`:                             "listed twice",
		`{reviewers: ["@sre"], approvals: 0}`:                       "a number from 1 to 20",
		`{reviewers: ["@sre"], approvals: 1.9}`:                     "a number from 1 to 20",
		`{reviewers: ["@sre"], approvals: {}}`:                      "a number from 1 to 20",
		`{reviewers: ["@sre"], approvals: {sre: }}`:                 "a number from 1 to 20",
		`{reviewers: ["@sre"], approvals: }`:                        "approvals is empty",
		`{reviewers: ["@sre"], step_up: ""}`:                        "step_up is empty",
		`{reviewers: ["@sre"], step_up: totp}`:                      "not one of passkey",
		`{reviewers: ["@sre"], approvals: 2, grants: true}`:         "no grant applies",
		`{reviewers: ["@sre"], approvals: 2, independent: false}`:   "always independent",
		`{escalate: [{reviewers: dee}]}`:                            "needs a time",
		`{escalate: [{after: 1m}]}`:                                 "needs reviewers or channels",
		`{escalate: [{after: 1m, channels: qq}]}`:                   `no channel "qq"`,
		`{escalate: [{after: 2m, reviewers: a}, {after: 1m}]}`:      "counts from the request",
		`{escalate: [{after: 1m, reviewers: [dee], approvals: 1}]}`: `no setting "approvals"`,
	} {
		_, err := Parse([]byte(teams + route))
		assert.ErrorContains(t, err, want, route)
		assert.ErrorContains(t, err, "line 4", route)
	}
	_, err := Parse([]byte(`groups: {all: ["@sre"], sre: [ana]}`))
	assert.ErrorContains(t, err, "a group cannot hold another")
}

func TestAHiddenCommandTakesTheRouteWithTheQuorum(t *testing.T) {
	loaded, err := Parse([]byte(teams + `{match: {commands: [kubectl apply]}, reviewers: ["@sre"], approvals: 2}
  - {reviewers: [dee]}`))
	require.NoError(t, err)
	for command, route := range map[string]int{"kubectl apply -f x": 0, `$(echo kubectl) apply -f x`: 0, "make test": 1} {
		call := &Call{Kind: pb.Kind_KIND_EXEC, Action: &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: command}}}}
		assert.Same(t, &loaded.Routes[route], loaded.RouteFor(call), command)
	}
}
