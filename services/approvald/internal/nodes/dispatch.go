package nodes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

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
	if o.code == codeNotReady && a.started {
		o.code = codeUnavailable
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
		case o.code != codeNotReady || tries == len(retryPauses) || time.Until(deadline) <= retryPauses[tries]:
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
		return notOffered(inv.command, "command not allowlisted", "See nodes.allow and nodes.deny in the configuration.")
	case len(commands) == 0:
		return notOffered(inv.command, "node did not declare commands", declare)
	case !slices.Contains(commands, inv.command):
		return notOffered(inv.command, "command not declared by node", declare)
	case len(l.open) >= maxOpenAttempts:
		return errBusy
	}
	use(l)
	return nil
}

func (s *Service) send(ctx context.Context, caller *access.Caller, inv *invocation, left time.Duration) (*attempt, error) {
	a := &attempt{id: uuid.NewString(), answered: make(chan outcome, 1)}
	request := object{
		"id": a.id, "nodeId": inv.nodeID, "command": inv.command, "paramsJSON": nil,
		"timeoutMs": max(left.Milliseconds(), 1), "idempotencyKey": inv.idempotencyKey,
	}
	if inv.params != "" {
		request["paramsJSON"] = inv.params
	}
	if inv.sessionKey != "" {
		request["sessionKey"] = inv.sessionKey
	}
	payload, err := json.Marshal(request)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case caller.Revoked():
		return nil, fault.ErrRevoked
	}
	return a, s.withRoute(ctx, inv, func(l *link) {
		a.link, l.open[a.id] = l, a
		// A socket that is too far behind to take it is closed, which ends the attempt.
		l.conn.Send(&pb.GatewayEvent{Name: "node.invoke.request", PayloadJson: payload, Unsequenced: true})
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
		payload := fmt.Appendf(nil, `{"invokeId":%q,"nodeId":%q}`, attemptID, conn.Caller.DeviceID)
		conn.Send(&pb.GatewayEvent{Name: "node.invoke.cancel", PayloadJson: payload, Unsequenced: true})
	}
}

// failed returns the error for an invocation's last outcome.
func (s *Service) failed(caller *access.Caller, inv *invocation, l *link, o outcome) error {
	switch {
	case o.code == codeBackground && l.platform == ios && waitsForForeground(inv):
		return s.queueAction(caller, inv, o)
	case o == disconnected && inv.command == commandMCP:
		o.code = "MCP_SERVER_UNAVAILABLE"
	}
	return o.failure()
}

var errForeignNode = fault.Invalid("nodeId is not this connection's")

// ReportResult implements NodeHostService.
func (s *Service) ReportResult(ctx context.Context, req *pb.ReportResultRequest) (*pb.ReportResultResponse, error) {
	o := outcome{payload: req.PayloadJson, inline: req.Inline}
	if !req.Ok {
		o = outcome{
			code:    fmt.Sprintf("%.*s", maxLabelLength, cmp.Or(req.ErrorCode, codeUnavailable)),
			message: fmt.Sprintf("%.*s", maxNodeMessageLength, cmp.Or(req.ErrorMessage, "the node gave no reason")),
		}
	}
	response := &pb.ReportResultResponse{}
	return response, s.withOwnLink(access.FromContext(ctx), func(l *link) error {
		if req.NodeId != l.nodeID() {
			return errForeignNode
		}
		response.Ignored = !l.finish(req.InvocationId, o)
		return nil
	})
}

// ReportProgress implements NodeHostService.
func (s *Service) ReportProgress(ctx context.Context, req *pb.ReportProgressRequest) (*pb.ReportProgressResponse, error) {
	response := &pb.ReportProgressResponse{Ignored: true}
	return response, s.withOwnLink(access.FromContext(ctx), func(l *link) error {
		if req.NodeId != l.nodeID() {
			return errForeignNode
		}
		if a := l.open[req.InvocationId]; a != nil {
			a.started, response.Ignored = true, false
		}
		return nil
	})
}
