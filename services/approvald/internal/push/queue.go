package push

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// A device that is this far behind has been told often enough that something waits.
const queueLength = 256

// job is one message for one device.
type job struct {
	record   *approval.Record
	reminder bool
	// told is set for a requester's notice, whose record is only an envelope.
	told *pb.Notice
	// pending ends when the approval is settled, or approvald stops.
	pending context.Context
}

// queue holds the messages that wait for one device.
type queue struct {
	mu    sync.Mutex
	jobs  []job
	added chan struct{}
}

func newQueue() *queue { return &queue{added: make(chan struct{}, 1)} }

// add is false if the queue is full of messages whose approvals are still pending.
func (q *queue) add(j job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == queueLength {
		q.jobs = slices.DeleteFunc(q.jobs, func(waiting job) bool { return waiting.pending.Err() != nil })
	}
	if len(q.jobs) == queueLength {
		return false
	}
	q.jobs = append(q.jobs, j)
	select {
	case q.added <- struct{}{}:
	default:
	}
	return true
}

func (q *queue) take() (job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		return job{}, false
	}
	first := q.jobs[0]
	q.jobs = slices.Delete(q.jobs, 0, 1)
	return first, true
}

// enqueue never blocks, because it runs on the ledger's writer.
func (s *Service) enqueue(sub *subscription, j job) {
	j.pending = s.whilePending(j.record.ID)
	if !sub.queue.add(j) {
		sub.overflow.Do(func() {
			s.Log.Warn("pushes are being dropped for a device that is far behind", zap.String("device", sub.deviceID))
		})
	}
}

// work sends one subscription's messages in order. A slow push service thus delays nobody else's.
func (s *Service) work(ctx context.Context, sub *subscription) {
	for {
		select {
		case <-sub.queue.added:
			for j, ok := sub.queue.take(); ok; j, ok = sub.queue.take() {
				// A message that a stop has cut short stays unsent.
				if s.deliver(ctx, sub, j) || s.running.Err() == nil {
					s.forgetUnsent(sub, j)
				}
			}
		case <-ctx.Done():
			return
		}
	}
}

// deliver tries a message for as long as its approval can be answered.
func (s *Service) deliver(ctx context.Context, sub *subscription, j job) (sent bool) {
	log := s.Log.With(zap.String("id", j.record.ID), zap.String("device", sub.deviceID))
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: time.Minute}
	for first := true; j.pending.Err() == nil && ctx.Err() == nil && s.mayReceive(sub, j.record); first = false {
		// The push service is to keep it no longer than it can be answered.
		lifetime := j.record.Deadline.Sub(s.Ledger.Clock())
		if lifetime <= 0 {
			return false
		}
		err := s.send(ctx, sub, j.message(), lifetime)
		unavailable, temporary := errors.AsType[*unavailableError](err)
		switch {
		case err == nil || ctx.Err() != nil:
			return err == nil
		case !temporary:
			log.Warn("a push was not delivered", zap.Error(err))
			return false
		case first:
			log.Warn("a push is delayed", zap.Error(err))
		}
		// What the service asks for holds for the next message too, so settling this one does not cut it short.
		pause := pauses.NextBackOff()
		select {
		case <-time.After(unavailable.wait):
		case <-ctx.Done():
		}
		select {
		case <-time.After(pause - unavailable.wait):
		case <-j.pending.Done():
		case <-ctx.Done():
		}
	}
	return false
}

// send also forgets a subscription that the push service says is gone, so that it stops counting as a route.
func (s *Service) send(ctx context.Context, sub *subscription, m message, lifetime time.Duration) error {
	err := s.sender.send(ctx, sub, m, lifetime)
	if errors.Is(err, errGone) {
		s.Log.Info("a push subscription has ended", zap.String("device", sub.deviceID))
		return errors.Join(err, s.forgetGone(sub))
	}
	return err
}
