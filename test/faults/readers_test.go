package faults_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/surface"
	"github.com/approvald/approvald/test/internal/teststack"
)

// flood opens and cancels approvals of half a megabyte, each once the reader that keeps up has had the one before.
// It returns their events.
func (w *world) flood(approvals int) (events []string) {
	bulky := sdk.ToolCall("upload", "Uploads a file.", []byte(`{}`))
	bulky.GetPlugin().Detail = strings.Repeat("-", 500<<10)
	healthy := w.follow(surface.GRPC(w.Client("admin")), nil)
	for i := range approvals {
		id := fmt.Sprint("bulky-", i)
		require.NoError(w.t, w.ask(id, bulky, time.Hour))
		_, err := w.agent.Approvals().CancelApproval(w.t.Context(), &pb.CancelApprovalRequest{Id: id})
		require.NoError(w.t, err)
		events = append(events, id+" pending", id+" cancelled")
		teststack.Await(w.t, "the reader that keeps up", func() bool { return len(healthy.seen()) == len(events) })
	}
	require.Equal(w.t, events, healthy.seen())
	return events
}

func TestASubscriberThatNeverReadsHoldsUpNobodyAndIsToldToResync(t *testing.T) {
	t.Parallel()
	w, resume := start(t, teststack.Prepare(t, teststack.Options{})), make(chan struct{})
	stuck := []*follower{w.follow(w.surfaces[0], resume), w.follow(w.surfaces[1], resume)}

	// More than the backlog, and the largest flow-control window and socket buffers before it.
	events := w.flood(50)

	require.NoError(t, w.ask("job", deploy, time.Hour))
	require.NoError(t, w.allow(w.surfaces[1], "job"), "edge's one connection to approvald is not blocked")
	close(resume)
	for _, f := range stuck {
		err := receive(t, f.ended)
		assert.Equal(t, pb.ErrorReason_ERROR_REASON_RESYNC, sdk.Reason(err), "%v", err)
		require.Less(t, len(f.seen()), len(events))
		assert.Equal(t, events[:len(f.seen())], f.seen(), "what did arrive has no gap")
	}
}

func TestAWebSocketThatNeverReadsIsClosedAndHoldsUpNobody(t *testing.T) {
	t.Parallel()
	const streams = 12
	w, resume := start(t, teststack.Prepare(t, teststack.Options{})), make(chan struct{})
	var received, lastSeq atomic.Int64
	options := surface.Admin(w.Token("gateway"))
	options.OnEvent = func(_ *gw.Conn, event gw.Event) {
		assert.Equal(t, lastSeq.Add(1), event.Seq, "what does arrive has no gap")
		if event.Name != "approvald.stream" {
			return
		}
		received.Add(1)
		if event.Payload.Get("message.event") != nil {
			select {
			case <-resume:
			case <-t.Context().Done():
			}
		}
	}
	stuck := w.edge.Connect(options)
	for i := range streams {
		stuck.Must("approvald.subscribe", surface.Subscription(fmt.Sprint(i)))
	}
	teststack.Await(t, "the replays", func() bool { return received.Load() == streams })

	events := w.flood(7)

	require.NoError(t, w.ask("job", deploy, time.Hour))
	require.NoError(t, w.allow(w.surfaces[2], "job"))
	close(resume)
	// The goodbye is lost if the client stays away for longer than edge waits to send it.
	assert.Contains(t, []int{1008, -1}, stuck.CloseCode())
	assert.Less(t, int(received.Load()), streams*len(events))
}

func TestClientsThatNeverReadDoNotKeepTheServicesFromStopping(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	for _, via := range w.surfaces {
		w.follow(via, make(chan struct{}))
	}
	w.flood(12)
	w.Stop()
	assert.Zero(t, w.edge.Stop())
}
