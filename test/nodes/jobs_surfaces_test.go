package nodes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestJobsMessagesAndSkillsOnEachSurface(t *testing.T) {
	w := start(t)
	n := w.node()
	checkJobsCommand(t, w)
	checkTextForAgents(t, w)
	checkJobPatches(t, w)
	checkJobsOverREST(t, w)
	checkSkills(t, w, n)
}

func checkJobsCommand(t *testing.T, w *world) {
	assert.Contains(t, w.MustCtl("jobs", "add", "--name", "backup", "--cron", "30 3 * * *", "--tz", "Asia/Tokyo", "--node", "builder", "--", "echo", "saved"), "runs next at")
	assert.Contains(t, w.MustCtl("jobs"), "30 3 * * * Asia/Tokyo")
	waiting := w.Ctl("jobs", "run", "backup", "--wait")
	approval := w.AwaitPending(1)[0]
	w.Resolve(approval, allowAlways, "")
	require.Zero(t, waiting.Wait(), waiting.Logs())
	assert.Equal(t, "echo saved\n", waiting.Stdout())
	assert.Contains(t, w.MustCtl("jobs", "runs", "backup"), approval.GetId())

	// The gateway's defaults are no change to a native job, and its node stays through one that is.
	j := job{w, w.admin.Must("cron.list", params{}).Str("jobs.0.id")}
	j.patch(params{"enabled": false})
	assert.Equal(t, "ok", j.runUnasked().Str("status"))
	j.patch(params{"payload": params{"kind": "command", "cwd": "/srv"}})
	w.MustCtl("jobs", "edit", "backup", "--exact")
	w.MustCtl("jobs", "edit", "backup", "--cron", "0 * * * *")
	assert.Zero(t, w.admin.Must("cron.get", params{"id": j.id}).Get("schedule.staggerMs"))
	w.MustCtl("jobs", "edit", "backup", "--every", "2h")
	assert.Regexp(t, `(?s)echo saved.*builder.*/srv.*every 2h.*paused`, w.MustCtl("jobs", "show", j.id))
	w.MustCtl("jobs", "remove", "backup")
}

func checkTextForAgents(t *testing.T, w *world) {
	waiting := w.Ctl("inbox", "--wait", "1m", "--ack")
	id := w.admin.Must("cron.add", params{
		"schedule": params{"kind": "at", "at": time.Now().UTC().Format("2006-01-02T15:04:05")}, "payload": params{"kind": "agentTurn", "message": "sum up the night", "model": "m"},
	}).Str("id")
	w.admin.Await("cron", "jobId", id, "action", "removed")
	var actions []string
	for _, event := range w.admin.Received("cron") {
		if event.Str("jobId") == id {
			actions = append(actions, event.Str("action"))
		}
	}
	assert.Equal(t, []string{"added", "started", "finished", "removed"}, actions)
	require.Zero(t, waiting.Wait(), waiting.Logs())
	assert.Contains(t, waiting.Stdout(), "sum up the night")

	assert.Equal(t, false, w.admin.Must("wake", params{"mode": "now", "text": " "}).Get("ok"))
	w.admin.Must("wake", params{"mode": "next-heartbeat", "text": "the deploy is done"})
	left, err := w.Client("agent").Inbox().ListMessages(t.Context(), &pb.ListMessagesRequest{})
	require.NoError(t, err)
	require.Len(t, left.GetMessages(), 1)
	assert.True(t, left.GetMessages()[0].GetCanWait())
	assert.Contains(t, w.MustCtl("inbox", "ack", left.GetMessages()[0].GetId()), "Still waiting: 0")
	assert.Contains(t, w.MustCtl("audit", "list"), "message.acknowledged")
}

func checkJobPatches(t *testing.T, w *world) {
	j := job{w, w.admin.Must("cron.add", params{"schedule": daily, "payload": params{"kind": "agentTurn", "message": "hello", "model": "m"}}).Str("id")}
	patched := j.patch(params{"payload": params{"kind": "agentTurn", "model": nil, "thinking": "low"}, "delivery": params{"channel": "last"}})
	assert.JSONEq(t, `{"kind": "agentTurn", "message": "hello", "thinking": "low"}`, patched.At("payload").String())
	assert.JSONEq(t, `{"mode": "announce", "channel": "last"}`, patched.At("delivery").String())
	assert.Equal(t, true, j.patch(params{"schedule": params{"kind": "at", "at": time.Now().AddDate(1, 0, 0).Format(time.DateOnly)}}).Get("deleteAfterRun"))
	assert.Nil(t, j.patch(params{"schedule": daily}).Get("deleteAfterRun"))
	for _, patch := range []params{
		{"sessionTarget": "main"}, {"surprise": 1}, {"trigger": params{"script": "x"}}, {"payload": params{"kind": "agentTurn", "cwd": "/"}},
		{"payload": params{"kind": "script", "script": "x"}}, {"schedule": params{"kind": "on-exit", "command": "x"}}, {"state": params{}},
	} {
		assert.Equal(t, "INVALID_REQUEST", w.admin.Fails("cron.update", params{"id": j.id, "patch": patch}).Code, "%v", patch)
	}
	assertClaimRefused(t, w.admin.Fails("cron.update", params{"id": j.id, "patch": params{}, "expectedConfigRevision": patched.Str("configRevision")}), "CRON_JOB_CHANGED")
	assertClaimRefused(t, w.admin.Fails("cron.runs", params{"jobId": "none"}), "CRON_JOB_NOT_FOUND")
}

func checkSkills(t *testing.T, w *world, n node) {
	skill := func(name, declared string) params {
		return params{"name": name, "description": "Greets", "content": "\ufeff---\r\nname: " + declared + "\r\ndescription: Greets\r\n---\r\nSay hello."}
	}
	listed := func() []string { return w.admin.Must("skills.status", params{}).Each("skills", "name") }
	published := n.socket.Must("node.skills.update", params{"skills": []params{skill("wave", "wave"), skill("poses", "other"), skill("wave", "again")}})
	assert.Equal(t, []string{"poses", "wave"}, published.Each("skills", "name"))
	w.admin.Await("skills.changed", "reason", "remote-node")
	assert.Equal(t, []string{"wave"}, listed())
	for _, bad := range []params{skill("two--hyphens", "x"), with(skill("large", "large"), params{"content": strings.Repeat("x", 64<<10+1)})} {
		assert.Equal(t, "INVALID_REQUEST", n.socket.Fails("node.skills.update", params{"skills": []params{bad}}).Code)
	}
	second, shellless := w.add(gatewaytest.NewNode("second")), w.node("system.which")
	for _, other := range []node{second, shellless} {
		other.socket.Must("node.skills.update", params{"skills": []params{skill("wave", "wave")}})
	}
	assert.ElementsMatch(t, []string{n.ID[:24] + "-wave", second.ID[:24] + "-wave"}, listed())
	second.socket.Close()
	teststack.Await(t, "its skills to go with a node", func() bool { return len(listed()) == 1 })
}

func checkJobsOverREST(t *testing.T, w *world) {
	definition := params{"definition": params{"schedule": params{"every": params{"interval": "3600s"}}, "text": params{"text": "over REST"}}}
	w.rest(403, "agent", "POST", "/jobs", definition)
	id := w.rest(200, "admin", "POST", "/jobs", definition).Str("job.id")
	w.rest(409, "admin", "PUT", "/jobs/"+id, with(definition, params{"expectedRevision": "stale"}))
	w.rest(200, "admin", "POST", "/jobs/"+id+"/run", params{})
	w.rest(200, "admin", "DELETE", "/jobs/"+id, nil)
	assert.Equal(t, []string{"JOB_RUN_STATUS_OK"}, w.rest(200, "admin", "GET", "/job-runs?jobId="+id, nil).Each("runs", "status"))
	inbox := w.rest(200, "agent", "GET", "/inbox?wait=60s", nil)
	assert.Equal(t, []string{"over REST"}, inbox.Each("messages", "text"))
	assert.EqualValues(t, 1, w.rest(200, "agent", "POST", "/inbox/ack", params{"ids": inbox.Each("messages", "id")}).Int("acknowledged"))
}
