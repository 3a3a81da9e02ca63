package nodes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	defaultTimeout  = 30 * time.Second
	maxTimeout      = 24 * time.Hour
	maxOpenAttempts = 256
	// Errors travel in gRPC trailers, which are small.
	maxNodeMessageLength = 1024

	notReady = pb.NodeObstacle_NODE_OBSTACLE_NOT_READY
)

// retryPauses are the waits before each repeat of a command that the node was not ready for.
var retryPauses = []time.Duration{100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond, time.Second}

// invocation is a command on its way to a node.
type invocation struct {
	nodeID, command string
	// params is one JSON value, or empty.
	params                     string
	idempotencyKey, sessionKey string
	timeout                    time.Duration
	// prepare, if set, runs once the node is known to take the command, and may replace params.
	prepare func(context.Context, *invocation) error
}

// attempt is one dispatch of an invocation.
type attempt struct {
	id       string
	link     *link
	started  bool
	answered chan outcome
}

// outcome is how an attempt ended. Without a code it succeeded.
type outcome struct {
	payload       string
	inline        bool
	code, message string
	obstacle      pb.NodeObstacle
	unanswered    bool
}

var (
	disconnected = outcome{code: codeDisconnected, message: "the node's connection ended before it answered", unanswered: true}
	timedOut     = outcome{code: codeTimeout, message: "the node did not answer in time", unanswered: true}
)

// finish ends an attempt and reports whether it was still open. The caller holds Service.mu.
func (l *link) finish(id string, o outcome) bool {
	a := l.open[id]
	if a == nil {
		return false
	}
	if o.obstacle == notReady && a.started {
		// Nobody may take it for a command that is safe to repeat.
		o.code, o.obstacle = codeUnavailable, pb.NodeObstacle_NODE_OBSTACLE_UNSPECIFIED
	}
	delete(l.open, id)
	a.answered <- o
	return true
}

// dispatch sends a command and returns the node's successful answer. It sends it again only when the node has said
// that it did not begin.
func (s *Service) dispatch(ctx context.Context, caller *access.Caller, inv invocation) (outcome, error) {
	inv.idempotencyKey = cmp.Or(inv.idempotencyKey, uuid.NewString())
	if inv.prepare != nil {
		if err := s.withRoute(ctx, &inv, func(*link) {}); err != nil {
			return outcome{}, err
		}
		if err := inv.prepare(ctx, &inv); err != nil {
			return outcome{}, err
		}
	}
	deadline := time.Now().Add(cmp.Or(inv.timeout, defaultTimeout))
	for tries := 0; ; tries++ {
		a, err := s.send(ctx, caller, &inv, time.Until(deadline))
		if err != nil {
			return outcome{}, err
		}
		o, err := s.await(ctx, caller, a, time.Until(deadline))
		switch {
		case err != nil:
			return o, err
		case o.code == "":
			return o, nil
		case o.obstacle != notReady || tries == len(retryPauses) || time.Until(deadline) <= retryPauses[tries]:
			return o, s.failed(caller, &inv, a.link, o)
		}
		select {
		case <-time.After(retryPauses[tries]):
		case <-ctx.Done():
		}
	}
}

// withRoute runs use, under s.mu, on the link that may be sent the invocation now.
func (s *Service) withRoute(ctx context.Context, inv *invocation, use func(*link)) error {
	s.mu.Lock()
	l := s.newest(inv.nodeID)
	if l == nil {
		s.mu.Unlock()
		_, err := readApproved(s.Ledger.Reader(ctx), inv.nodeID)
		return cmp.Or[error](err, errOffline)
	}
	defer s.mu.Unlock()
	const declare = "Have the node declare it, and approve that with `approvalctl nodes approve`."
	switch commands := s.effective(l).Commands; {
	case l.approved == nil:
		return errNotApproved
	case !l.platform.allows(s.Config().Nodes, inv.command):
		return notOffered(inv.command, pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_COMMAND_NOT_ALLOWED, "command not allowlisted", "See nodes.allow and nodes.deny in the configuration.")
	case len(commands) == 0:
		return notOffered(inv.command, pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_NO_COMMANDS, "node did not declare commands", declare)
	case !slices.Contains(commands, inv.command):
		return notOffered(inv.command, pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_COMMAND_NOT_DECLARED, "command not declared by node", declare)
	case len(l.open) >= maxOpenAttempts:
		return errBusy
	}
	use(l)
	return nil
}

func (s *Service) send(ctx context.Context, caller *access.Caller, inv *invocation, left time.Duration) (*attempt, error) {
	a := &attempt{id: uuid.NewString(), answered: make(chan outcome, 1)}
	request := &pb.NodeInvocation{
		Id: a.id, NodeId: inv.nodeID, Command: inv.command, ParamsJson: inv.params,
		Timeout: durationpb.New(left), IdempotencyKey: inv.idempotencyKey, SessionKey: inv.sessionKey,
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case caller.Revoked():
		return nil, fault.ErrRevoked
	}
	return a, s.withRoute(ctx, inv, func(l *link) {
		a.link, l.open[a.id] = l, a
		// A socket that is too far behind to take it is closed, which ends the attempt.
		l.conn.SendNodeEvent(&pb.NodeEvent{Event: &pb.NodeEvent_Invoked{Invoked: request}})
	})
}

func (s *Service) await(ctx context.Context, caller *access.Caller, a *attempt, left time.Duration) (o outcome, err error) {
	timer := time.NewTimer(left)
	defer timer.Stop()
	cancel := true
	select {
	case o = <-a.answered:
		if caller.Revoked() {
			return outcome{}, fault.ErrRevoked
		}
		return o, nil
	case <-timer.C:
	case <-ctx.Done():
		// A person's command line means to stop the command. A runtime may only be reconnecting.
		err, cancel = ctx.Err(), caller.ConnectionID == "" || caller.ClientID == "cli"
	}
	s.mu.Lock()
	open := a.link.finish(a.id, timedOut)
	s.mu.Unlock()
	if open && cancel {
		sendCancel(a.link.conn, a.id)
	}
	return <-a.answered, err
}

func sendCancel(conn *connections.Conn, attemptID string) {
	if conn.Caller.ClientID == "node-host" {
		conn.SendNodeEvent(&pb.NodeEvent{Event: &pb.NodeEvent_Cancelled{Cancelled: &pb.NodeInvocation{Id: attemptID, NodeId: conn.Caller.DeviceID}}})
	}
}

// failed returns the error for an invocation's last outcome.
func (s *Service) failed(caller *access.Caller, inv *invocation, l *link, o outcome) error {
	if o.obstacle == pb.NodeObstacle_NODE_OBSTACLE_BACKGROUND && l.platform == ios && waitsForForeground(inv) {
		return s.queueAction(caller, inv, o)
	}
	return o.failure(inv.command)
}

var errForeignNode = fault.Invalid("nodeId is not this connection's")

// ReportResult ends an attempt with what the node answered.
func (s *Service) ReportResult(caller *access.Caller, req *pb.ReportResultRequest) (*pb.ReportResultResponse, error) {
	o := outcome{payload: req.PayloadJson, inline: req.Inline}
	if !req.Ok {
		o = outcome{
			code:     fmt.Sprintf("%.*s", maxLabelLength, cmp.Or(req.ErrorCode, codeUnavailable)),
			message:  fmt.Sprintf("%.*s", maxNodeMessageLength, cmp.Or(req.ErrorMessage, "the node gave no reason")),
			obstacle: req.Obstacle,
		}
	}
	response := &pb.ReportResultResponse{}
	return response, s.withOwnLink(caller, func(l *link) error {
		if req.NodeId != l.nodeID() {
			return errForeignNode
		}
		response.Ignored = !l.finish(req.InvocationId, o)
		return nil
	})
}

// ReportProgress notes that a node has begun a command, which is then never sent again.
func (s *Service) ReportProgress(caller *access.Caller, req *pb.ReportProgressRequest) (*pb.ReportProgressResponse, error) {
	response := &pb.ReportProgressResponse{Ignored: true}
	return response, s.withOwnLink(caller, func(l *link) error {
		if req.NodeId != l.nodeID() {
			return errForeignNode
		}
		if a := l.open[req.InvocationId]; a != nil {
			a.started, response.Ignored = true, false
		}
		return nil
	})
}
