package nodes_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestWorkOutlivesACrashAndIsDrainedOnceByPriority(t *testing.T) {
	w := start(t)
	n := w.node()
	w.disconnect(n)
	enqueue := func(kind, priority string) gatewaytest.Value {
		return w.admin.Must("node.pending.enqueue", params{"nodeId": n.ID, "type": kind, "priority": priority})
	}
	status := enqueue("status.request", "normal")
	assert.Equal(t, status, enqueue("status.request", "high"))
	location := enqueue("location.request", "high")
	assert.Greater(t, location.Int("revision"), status.Int("revision"))

	w.Kill()
	w.comeBack()
	n = w.add(n.Node)
	first := n.socket.Must("node.pending.drain", params{"maxItems": 1})
	assert.Equal(t, []string{location.Str("queued.id")}, first.Each("items", "id"))
	assert.Equal(t, true, first.Get("hasMore"))
	assert.Greater(t, first.Int("revision"), location.Int("revision"))
	assert.Equal(t, []string{status.Str("queued.id")}, n.socket.Must("node.pending.drain", nil).Each("items", "id"))
	assert.Equal(t, []string{"baseline-status"}, n.socket.Must("node.pending.drain", nil).Each("items", "id"))
}

func TestWorkExpiresAndNeedsAnApprovedNode(t *testing.T) {
	w := start(t)
	work := params{"nodeId": w.node().ID, "type": "location.request", "expiresInMs": 1000}
	first := w.admin.Must("node.pending.enqueue", work).Str("queued.id")
	teststack.Await(t, "the item to expire", func() bool { return w.admin.Must("node.pending.enqueue", work).Str("queued.id") != first })
	assertRefused(t, w.admin.Fails("node.pending.enqueue", with(work, params{"nodeId": "nobody"})), "UNAVAILABLE", "code", "PAIRING_CHANGED")
	assert.Equal(t, "INVALID_REQUEST", w.admin.Fails("node.pending.enqueue", with(work, params{"type": "system.run"})).Code)
}

func (w *world) phoneInBackground(commands ...string) node {
	phone := gatewaytest.NewNode("phone", commands...)
	phone.Client, phone.Script = iPhone, func(invocation) answer { return gatewaytest.Failure("NODE_BACKGROUND_UNAVAILABLE") }
	return w.add(phone)
}

func TestAPhonesActionsWaitEncryptedAcrossACrash(t *testing.T) {
	w := start(t)
	phone, other := w.phoneInBackground("camera.list"), w.phoneInBackground("camera.list")
	call := with(invoke(phone.ID, "camera.list", params{"note": "private-parameter"}), params{"idempotencyKey": "private-key"})
	queued := w.admin.Fails("node.invoke", call)
	assertRefused(t, queued, "UNAVAILABLE", "code", "QUEUED_UNTIL_FOREGROUND")
	id := queued.Details.Str("queuedActionId")
	assert.Equal(t, id, w.admin.Fails("node.invoke", call).Details.Str("queuedActionId"))
	assert.Empty(t, other.socket.Must("node.pending.pull", nil).List("actions"))
	other.socket.Must("node.pending.ack", params{"ids": []string{id}})
	w.assertNotKept("private-")

	w.Kill()
	w.comeBack()
	phone = w.add(phone.Node)
	pull := func() gatewaytest.Value { return phone.socket.Must("node.pending.pull", nil) }
	assert.Equal(t, []string{`{"note":"private-parameter"}`}, pull().Each("actions", "paramsJSON"))
	w.Reload("nodes:\n  deny: [camera.list]\n")
	assert.Empty(t, pull().List("actions"))
	w.Reload("nodes:\n  deny: [sms.send]\n")
	require.Equal(t, []string{id}, pull().Each("actions", "id"))
	assert.Equal(t, 0.0, phone.socket.Must("node.pending.ack", params{"ids": []string{id}}).Get("remainingCount"))
	assert.Empty(t, pull().List("actions"))
}

func TestAPhoneKeepsItsNewest64Actions(t *testing.T) {
	w := start(t)
	phone := w.phoneInBackground("camera.list")
	for i := range 66 {
		w.admin.Fails("node.invoke", invoke(phone.ID, "camera.list", i))
	}
	kept := phone.socket.Must("node.pending.pull", nil).Each("actions", "paramsJSON")
	require.Len(t, kept, 64)
	assert.Equal(t, strconv.Itoa(2), kept[0])
}

func TestNothingThatWasApprovedIsEverQueued(t *testing.T) {
	w := startWith(t, "nodes:\n  allow: [system.run]\n")
	phone := w.phoneInBackground("camera.list", "system.run")
	a := w.ask(phone, allowOnce, nil)
	assertRefused(t, a.requester.Fails("node.invoke", a.claim(nil)), "UNAVAILABLE", "nodeError.code", "NODE_BACKGROUND_UNAVAILABLE")

	publish(phone, params{"name": "cameras", "command": "camera.list"})
	call := a.requester.Begin("tools.invoke", params{"name": "cameras"})
	w.Resolve(w.AwaitPending(1)[0], allowOnce, "")
	assert.Equal(t, "tool_error", w.admin.Result(call).Str("error.code"))
	assert.Empty(t, phone.socket.Must("node.pending.pull", nil).List("actions"))
}
