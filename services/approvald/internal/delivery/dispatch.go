package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"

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
func (s *Service) AttachWorker(req *pb.AttachWorkerRequest, stream pb.ChannelService_AttachWorkerServer) error {
	ctx, end := context.WithCancelCause(stream.Context())
	defer end(nil)
	channel := access.FromContext(ctx).Channel
	held, err := s.checkAttach(ctx, channel, req)
	if err != nil {
		return err
	}
	w := &worker{
		id: req.GetWorkerId(), description: label(req.GetDescription(), maxDescription), language: req.GetLanguage(),
		problem: label(req.GetProblem(), maxProblemText), starting: req.GetStarting(),
		attached: s.now(), wakeups: make(chan struct{}, 1), end: end,
	}
	pool, log := s.pool(channel), s.Log.With(zap.String("channel", channel), zap.String("worker", w.description))
	leave := func(why string) {
		if pool.leave(w, s.now()) {
			log.Info(why)
		}
	}
	// On a timer of its own, since a frozen worker can keep this goroutine stuck in Send.
	if err := pool.join(w, held, func() { leave("worker fell silent") }); err != nil {
		return err
	}
	defer leave("worker left")
	log.Info("worker attached", zap.Bool("active", pool.isActive(w)))
	s.storePresence(channel)
	return s.serve(ctx, channel, w, stream.Send)
}

// checkAttach returns the deliveries that the worker still holds.
func (s *Service) checkAttach(ctx context.Context, channel string, req *pb.AttachWorkerRequest) (held []*delivery, _ error) {
	switch platform, _ := config.SplitChannel(channel); {
	case req.GetPlatform() != platform:
		return nil, fault.New(fault.Forbidden, fmt.Sprintf("the token is for the channel %s, which is not of the worker's platform", channel),
			"Give the worker its own channel's token.")
	case req.GetWorkerId() == "" || len(req.GetWorkerId()) > maxWorkerIDBytes || sanitize.HasHidden(req.GetWorkerId()):
		return nil, fault.Invalid("worker_id must be 1 to %d bytes of plain text", maxWorkerIDBytes)
	case len(req.GetHeldDeliveryIds()) > maxHeld:
		return nil, fault.Oversized("held_delivery_ids", maxHeld, "entries")
	}
	for _, id := range req.GetHeldDeliveryIds() {
		d, err := byID(s.Ledger.Reader(ctx), channel, id)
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

func (s *Service) serve(ctx context.Context, channel string, w *worker, send sender) error {
	for first, wasActive := true, false; ; first = false {
		active, sleep := s.pool(channel).isActive(w), longestSleep
		if first || active && !wasActive {
			wasActive = active
			lease := &pb.WorkerLease{Channel: channel, Active: active, Duration: durationpb.New(workerLease)}
			if err := send(&pb.AttachWorkerResponse{Message: &pb.AttachWorkerResponse_Lease{Lease: lease}}); err != nil {
				return err
			}
		}
		if active {
			next, err := s.handOut(ctx, channel, w, send)
			if err != nil && ctx.Err() == nil {
				// The worker stays attached, so that people in its chats go on getting honest answers.
				s.Log.Error("cannot hand out chat messages; will try again", zap.String("channel", channel), zap.Error(err))
			} else {
				sleep = next.Sub(s.now())
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.stopped:
			return fault.ErrShuttingDown
		case <-w.wakeups:
		case <-time.After(sleep):
		}
	}
}

// handOut sends each free chat's next task if it is due, and returns when to look again.
func (s *Service) handOut(ctx context.Context, channel string, w *worker, send sender) (timestamp.Due, error) {
	pool, now := s.pool(channel), s.now()
	again := now.Add(longestSleep)
	candidates, err := nextPerChat(s.Ledger.Reader(ctx), channel)
	for _, d := range candidates {
		if later := pool.claim(w, d, now); later > 0 {
			again = min(again, later)
			continue
		}
		task, taskErr := s.beginAttempt(ctx, w, d)
		if task != nil {
			taskErr = send(&pb.AttachWorkerResponse{Message: &pb.AttachWorkerResponse_Task{Task: task}})
		}
		if err = errors.Join(err, taskErr); taskErr != nil {
			pool.release(w.id, d, d.state.step(), now.Add(longestSleep))
		} else if task == nil {
			pool.release(w.id, d, d.state.step(), 0)
		}
	}
	return again, err
}

// beginAttempt counts an attempt in the ledger and returns its task, or nil if the step is no longer wanted.
func (s *Service) beginAttempt(ctx context.Context, w *worker, seen *delivery) (*pb.Task, error) {
	record, err := store.Approval(s.Ledger.Reader(ctx), seen.approvalID)
	if record == nil || err != nil {
		return nil, err
	}
	task, err := s.taskFor(ctx, seen, record, w.language)
	if err != nil {
		return nil, err
	}
	err = s.Ledger.Write(func(tx *ledger.Tx) error {
		d, err := byID(tx, seen.channel, seen.id)
		if d == nil || err != nil || d.state != seen.state || d.due > tx.Clock {
			return err
		}
		if asks := d.state == toPost || d.state == toRemind; asks && !hasChat(s.chatsFor(record.Consent, d.channel), d.chat) {
			d.moveTo(dropped) // the reviewer or the chat has been removed since
			return s.save(tx, d)
		}
		// If this attempt too is never reported, the next one waits, so that a card which kills workers cannot spin.
		if d.attempts > 0 {
			d.due = tx.Clock.Add(d.backOff(d.attempts))
		}
		if d.attempts++; d.state == toPost {
			d.unconfirmed++
		}
		task.Attempt = int32(d.attempts)
		return s.save(tx, d)
	})
	if err != nil || task.GetAttempt() == 0 {
		return nil, err
	}
	return task, nil
}

func (s *Service) taskFor(ctx context.Context, d *delivery, record *approval.Record, language string) (*pb.Task, error) {
	task := &pb.Task{DeliveryId: d.id, Step: d.state.step(), Chat: d.chatProto(), Receipt: d.receipt()}
	word := cards.Full
	switch d.state {
	case toAnnounce:
		word = cards.Outcome
	case toRemind:
		word = cards.Reminder
		others, err := inChat(s.Ledger.Reader(ctx), d.approvalID, d.channel, d.chat)
		if err != nil {
			return nil, err
		}
		if card := slices.IndexFunc(others, func(other *delivery) bool { return other.state == shown }); card >= 0 {
			task.Receipt = others[card].receipt()
		}
	}
	task.Card = word(record.Snapshot(nil, s.Links), record.Ref, language)
	return task, nil
}

// RenewLease keeps a worker attached.
func (s *Service) RenewLease(ctx context.Context, req *pb.RenewLeaseRequest) (*pb.RenewLeaseResponse, error) {
	channel := access.FromContext(ctx).Channel
	if err := s.pool(channel).renew(req.GetWorkerId(), label(req.GetProblem(), maxProblemText)); err != nil {
		return nil, err
	}
	s.storePresence(channel)
	return &pb.RenewLeaseResponse{}, nil
}

func (s *Service) storePresence(channel string) {
	if !s.pool(channel).shouldStorePresence(s.now()) {
		return
	}
	if err := s.Ledger.Write(func(tx *ledger.Tx) error {
		_, err := tx.Exec(`INSERT OR REPLACE INTO channel_presence (channel, seen_at_ms) VALUES (?, ?)`, channel, tx.Clock)
		return err
	}); err != nil {
		s.Log.Warn("cannot store that a channel has a worker", zap.String("channel", channel), zap.Error(err))
	}
}
