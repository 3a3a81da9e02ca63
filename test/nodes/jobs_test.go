package nodes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

var daily = params{"kind": "every", "everyMs": 86_400_000}

// job is a command job, driven through the gateway protocol.
type job struct {
	*world
	id string
}

func (w *world) commandJob(by *gatewaytest.Client, payload params) job {
	return job{w, by.Must("cron.add", params{"name": "nightly", "schedule": daily, "payload": with(payload, params{"kind": "command"})}).Str("id")}
}

func (j job) patch(patch params) gatewaytest.Value {
	return j.admin.Must("cron.update", params{"id": j.id, "patch": patch})
}

// start returns the run's approval, and a way to wait for its record.
func (j job) start() (*pb.Approval, func() gatewaytest.Value) {
	j.t.Helper()
	reply := j.admin.Begin("cron.run", params{"id": j.id, "waitTimeoutMs": teststack.Patience.Milliseconds()})
	return j.AwaitPending(1)[0], func() gatewaytest.Value { return j.admin.Result(reply).At("run") }
}

func (j job) answer(decision pb.Decision) gatewaytest.Value {
	j.t.Helper()
	approval, result := j.start()
	j.Resolve(approval, decision, "")
	return result()
}

func (j job) runUnasked() gatewaytest.Value {
	return j.admin.Must("cron.run", params{"id": j.id, "waitTimeoutMs": teststack.Patience.Milliseconds()}).At("run")
}

func TestAJobsCommandRunsOnlyAsApproved(t *testing.T) {
	const secret = "kept-from-the-ledger"
	w := startWith(t, "rules: [{name: no-wipe, match: {commands: [wipe]}, decision: deny}]")
	j := w.commandJob(w.admin, params{"argv": []string{"echo", "hello"}, "cwd": "/srv", "env": params{"WORD": secret}})
	assert.Contains(t, j.runUnasked().Str("error"), "no node")
	n := w.node()

	approval, result := j.start()
	assert.Equal(t, []string{"job nightly", "echo hello"}, []string{approval.GetPresentation().GetRequesterName(), approval.GetPresentation().GetExec().GetCommand()})
	assert.Equal(t, "already-running", w.admin.Must("cron.run", params{"id": j.id}).Str("reason"))
	w.Resolve(approval, deny, "")
	assert.Contains(t, result().Str("error"), "Denied")
	assert.Empty(t, n.runs())

	assert.Equal(t, "echo hello", j.answer(allowOnce).Str("summary"))
	require.Len(t, n.runs(), 1)
	assert.Equal(t, []string{"/srv", secret}, []string{n.runs()[0].Params.Str("cwd"), n.runs()[0].Params.Str("env.WORD")})

	// A grant lasts through a pause, and through no other change.
	j.answer(allowAlways)
	grant := w.admin.Must("exec.approval.grants.list", params{}).At("grants.0")
	assert.Equal(t, []string{j.id, "nightly"}, []string{grant.Str("cronJobId"), grant.Str("cronJobName")})
	j.patch(params{"enabled": false})
	j.patch(params{"enabled": true, "name": "nightly"})
	assert.Equal(t, "ok", j.runUnasked().Str("status"))
	twin := w.commandJob(w.admin, params{"argv": []string{"echo", "hello"}, "cwd": "/srv", "env": params{"WORD": secret}})
	assert.Equal(t, "error", twin.answer(deny).Str("status"), "another job has no part in it")
	j.patch(params{"description": "for a moment"})
	j.patch(params{"description": ""})
	assert.NotNil(t, w.admin.Must("exec.approval.grants.list", params{}).Get("grants.0.revokedAtMs"))

	for _, interrupt := range []func(){
		func() { j.patch(params{"payload": params{"kind": "command", "argv": []string{"echo", "other"}}}) },
		func() { w.admin.Must("cron.remove", params{"id": j.id}) },
	} {
		approval, result = j.start()
		interrupt()
		assert.Equal(t, "error", result().Str("status"))
		assert.Equal(t, pb.Status_STATUS_CANCELLED, w.Get(approval.GetId()).GetStatus())
	}
	assert.Contains(t, w.commandJob(w.admin, params{"argv": []string{"wipe", "all"}}).runUnasked().Str("error"), "no-wipe")
	assert.Len(t, n.runs(), 3)

	assert.Equal(t, "***", w.edge.Operator("read").Must("cron.get", params{"id": twin.id}).Str("payload.env.WORD"))
	w.assertNotKept(secret)
}

func TestAJobsCommandThatFailsOrIsRemoved(t *testing.T) {
	w := startWith(t, "jobs: {node: builder}\nrules: [{name: make, match: {commands: [make]}, decision: allow}]")
	w.add(gatewaytest.NewNode("other"))
	n := w.scripted(func(in invocation) answer {
		if in.Command == "system.run" && in.Params.Str("command.1") == "test" {
			return gatewaytest.Success(params{"exitCode": 2, "stderr": "cannot use " + in.Params.Str("env.LOGIN")})
		}
		return stallsOnRun(in)
	})
	failing := w.commandJob(w.admin, params{"argv": []string{"sh", "-lc", "check 'test'"}, "env": params{"LOGIN": "plain words"}})
	failed := failing.answer(allowOnce)
	assert.Equal(t, []string{"failed", "the command exited with status 2", "cannot use ***"}, []string{failed.Str("completionStatus"), failed.Str("error"), failed.Str("summary")})

	stalled := w.commandJob(w.admin, params{"argv": []string{"make", "release"}, "cwd": "/srv"})
	assert.Nil(t, w.admin.Must("cron.run", params{"id": stalled.id, "waitTimeoutMs": 1}).Get("run"))
	teststack.Await(t, "the rule to let it run", func() bool { return len(n.runs()) == 2 })
	assert.NotNil(t, stalled.patch(params{"description": "it goes on"}).Get("state.runningAtMs"))
	w.admin.Must("cron.remove", params{"id": stalled.id})
	teststack.Await(t, "the node to be told to stop", func() bool { return len(n.Heard("node.invoke.cancel")) == 1 })
	assert.Equal(t, []string{"the job was removed"}, w.admin.Must("cron.runs", params{"id": stalled.id}).Each("entries", "error"))
}

// strictAboutShells follows OpenClaw's node host, which in `sh -lc` takes no operator and no script, and needs rawCommand.
func strictAboutShells(in invocation) answer {
	script := in.Params.Str("command.2")
	if in.Params.Str("command.1") == "-lc" && in.Command == "system.run.prepare" &&
		(in.Params.Str("rawCommand") != script || strings.ContainsAny(script, ";&|<>") || strings.HasPrefix(script, "./")) {
		return gatewaytest.Failure("INVALID_REQUEST")
	}
	return gatewaytest.Echo(in)
}

func TestACommandThatCannotRunIsRefusedWhenItIsScheduled(t *testing.T) {
	w := start(t)
	jobs := w.Client("admin").Jobs()
	inShell := func(script string) params { return params{"argv": []string{"sh", "-lc", script}} }
	add := func(node, script string) error {
		_, err := jobs.CreateJob(t.Context(), &pb.CreateJobRequest{Definition: &pb.JobDefinition{
			Schedule: &pb.Schedule{Kind: &pb.Schedule_Cron{Cron: &pb.CronSchedule{Expression: "@yearly"}}},
			Task:     &pb.JobDefinition_Command{Command: &pb.JobCommand{Node: node, Argv: []string{"sh", "-lc", script}}},
		}})
		return err
	}
	assert.ErrorContains(t, add("", "dump | gzip"), "into a script on the node", "with no node to ask")
	assert.NoError(t, add("", "grep 'a|b' log"))

	n := w.scripted(strictAboutShells)
	assert.ErrorContains(t, add("", "dump | gzip"), "the node refuses this command: scripted failure")
	assert.ErrorContains(t, add("bilder", "dump"), "no node named")
	assert.Equal(t, "sh -lc ls *.log", w.commandJob(w.admin, inShell("ls *.log")).answer(allowOnce).Str("summary"))
	j := w.commandJob(w.admin, inShell("./nightly.sh 'all of it'"))
	assert.Equal(t, "./nightly.sh all of it", j.answer(allowOnce).Str("summary"))

	stored, err := jobs.GetJob(t.Context(), &pb.GetJobRequest{Id: j.id})
	require.NoError(t, err)
	change := &pb.UpdateJobRequest{Id: j.id, Definition: stored.GetJob().GetDefinition()}
	change.Definition.GetCommand().Argv[2] = "dump > all.sql"
	_, err = jobs.UpdateJob(t.Context(), change)
	assert.ErrorContains(t, err, "the node refuses")
	change.Definition.Enabled = new(false)
	_, err = jobs.UpdateJob(t.Context(), change)
	require.NoError(t, err, "a paused job may wait for its node to be made ready")
	_, err = jobs.SetJobEnabled(t.Context(), &pb.SetJobEnabledRequest{Id: j.id, Enabled: true})
	assert.ErrorContains(t, err, "the node refuses")
	assert.Contains(t, j.runUnasked().Str("error"), "into a script on the node")
	assert.Len(t, n.runs(), 2)

	w.add(gatewaytest.NewNode("other"))
	assert.ErrorContains(t, add("", "dump"), "several nodes")
}

func TestManyJobsAtOnceTakeTurnsOnTheirNode(t *testing.T) {
	const jobs, atOnce = 12, 8
	w := startWith(t, "rules: [{name: make, match: {commands: [make]}, decision: allow}]")
	n := w.scripted(stallsOnRun)
	w.commandJob(w.admin, params{"argv": []string{"unanswered"}}).start()
	for range jobs {
		w.admin.Must("cron.run", params{"id": w.commandJob(w.admin, params{"argv": []string{"make", "all"}, "cwd": "/srv"}).id})
	}
	teststack.Await(t, "all to be allowed", func() bool {
		return len(n.runs()) >= atOnce && len(w.admin.Must("approval.history", params{}).List("items")) == jobs
	})
	require.Len(t, n.runs(), atOnce)
	n.socket.Must("node.invoke.result", n.Result(n.runs()[0], gatewaytest.Echo(n.runs()[0])))
	teststack.Await(t, "the next to take its place", func() bool { return len(n.runs()) == atOnce+1 })
}

func TestWhoIsBehindAJobDoesNotVoteOnIt(t *testing.T) {
	w := startWith(t, "routes: [{reviewers: [ana, ben, cy, dee], independent: true}]")
	n := w.node()
	as := func(person string, role pb.TokenRole) *sdk.Client {
		made, err := w.Client("admin").Admin().CreateToken(t.Context(), &pb.CreateTokenRequest{Name: person + "-" + sdk.NewID(), Role: role, Owner: person})
		require.NoError(t, err)
		return w.Dial(made.GetSecret())
	}
	reviewers := map[string]*sdk.Client{}
	for _, person := range []string{"ana", "ben", "cy", "dee"} {
		reviewers[person] = as(person, pb.TokenRole_TOKEN_ROLE_REVIEWER)
	}
	j := w.commandJob(w.admin, params{"argv": []string{"echo", "hello"}})
	stored, err := w.Client("admin").Jobs().GetJob(t.Context(), &pb.GetJobRequest{Id: j.id})
	require.NoError(t, err)
	d := stored.GetJob().GetDefinition()
	made, err := as("ana", pb.TokenRole_TOKEN_ROLE_ADMIN).Jobs().CreateJob(t.Context(), &pb.CreateJobRequest{Definition: d})
	require.NoError(t, err)
	j.id = made.GetJob().GetId()
	change := func(person string) {
		_, err := as(person, pb.TokenRole_TOKEN_ROLE_ADMIN).Jobs().UpdateJob(t.Context(), &pb.UpdateJobRequest{Id: j.id, Definition: d})
		require.NoError(t, err)
	}
	d.GetCommand().Cwd = "/srv"
	change("ben")
	d.Description = "only words"
	change("cy")

	approval, result := j.start()
	allow := func(person string) error {
		_, err := reviewers[person].Approvals().ResolveApproval(t.Context(), &pb.ResolveApprovalRequest{Id: approval.GetId(), Kind: pb.Kind_KIND_EXEC, Decision: allowOnce})
		return err
	}
	for _, person := range []string{"ana", "ben", "cy"} {
		assert.Equal(t, pb.ErrorReason_ERROR_REASON_CANNOT_ALLOW, sdk.Reason(allow(person)), person)
	}
	assert.Empty(t, n.runs())
	require.NoError(t, allow("dee"))
	assert.Equal(t, "ok", result().Str("status"))
}
