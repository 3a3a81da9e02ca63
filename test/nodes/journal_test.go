package nodes_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

// journal returns the entries of a family as "<type> by <kind of actor>", oldest first, and all their text.
func (w *world) journal(family string) (lines []string, text string) {
	w.t.Helper()
	listed, err := pb.NewAuditServiceClient(w.Client("admin").Conn()).ListJournal(w.t.Context(), &pb.ListJournalRequest{Type: family})
	require.NoError(w.t, err)
	for _, entry := range slices.Backward(listed.GetEntries()) {
		lines = append(lines, entry.GetType()+" by "+entry.GetActor().GetKind())
	}
	return lines, listed.String()
}

func TestEachChangeToANodeHasOneJournalEntry(t *testing.T) {
	w := start(t)
	n := gatewaytest.NewNode("builder", "system.execApprovals.set")
	n.Script = func(invocation) answer { return gatewaytest.Success(params{"hash": "h", "file": params{"version": 1}}) }
	path := "/nodes/" + n.ID
	decide := func(how string) {
		w.rest(200, "admin", "POST", "/surfaces/"+w.rest(200, "admin", "GET", "/nodes", nil).Str("nodes.0.pending.id")+"/"+how, nil)
	}
	w.edge.Connect(n.Options())
	decide("reject")
	w.edge.Connect(n.Options())
	decide("approve")
	socket := w.edge.Connect(n.Options())
	for range 2 {
		w.rest(200, "admin", "POST", path+"/rename", params{"name": "rack"})
		w.rest(200, "admin", "POST", path+"/work", params{"type": "status.request"})
	}
	socket.Must("node.pending.drain", nil)
	file := params{"version": 1, "agents": params{"private-agent": params{}}}
	w.rest(200, "admin", "PUT", path+"/policy", params{"file": file, "baseHash": "h"})
	w.rest(200, "admin", "DELETE", path, nil)

	lines, text := w.journal("node")
	assert.Equal(t, []string{
		"node.requested by device", "node.rejected by token", "node.requested by device", "node.approved by token",
		"node.renamed by token", "node.work-queued by token", "node.policy-sent by token", "node.removed by token",
	}, lines)
	assert.NotContains(t, text, "private-")

	change := params{"file": file, "baseHash": w.rest(200, "admin", "GET", "/host-policy", nil).Str("policy.hash")}
	hash := w.rest(200, "admin", "PUT", "/host-policy", change).Str("policy.hash")
	w.rest(409, "admin", "PUT", "/host-policy", change)
	lines, text = w.journal("host")
	assert.Equal(t, []string{"host.policy-set by token"}, lines)
	assert.Contains(t, text, hash)
	assert.NotContains(t, text, "private-")
}

func TestAnActionThatIsQueuedTwiceHasOneJournalEntry(t *testing.T) {
	w := start(t)
	call := invoke(w.phoneInBackground("camera.list").ID, "camera.list", nil)
	id := w.admin.Fails("node.invoke", call).Details.Str("queuedActionId")
	w.admin.Fails("node.invoke", call)
	lines, text := w.journal("node.action-queued")
	assert.Len(t, lines, 1)
	assert.Contains(t, text, id)
}
