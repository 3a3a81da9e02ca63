package approvals

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

var errIDTaken = fault.New(fault.AlreadyExists, "that id belongs to another approval", "Choose another id, or leave it out.")

// draft is a request that is ready to be stored.
type draft struct {
	*entry
	timeout      time.Duration
	presentation encoded
	storedBytes  int
	quotaKey     string
	options      *pb.DeliveryOptions
	route        pb.DeliveryRoute
}

// Request stores a question and publishes it.
func (s *Service) Request(ctx context.Context, caller *access.Caller, req *pb.RequestApprovalRequest) (*pb.RequestApprovalResponse, error) {
	if err := s.throttle.admit(caller.Requester().Key(), s.Config().Limits.RequestsPerSecond); err != nil {
		return nil, err
	}
	d, err := s.prepare(caller, req)
	if err != nil {
		return nil, err
	}
	d.route = s.findRoute(d.record, d.options)

	var record *Record
	id := d.record.ID
	if err := s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		record, err = s.open(tx, d)
		if err == nil && record == nil && req.AskAgain {
			id, record, err = s.askAgain(tx, d)
		}
		return err
	}); err != nil {
		return nil, err
	}

	response := &pb.RequestApprovalResponse{Created: record != nil}
	if !response.Created {
		if record, _, err = s.current(ctx, id); err != nil {
			return nil, err
		}
		if record == nil || !bytes.Equal(record.requestDigest, d.record.requestDigest) {
			return nil, errIDTaken
		}
	} else if record.Outcome.GetReason() != pb.Reason_REASON_GRANT {
		response.Route = d.route
		s.metrics.routes.WithLabelValues(words.Of(d.route)).Inc()
	}
	if response.Approval = s.Snapshot(record, caller); record.Outcome.GetReason() == pb.Reason_REASON_NO_ROUTE {
		response.NextStep = noRouteAdvice
	}
	return response, nil
}

// prepare does all the work that does not need the ledger's writer.
func (s *Service) prepare(caller *access.Caller, req *pb.RequestApprovalRequest) (*draft, error) {
	a, err := readAction(caller, req.Action)
	if err != nil {
		return nil, err
	}
	if err := checkRequest(caller, req, a.kind); err != nil {
		return nil, err
	}
	shown, err := a.present(caller)
	if err != nil {
		return nil, err
	}
	if id := a.exec.GetNodeId(); id != "" && s.NodeName != nil {
		shown.GetExec().NodeName = s.NodeName(id)
	}
	r := &Record{
		ID: req.Id, Kind: a.kind, Status: statusPending, Presentation: shown, Epoch: s.Epoch,
		Source:  &pb.Source{AgentId: shown.AgentId, SessionKey: a.storedSession, Trace: presentTrace(req.Trace)},
		Consent: access.Consent{Requester: caller.Requester()},
	}
	if r.ID == "" {
		r.ID = keyring.NewID()
	}
	r.Ref = ResolutionRef(r.Kind, r.ID)
	e := &entry{
		record: r, settled: make(chan struct{}), suppressed: req.Delivery.GetSuppress(),
		bound: bound{binding: a.binding(s.Key), requester: r.Requester.Key(), runID: req.Trace.GetRunId(), node: a.nodeRun(s.Key)},
	}
	e.likeness = s.Key.Digest("likeness", slices.Concat([]string{e.requester}, a.place(), a.content())...)
	if req.WithdrawIfAbandoned {
		e.waiters = &waiters{abandon: func() { s.abandon(e) }}
	}

	shown.IgnoresAllowNote = req.IgnoresAllowNote
	shown.RequesterName = caller.Person(s.Names)
	// The gateway protocol has a scope dropped where the native API refuses it.
	if shown.Scope, err = presentScope(req.Scope); err != nil && caller.ConnectionID == "" {
		return nil, err
	}
	// A grant for a bare connection would die with it.
	canGrant := caller.TokenID != "" || caller.DeviceID != ""
	if !canGrant {
		e.socketCredential = caller.Credential
	}
	if shown.Decisions = offered(req, a.kind, canGrant); req.UseGrants && slices.Contains(shown.Decisions, allowAlways) {
		e.subject, shown.GrantOffer = a.grantSubject(s.Key, caller, shown.Risks)
	}
	s.assignReviewers(caller, r, req.ReviewerDeviceIds)

	if proto.Size(shown) > maxPresentationBytes {
		return nil, fault.Oversized("action", maxPresentationBytes, "bytes once sanitized")
	}
	presentation, err := encode(shown)
	if err != nil {
		return nil, err
	}
	content, err := proto.MarshalOptions{Deterministic: true}.Marshal(&pb.RequestApprovalRequest{
		Action: req.Action, Decisions: shown.Decisions, UseGrants: req.UseGrants, Trace: req.Trace, Scope: req.Scope, ReviewerDeviceIds: req.ReviewerDeviceIds,
	})
	digest := s.Key.Digest("request", e.requester, string(content))
	r.requestDigest = digest[:]
	e.size = min(len(presentation.json)+spanMemory*len(shown.GetExec().GetSpans()), maxPresentationBytes) + e.bound.size()

	d := &draft{entry: e, timeout: defaultTimeout, presentation: presentation, options: req.Delivery, quotaKey: quotaKey(caller)}
	d.storedBytes = recordOverhead + 4*len(r.ID) + len(presentation.json) + len(presentation.spans) + proto.Size(r.Source)
	if req.Timeout != nil {
		d.timeout = req.Timeout.AsDuration()
	}
	return d, err
}

func (s *Service) assignReviewers(caller *access.Caller, r *Record, devices []string) {
	if caller.Runtime && len(devices) > 0 {
		for _, id := range devices {
			r.Reviewers = append(r.Reviewers, access.DeviceKey(sanitize.Line(strings.TrimSpace(id))))
		}
		return
	}
	current := s.Config()
	consent, route := r.routeIn(current)
	r.Consent, r.routedBy = consent, current
	if route != nil {
		r.RemindAfter = route.RemindAfter
	}
}

func (s *Service) findRoute(r *Record, options *pb.DeliveryOptions) pb.DeliveryRoute {
	switch {
	case usesCouriers(options) && slices.ContainsFunc(s.couriers, func(c Courier) bool { return c.Reaches(r) }):
		return pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER
	case !options.GetSuppress() && s.inboxIsWatching(r):
		return pb.DeliveryRoute_DELIVERY_ROUTE_INBOX
	case options.GetRequesterShowsLink():
		return pb.DeliveryRoute_DELIVERY_ROUTE_REQUESTER
	}
	return pb.DeliveryRoute_DELIVERY_ROUTE_NONE
}

func usesCouriers(options *pb.DeliveryOptions) bool {
	return !options.GetSuppress() && !options.GetInboxOnly()
}

// open stores a draft and returns its record, pending or settled at once. It returns nil if the id is taken.
func (s *Service) open(tx *ledger.Tx, d *draft) (_ *Record, err error) {
	if s.closed {
		return nil, fault.ErrShuttingDown
	}
	r := d.record
	r.Created, r.Expires = tx.Now, tx.Now.Add(d.timeout)
	d.deadline = newDeadline(r.Expires, tx.Now)
	if r.Audience, err = sessions.Audience(tx, r.Source.SessionKey); err != nil {
		return nil, err
	}
	if inserted, err := tx.Exec(insertApproval, insertArguments(r, d.presentation)...); inserted == 0 {
		return nil, err
	}
	if err := s.chargeDraft(tx, d); err != nil {
		return nil, err
	}

	if v, err := s.verdictAtOnce(tx, d); err != nil {
		return nil, err
	} else if v != nil {
		tx.OnCommit(func() { s.hub.publish(&event{record: r, size: d.size, fleeting: true}) })
		settled, _, err := s.commitVerdict(tx, d.entry, *v)
		return settled, err
	}

	if err := s.pending.reserve(d.entry, s.Config().Limits, usesCouriers(d.options)); err != nil {
		return nil, err
	}
	tx.OnRollback(func() { s.pending.remove(d.entry) })
	tx.OnCommit(func() {
		s.pending.add(d.entry)
		d.waiters.add(0)
		s.hub.publish(&event{record: r, size: d.size, suppressed: d.suppressed})
	})
	if d.announced {
		for _, courier := range s.couriers {
			if err := courier.Opened(tx, r); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// verdictAtOnce returns nil for a request that needs a person and can reach one.
func (s *Service) verdictAtOnce(tx *ledger.Tx, d *draft) (*verdict, error) {
	if v, err := s.verdictByAuthority(tx, d); v != nil || err != nil {
		return v, err
	}
	// After a restart, reviewers and workers may reconnect later than the requester does.
	if d.route == pb.DeliveryRoute_DELIVERY_ROUTE_NONE && !d.options.GetWaiveRoute() && d.record.PredecessorID == "" {
		return &verdict{status: statusDenied, decision: deny, reason: pb.Reason_REASON_NO_ROUTE}, nil
	}
	return nil, nil
}
