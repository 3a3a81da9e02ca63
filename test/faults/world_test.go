// Package faults_test gives the real processes a disk that is full, a ledger that is locked,
// clients that never read, and a SIGTERM at a busy moment.
package faults_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/surface"
	"github.com/approvald/approvald/test/internal/teststack"
)

// world is approvald, an edge, and an admin on each surface.
type world struct {
	*teststack.Stack
	t        *testing.T
	edge     *teststack.Edge
	agent    *sdk.Client
	surfaces []surface.Surface
}

func start(t *testing.T, stack *teststack.Stack) *world {
	stack.Start()
	w := &world{Stack: stack, t: t, edge: stack.StartEdge(), agent: stack.Client("agent")}
	socket := surface.NewSocket(surface.At(w.edge.Addr), surface.Admin(w.Token("gateway")))
	_, err := socket.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(socket.Close)
	w.surfaces = []surface.Surface{surface.GRPC(w.Client("admin")), surface.REST(surface.At(w.edge.Addr), w.Token("admin")), socket}
	return w
}

var deploy = sdk.Command("/srv", "make", "deploy")

func (w *world) ask(id string, action *pb.Action, timeout time.Duration) error {
	_, err := w.agent.Approvals().RequestApproval(w.t.Context(), &pb.RequestApprovalRequest{
		Id: id, Action: action, Timeout: durationpb.New(timeout), Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	return err
}

func (w *world) allow(via surface.Surface, id string) error {
	return via.Call(w.t.Context(), pb.ApprovalService_ResolveApproval_FullMethodName,
		&pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE}, &pb.ResolveApprovalResponse{})
}

func (w *world) consume(id string) error {
	_, err := w.agent.Approvals().ConsumeApproval(w.t.Context(), &pb.ConsumeApprovalRequest{Id: id, Action: deploy})
	return err
}

// follower is a subscription, with each event as "<id> <status>".
type follower struct {
	ended chan error

	mu     sync.Mutex
	events []string
}

// follow returns once the subscription is live. It reads no event until resume is closed, if that is given.
func (w *world) follow(via surface.Surface, resume <-chan struct{}) *follower {
	f, live := &follower{ended: make(chan error, 1)}, make(chan struct{})
	go func() {
		f.ended <- via.Follow(w.t.Context(), func(message *pb.SubscribeApprovalsResponse) {
			if approval := message.GetEvent().GetApproval(); approval != nil {
				f.mu.Lock()
				defer f.mu.Unlock()
				f.events = append(f.events, approval.GetId()+" "+words.Of(approval.GetStatus()))
				return
			}
			close(live)
			if resume != nil {
				select {
				case <-resume:
				case <-w.t.Context().Done():
				}
			}
		})
	}()
	receive(w.t, live)
	return f
}

func (f *follower) seen() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.events
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), teststack.Patience)
	defer cancel()
	select {
	case value = <-from:
	case <-ctx.Done():
		require.FailNow(t, "gave up waiting")
	}
	return value
}
