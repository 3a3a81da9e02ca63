package lifecycle

import (
	"cmp"
	"context"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

const (
	// recordOverhead is what a record takes in the ledger beside its text: its index entries and its journal entries.
	recordOverhead = 1600
	// A record's journal entries each repeat up to this many bytes of it, and it has about this many of them.
	summaryBytes, entriesPerRecord = 2000, 3

	// noRouteAdvice names no command, because its reader may be the agent that asked.
	noRouteAdvice = "Nobody could be asked. A reviewer must have the approval page open, or a chat set up; then ask again."
)

var errIDTaken = fault.New(fault.AlreadyExists, "that id belongs to another approval", "Choose another id, or leave it out.")

// draft is a request on its way into the ledger.
type draft struct {
	*action.Request
	encoded  store.Encoded
	delivery *pb.DeliveryOptions
	// decidedBy is the configuration that gave the verdict and the reviewers, and reach the first way found to tell one.
	decidedBy *config.Config
	route     *config.Route
	verdict   policy.Verdict
	reach     pb.DeliveryRoute
	// decided is false while those are incomplete.
	decided bool
	// hasTimeout says that the requester chose one, and tooFewPeople that the quorum cannot be met.
	hasTimeout, tooFewPeople bool
}

// Request stores a question and publishes it.
func (s *Service) Request(ctx context.Context, caller *access.Caller, req *pb.RequestApprovalRequest) (*pb.RequestApprovalResponse, error) {
	if err := s.Limits.Admit("requests", caller); err != nil {
		return nil, err
	}
	d, err := s.prepare(ctx, caller, req)
	if err != nil {
		return nil, err
	}
	var record *approval.Record
	var id string
	requestedID := d.Record.ID
	if err := s.Ledger.WriteOptimistically(caller, func(tx *ledger.Tx) (err error) {
		// In an earlier run of this change, askAgain may have given the draft another id.
		id, d.Record.ID, d.Record.PredecessorID = requestedID, requestedID, ""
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
		if record, err = s.current(ctx, id); err != nil {
			return nil, err
		}
		if record == nil || !d.Repeats(record) {
			return nil, errIDTaken
		}
	} else if d.verdict.Answer == nil {
		response.Route = d.reach
		s.observer.routes.WithLabelValues(words.Of(d.reach)).Inc()
	}
	response.Approval = record.Snapshot(caller, s.Links)
	if record.Outcome.Reason == pb.Reason_REASON_NO_ROUTE {
		response.NextStep = noRouteAdvice
		if record.Outcome.Note == tooFewPeople.Note {
			response.NextStep = tooFewPeopleAdvice
		}
	}
	return response, nil
}

// prepare does all the work that does not need the ledger's writer.
func (s *Service) prepare(ctx context.Context, caller *access.Caller, req *pb.RequestApprovalRequest) (*draft, error) {
	prepared, err := action.Prepare(action.Context{Key: s.Key, Names: s.Names, NodeName: s.NodeName}, caller, req)
	if err != nil {
		return nil, err
	}
	d, r := &draft{Request: prepared, delivery: req.Delivery, hasTimeout: req.Timeout != nil}, prepared.Record
	if r.ID == "" {
		r.ID = keyring.NewID()
	}
	r.Epoch = s.Epoch
	return d, s.decide(s.Ledger.Reader(ctx), d)
}

func (d *draft) usesCouriers() bool { return !d.delivery.GetSuppress() && !d.delivery.GetInboxOnly() }

// open stores a draft and returns its record, pending or settled at once. It returns nil if the id is taken.
func (s *Service) open(tx *ledger.Tx, d *draft) (*approval.Record, error) {
	if s.closed {
		return nil, fault.ErrShuttingDown
	}
	if err := s.confirm(tx, d); err != nil {
		return nil, err
	}
	if d.Breach != "" {
		d.Record.Suppressed = !s.mayAlert(tx, d.Record)
	}
	inserted, err := s.insert(tx, d)
	if !inserted || err != nil {
		return nil, err
	}
	answer := d.answer()
	if answer == nil {
		return d.Record, s.hold(tx, d)
	}
	tx.OnCommit(func() { s.Hub.PublishToSessions(d.Record) })
	settled, _, err := s.apply(tx, d.Record, *answer)
	if err != nil {
		return nil, err
	}
	now := tx.Clock
	tx.OnCommit(func() { s.volatile.keep(settled, d.NodeRun, now) })
	for _, id := range answer.GrantIDs {
		if err := store.CountGrantUse(tx, id); err != nil {
			return nil, err
		}
	}
	return settled, s.alert(tx, settled)
}

func (s *Service) insert(tx *ledger.Tx, d *draft) (inserted bool, err error) {
	r := d.Record
	// On PostgreSQL the conflict may show only later, after hold has overwritten the other request's entry in memory.
	if s.pending.has(r.ID) {
		return false, nil
	}
	r.Ref = approval.ResolutionRef(r.Kind, r.ID)
	r.Created, r.Expires, r.Deadline = tx.Now, tx.Now.Add(d.Timeout), tx.Clock.Add(d.Timeout)
	d.planEscalations(tx.Clock)
	if r.Audience, err = sessions.Audience(tx, r.Source.SessionKey); err != nil {
		return false, err
	}
	if d.encoded.GrantSubject, err = s.sealGrantSubject(d); err != nil {
		return false, err
	}
	inserted, err = store.InsertApproval(tx, r, d.encoded)
	if !inserted {
		return false, err
	}
	if err := s.Limits.Charge(tx, d.storedBytes()); err != nil {
		return true, err
	}
	return true, cmp.Or(storeAttachments(tx, r.ID, d.LongTexts), s.record(tx, nil, r, approval.Requested))
}

func (d *draft) storedBytes() int {
	r, text := d.Record, len(d.encoded.Presentation)
	total := recordOverhead + 8*len(r.ID) + text + len(d.encoded.Spans) + len(d.encoded.GrantSubject) + 2*r.Source.SizeVT()
	for _, long := range d.LongTexts {
		total += len(long)
	}
	for _, session := range r.Audience {
		total += len(session)
	}
	return total + entriesPerRecord*min(len(r.Summary()), summaryBytes)
}

// hold keeps a stored request pending, and tells its reviewers.
func (s *Service) hold(tx *ledger.Tx, d *draft) error {
	r := d.Record
	e := s.newEntry(r, d.Request)
	if r.Requester.IsConnection() {
		e.connectionCredential = tx.Caller.Credential
	}
	if err := s.pending.reserve(e, s.Config().Limits, d.usesCouriers()); err != nil {
		return err
	}
	tx.OnRollback(func() { s.pending.remove(e) })
	tx.OnCommit(func() {
		s.pending.commit(e)
		e.waiters.start(abandonAfter)
		s.Hub.Publish(e.record())
	})
	if e.announced {
		for _, courier := range s.Couriers {
			if err := courier.Opened(tx, r); err != nil {
				return err
			}
		}
	}
	if err := s.scheduleEscalation(tx, r); err != nil {
		return err
	}
	return s.deadlines.Set(tx, r.ID, r.Deadline, timers.Lifetime(r.Durable))
}
