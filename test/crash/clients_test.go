package crash_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/surface"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	// gatewayClient is the surface under which approval.resolve, which takes no note, is recorded.
	gatewayClient  = "cli"
	viaNode        = "node"
	subscriberStay = 700 * time.Millisecond
	retryPause     = 20 * time.Millisecond
)

// clients is everybody who talks to the cluster. Each has a way through either edge.
type clients struct {
	history *history
	chats   *chats
	// agent and device are two requesters.
	agent, device, reviewers []surface.Surface
	// pipeline is a third, whose requests take votes.
	pipeline []surface.Surface
	voters   []voter
	nodeIDs  []string

	retryPause time.Duration
	// busyAgain is nil unless the clients are calm.
	busyAgain atomic.Pointer[chan struct{}]

	// finished counts the races that have been run.
	finished atomic.Int64
	// listeners are the subscribers and nodes.
	listeners sync.WaitGroup
}

// connect sets the clients up. Subscribers and nodes keep coming back until ctx ends.
func (c *cluster) connect(ctx context.Context, backOff time.Duration) *clients {
	all := &clients{
		history: c.history, chats: c.chats, retryPause: retryPause + backOff,
		agent: []surface.Surface{surface.GRPC(c.Client("agent"))}, reviewers: []surface.Surface{surface.GRPC(c.Client("admin"))},
	}
	device, reviewer := surface.Admin(c.Token("gateway")), surface.Admin(c.Token("gateway"))
	for _, name := range slices.Sorted(maps.Keys(c.edges)) {
		addr := c.edges[name].get
		all.agent = append(all.agent, surface.REST(addr, c.Token("agent")))
		all.device = append(all.device, surface.NewSocket(addr, device))
		all.reviewers = append(all.reviewers, surface.REST(addr, c.Token("admin")), surface.NewSocket(addr, reviewer))
		all.addNode(ctx, c, addr)
	}
	all.addTeam(c)
	for _, via := range all.reviewers {
		all.keepUp(ctx, func() { all.subscribe(ctx, via) })
	}
	c.t.Cleanup(func() {
		all.listeners.Wait()
		for _, via := range slices.Concat(all.agent, all.device, all.reviewers) {
			via.Close()
		}
	})
	return all
}

func (c *clients) keepUp(ctx context.Context, session func()) {
	c.listeners.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(c.retryPause) {
			session()
			c.rest(ctx)
		}
	})
}

func (c *clients) rest(ctx context.Context) {
	if busy := c.busyAgain.Load(); busy != nil {
		select {
		case <-*busy:
		case <-ctx.Done():
		}
	}
}

// calm has racers and subscribers rest after what they have begun, until stir is called.
func (c *clients) calm() { c.busyAgain.CompareAndSwap(nil, new(make(chan struct{}))) }

func (c *clients) stir() {
	if busy := c.busyAgain.Swap(nil); busy != nil {
		close(*busy)
	}
}

// awaitRaces returns at a random moment after n more races have been run.
func (c *clients) awaitRaces(t *testing.T, n int64, random *rand.Rand) {
	target := c.finished.Load() + n
	teststack.Await(t, "the clients to get through again", func() bool { return c.finished.Load() >= target })
	time.Sleep(time.Duration(random.IntN(250)) * time.Millisecond)
}

// subscribe leaves again after a while, so that many a replay is taken in the thick of things.
func (c *clients) subscribe(ctx context.Context, via surface.Surface) {
	ctx, leave := context.WithTimeout(ctx, subscriberStay)
	defer leave()
	s := &subscription{via: via.Name()}
	_ = via.Follow(ctx, func(message *pb.SubscribeApprovalsResponse) {
		c.history.note(func() {
			if event := message.GetEvent(); event != nil {
				s.events = append(s.events, viewOf(event.GetApproval()))
				return
			}
			s.live, c.history.subscriptions = now(), append(c.history.subscriptions, s)
			for _, event := range message.GetReplay().GetPending() {
				s.replay = append(s.replay, viewOf(event.GetApproval()))
			}
		})
	})
}

func (c *clients) addNode(ctx context.Context, cluster *cluster, addr func() (string, error)) {
	node := gw.NewNode("runner")
	node.Script = func(in gw.Invocation) gw.Answer {
		if in.Params.Get("approved") != nil {
			c.history.note(func() {
				c.history.dispatches = append(c.history.dispatches, dispatch{in.Params.Str("runId"), in.Params.Each("command", "")})
			})
		}
		return gw.Echo(in)
	}
	pairing := cluster.StartEdge()
	pairing.AddNode(node).Close()
	pairing.Kill()

	options := node.Options()
	options.Auth = map[string]string{"token": cluster.Token("gateway")}
	socket := surface.NewSocket(addr, options)
	cluster.t.Cleanup(socket.Close)
	c.nodeIDs = append(c.nodeIDs, node.ID)
	c.keepUp(ctx, func() {
		if conn, err := socket.Conn(ctx); err == nil {
			_, _ = conn.Closed(ctx)
		}
	})
}

// attempt runs send as the call, and puts that in the history.
func (c *clients) attempt(made call, send func(context.Context, *call) error) *call {
	ctx, stop := context.WithTimeout(context.Background(), teststack.Patience)
	defer stop()
	made.began = now()
	err := send(ctx, &made)
	made.ended = now()
	if err != nil {
		made.won, made.saw, made.problem = false, nil, err.Error()
		switch reason := sdk.Reason(err); reason {
		case 0, pb.ErrorReason_ERROR_REASON_SHUTTING_DOWN, pb.ErrorReason_ERROR_REASON_NODE_FAILED, pb.ErrorReason_ERROR_REASON_NODE_UNAVAILABLE:
			made.unclear = true
		default:
			made.refusal = reason
		}
	}
	c.history.add(&made)
	return &made
}

// invoke is attempt for a method of the API.
func (c *clients) invoke(made call, via surface.Surface, method string, request, response proto.Message) *call {
	if made.via == "" {
		made.via = via.Name()
	}
	return c.attempt(made, func(ctx context.Context, made *call) error {
		err := via.Call(ctx, method, request, response)
		switch reply := response.(type) {
		case *pb.RequestApprovalResponse:
			made.won = reply.GetCreated()
		case interface{ GetApplied() bool }:
			made.won = reply.GetApplied()
		default:
			made.won = made.verb == consume
		}
		if reply, ok := response.(interface{ GetApproval() *pb.Approval }); ok {
			made.saw = viewOf(reply.GetApproval())
		}
		return err
	})
}

var decisions = map[pb.Status]pb.Decision{allowed: pb.Decision_DECISION_ALLOW_ONCE, denied: pb.Decision_DECISION_DENY}

func (c *clients) resolve(via surface.Surface, id string, wants pb.Status, tag string) {
	c.invoke(call{verb: resolve, id: id, wants: wants, tag: tag}, via, pb.ApprovalService_ResolveApproval_FullMethodName,
		&pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: decisions[wants], Note: tag}, &pb.ResolveApprovalResponse{})
}

// resolveAsGatewayClient answers as OpenClaw's clients do, without the bridge.
func (c *clients) resolveAsGatewayClient(socket *surface.Socket, id string, wants pb.Status) {
	c.attempt(call{verb: resolve, id: id, via: socket.Name(), wants: wants, tag: gatewayClient}, func(ctx context.Context, made *call) error {
		reply, err := socket.Send(ctx, "approval.resolve", gw.Params{"id": id, "kind": "exec", "decision": words.Of(decisions[wants])})
		made.won, made.saw = reply.Get("applied") == true, &view{
			id: id, brief: true, status: words.Parse[pb.Status](reply.Str("approval.status")),
			settled: time.UnixMilli(reply.Int("approval.resolvedAtMs")).Sub(origin),
		}
		return err
	})
}

func (c *clients) read(via surface.Surface, id string) *call {
	return c.invoke(call{verb: read, id: id}, via, pb.ApprovalService_GetApproval_FullMethodName, &pb.GetApprovalRequest{Id: id}, &pb.GetApprovalResponse{})
}
