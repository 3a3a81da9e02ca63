package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/cards"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	maxWorkerIDBytes = 64
	maxDescription   = 128
	maxHeld          = 10_000
	// longestSleep bounds how late work is when the clock has been set forward, which wakes no timer.
	longestSleep = 5 * time.Second
)

// AttachWorker keeps a worker in its channel's pool, and sends it tasks once it is the active one.
func (o *Outbox) AttachWorker(ctx context.Context, caller *access.Caller, req *pb.AttachWorkerRequest, send func(*pb.AttachWorkerResponse) error) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	channel := caller.Channel
	held, err := o.checkAttach(ctx, channel, req)
	if err != nil {
		return err
	}
	w := &worker{
		id: req.GetWorkerId(), description: label(req.GetDescription(), maxDescription), language: req.GetLanguage(),
		problem: label(req.GetProblem(), maxProblemText), starting: req.GetStarting(), updatesCards: req.GetUpdatesCards(), traits: req.GetTraits(),
		attached: o.Ledger.Reading(), wakeups: make(chan struct{}, 1), end: end,
	}
	pool, log := o.pool(channel), o.Log.With(zap.String("channel", channel), zap.String("worker", w.description))
	leave := func(why string) {
		if pool.leave(w, o.now()) {
			log.Info(why)
		}
	}
	// On a timer of its own, since a frozen worker can keep this goroutine stuck in Send.
	if err := pool.join(w, held, func() { leave("worker fell silent") }); err != nil {
		return err
	}
	defer leave("worker left")
	log.Info("worker attached", zap.Bool("active", pool.isActive(w)))
	o.storePresence(channel)
	return o.serve(ctx, channel, w, send)
}

// checkAttach returns the deliveries that the worker still holds.
func (o *Outbox) checkAttach(ctx context.Context, channel string, req *pb.AttachWorkerRequest) (held []*delivery, _ error) {
	switch platform, _ := config.SplitChannel(channel); {
	case req.GetPlatform() != platform:
		return nil, fault.New(fault.Forbidden, fmt.Sprintf("the token is for the channel %s, which is not of the worker's platform", channel),
			"Give the worker its own channel's token.")
	case req.GetWorkerId() == "" || len(req.GetWorkerId()) > maxWorkerIDBytes || sanitize.HasHidden(req.GetWorkerId()):
		return nil, fault.Invalid("worker_id must be 1 to %d bytes of plain text", maxWorkerIDBytes)
	case len(req.GetHeldDeliveryIds()) > maxHeld:
		return nil, fault.Oversized("held_delivery_ids", maxHeld, "entries")
	}
	if err := (chatcard.Format{Traits: req.GetTraits()}).Check(); err != nil {
		return nil, fault.Invalid("traits: %v", err)
	}
	for _, id := range req.GetHeldDeliveryIds() {
		d, err := store.DeliveryByID(o.Ledger.Reader(ctx), channel, id)
		if err != nil {
			return nil, err
		}
		if d != nil {
			held = append(held, d)
		}
	}
	return held, nil
}

type sender func(*pb.AttachWorkerResponse) error

func (o *Outbox) serve(ctx context.Context, channel string, w *worker, send sender) error {
	for first, wasActive := true, false; ; first = false {
		active, sleep := o.pool(channel).isActive(w), longestSleep
		if first || active && !wasActive {
			wasActive = active
			lease := &pb.WorkerLease{
				Channel: channel, Active: active, Duration: durationpb.New(workerLease),
				UnreachableText: chattext.Unreachable.In(w.language), UnconfirmedText: chattext.Unconfirmed.In(w.language),
			}
			if err := send(&pb.AttachWorkerResponse{Message: &pb.AttachWorkerResponse_Lease{Lease: lease}}); err != nil {
				return err
			}
		}
		if active {
			next, err := o.handOut(ctx, channel, w, send)
			if err != nil && ctx.Err() == nil {
				// The worker stays attached, so that people in its chats go on getting honest answers.
				o.Log.Error("cannot hand out chat messages; will try again", zap.String("channel", channel), zap.Error(err))
			} else {
				sleep = next.Sub(o.now())
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-o.stopped:
			return fault.ErrShuttingDown
		case <-w.wakeups:
		case <-time.After(sleep):
		}
	}
}

// handOut sends each free chat's next task if it is due, and returns when to look again.
func (o *Outbox) handOut(ctx context.Context, channel string, w *worker, send sender) (timestamp.Due, error) {
	pool, now := o.pool(channel), o.now()
	again := now.Add(longestSleep)
	candidates, err := store.NextDeliveries(o.Ledger.Reader(ctx), channel, o.stopping.Load())
	for _, d := range candidates {
		if later := pool.claim(w, d, now); later > 0 {
			again = min(again, later)
			continue
		}
		task, taskErr := o.beginAttempt(ctx, w, d)
		if task != nil {
			taskErr = send(&pb.AttachWorkerResponse{Message: &pb.AttachWorkerResponse_Task{Task: w.fit(task)}})
		}
		err = errors.Join(err, taskErr)
		if taskErr != nil {
			pool.release(w.id, d, stepOf(d), now.Add(longestSleep))
		} else if task == nil {
			pool.release(w.id, d, stepOf(d), 0)
		}
	}
	return again, err
}

// beginAttempt counts an attempt in the ledger and returns its task, or nil if the step is no longer wanted.
func (o *Outbox) beginAttempt(ctx context.Context, w *worker, seen *delivery) (*pb.Task, error) {
	if seen.Notice != nil {
		return o.beginNotice(w, seen)
	}
	if seen.State == toUpdate && !w.updatesCards {
		return nil, o.skipUpdate(seen)
	}
	record, err := store.Approval(o.Ledger.Reader(ctx), seen.ApprovalID)
	if record == nil || err != nil {
		return nil, err
	}
	task, err := o.taskFor(ctx, seen, record, w.language)
	if err != nil {
		return nil, err
	}
	return o.countAttempt(seen, task, record.Consent)
}

func (o *Outbox) countAttempt(seen *delivery, task *pb.Task, consent access.Consent) (*pb.Task, error) {
	err := o.Ledger.Write(func(tx *ledger.Tx) error {
		d, err := store.DeliveryByID(tx, seen.Channel, seen.ID)
		if d == nil || err != nil || d.State != seen.State || d.Due > tx.Clock {
			return err
		}
		if o.unwanted(tx, d, consent) {
			moveTo(d, dropped)
			return o.save(tx, d)
		}
		// If this attempt too is never reported, the next one waits, so that a card which kills workers cannot spin.
		if d.Attempts > 0 {
			d.Due = tx.Clock.Add(backOff(d, d.Attempts))
		}
		d.Attempts++
		d.Revision = task.GetCard().GetApproval().GetRevision()
		if d.State == toPost {
			d.Unconfirmed++
		}
		task.Attempt = int32(d.Attempts)
		return o.save(tx, d)
	})
	if err != nil || task.GetAttempt() == 0 {
		return nil, err
	}
	return task, nil
}

func (o *Outbox) taskFor(ctx context.Context, d *delivery, record *approval.Record, language string) (*pb.Task, error) {
	task := &pb.Task{DeliveryId: d.ID, Step: stepOf(d), Chat: chatOf(d), Receipt: receiptOf(d)}
	render := cards.Full
	switch d.State {
	case toAnnounce:
		render = cards.Outcome
	case toRemind:
		render = cards.Reminder
		others, err := store.DeliveriesInChat(o.Ledger.Reader(ctx), d.ApprovalID, d.Channel, d.Chat)
		if err != nil {
			return nil, err
		}
		if card := slices.IndexFunc(others, func(other *delivery) bool { return other.State == shown || other.State == toUpdate }); card >= 0 {
			task.Receipt = receiptOf(others[card])
		}
	}
	snapshot := record.Snapshot(nil, o.Links)
	if d.State == toPost || d.State == toUpdate {
		whole, err := withAttachments(o.Ledger.Reader(ctx), snapshot)
		if err != nil {
			return nil, err
		}
		snapshot = whole
	}
	task.Card = render(snapshot, record.Ref, language)
	return task, nil
}

// RenewLease keeps a worker attached.
func (o *Outbox) RenewLease(caller *access.Caller, req *pb.RenewLeaseRequest) (*pb.RenewLeaseResponse, error) {
	channel := caller.Channel
	if err := o.pool(channel).renew(req.GetWorkerId(), label(req.GetProblem(), maxProblemText)); err != nil {
		return nil, err
	}
	o.storePresence(channel)
	return &pb.RenewLeaseResponse{}, nil
}

func (o *Outbox) storePresence(channel string) {
	if !o.pool(channel).shouldStorePresence(o.now()) {
		return
	}
	if err := o.Ledger.Write(func(tx *ledger.Tx) error { return store.SaveChannelPresence(tx, channel) }); err != nil {
		o.Log.Warn("cannot store that a channel has a worker", zap.String("channel", channel), zap.Error(err))
	}
}
