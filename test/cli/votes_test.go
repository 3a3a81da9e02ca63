package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAPipelinesDeployEscalatesAndRunsOnceTwoOtherPeopleHaveVoted(t *testing.T) {
	phone := gw.NamedDevice("ben's phone")
	w := prepare(t, teststack.Options{Config: fmt.Sprintf(`
reviewers: {ben: {devices: %s}}
groups: {sre: [ana, ben, cy, eve], oncall: [dee]}
routes: [{reviewers: ["@sre"], approvals: 2, durable: true, escalate: [{after: 1s, reviewers: ["@oncall"]}]}]`, phone.ID)})
	w.Start()
	token := func(name, role, owner string) []string {
		return []string{"APPROVALD_TOKEN=" + strings.TrimSpace(w.MustCtl("token", "create", name, "--role", role, "--owner", owner))}
	}
	pipeline, ana, dee := token("ci", "agent", "ana"), token("ana", "reviewer", "ana"), token("dee", "reviewer", "dee")
	ben := w.StartEdge().Connect(gw.Options{Device: phone, Scopes: gw.Scopes("approvals"), Caps: []string{"approvals"}})
	ends(t, w.ctl(pipeline, "run", "--initiator", "", "--", "true"), 64, "--initiator is empty")

	deploy := w.ctl(pipeline, append([]string{"run", "--id", "deploy", "--initiator", "Eve"}, marked...)...)
	deploy.AwaitLog("2 different people, not counting ana, eve")
	assert.Contains(t, ben.Await("exec.approval.requested").Str("request.warningText"), "0 of 2")
	ends(t, w.ctl(ana, "allow", "deploy"), 1, "this request is your own")
	ends(t, w.Ctl("allow", "deploy"), 1, "only a named person")

	for method, params := range map[string]gw.Params{
		"approval.resolve":      {"id": "deploy", "kind": "exec", "decision": "allow-once"},
		"exec.approval.resolve": {"id": "deploy", "decision": "allow-once"},
	} {
		refusal := ben.Fails(method, params)
		assert.Equal(t, "APPROVAL_VOTE_RECORDED", refusal.Details.Str("reason"))
		assert.Contains(t, refusal.Message, "1 of 2: ben")
	}
	deploy.AwaitLog("1 of 2: ben")
	assert.Empty(t, ben.Received("exec.approval.resolved"))
	assert.Contains(t, w.MustCtl("pending"), "[1 of 2: ben")
	assert.Contains(t, w.MustCtl("reviewers", "remove", "ben", "--dry-run"), "deploy")
	assert.Zero(t, w.runs())

	teststack.Await(t, "the escalation", func() bool { return w.Get("deploy").GetEscalateTime() != nil })
	w.Restart()
	ends(t, w.ctl(dee, "show", "deploy"), 0, "1 of 2: ben", "Started by eve", "Escalated")
	ends(t, w.ctl(dee, "allow", "deploy"), 0, "allowed once by ben (cli), dee (terminal)")
	ends(t, deploy, 0)
	assert.Equal(t, 1, w.runs())
	assert.Contains(t, w.MustCtl("audit", "export"), `"initiator":"eve","needed":"2","owner":"ana","reason":"user","voters":"ben dee"`)

	w.open("other", argv("make"))
	ends(t, w.ctl(ana, "allow", "other"), 0, "has your vote, and is still pending, 1 of 2: ana (terminal)")
}
