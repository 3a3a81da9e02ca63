// Package timers does work when it falls due by the ledger clock, and keeps that clock across restarts.
package timers

import (
	"container/heap"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	// A clock that is set forward wakes no timer, so a queue with work in it also looks this often.
	checkInterval  = time.Second
	timersPerWrite = 256
)

// Lifetime says whether a timer outlasts this run of approvald.
type Lifetime bool

// A timer for something that a restart ends anyway needs no row in the ledger.
const (
	Durable     Lifetime = true
	ThisRunOnly Lifetime = false
)

// Handler does a timer's work, in the transaction that removes the timer. After an error it is called again.
type Handler func(tx *ledger.Tx, subject string) error

// Queue holds the timers of one kind, at most one for each subject.
type Queue struct {
	// LeaveReserve is for work that can wait for room on a full disk. Set it before anything fires.
	LeaveReserve bool

	ledger *ledger.Ledger
	kind   string
	handle Handler
	sooner chan struct{}
	// firing keeps two callers of Fire from handling one timer twice.
	firing sync.Mutex

	mu        sync.Mutex
	heap      timerHeap
	bySubject map[string]*timer
}

// Open loads the durable timers of a kind. Nothing fires until Run or Fire is called.
func Open(ctx context.Context, l *ledger.Ledger, kind string, handle Handler) (*Queue, error) {
	q := &Queue{ledger: l, kind: kind, handle: handle, sooner: make(chan struct{}, 1), bySubject: map[string]*timer{}}
	stored, err := store.Timers(l.Reader(ctx), kind)
	for _, t := range stored {
		q.add(&timer{subject: t.Subject, due: t.Due, lifetime: Durable})
	}
	return q, err
}

// Set starts or moves a subject's timer, as part of a change.
func (q *Queue) Set(tx *ledger.Tx, subject string, due timestamp.Due, lifetime Lifetime) error {
	tx.OnCommit(func() { q.add(&timer{subject: subject, due: due, lifetime: lifetime}) })
	if lifetime == Durable {
		return store.SaveTimer(tx, &store.Timer{Kind: q.kind, Subject: subject, Due: due})
	}
	return nil
}

// Clear removes a subject's timer, which was set with that lifetime, as part of a change.
func (q *Queue) Clear(tx *ledger.Tx, subject string, lifetime Lifetime) error {
	tx.OnCommit(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.remove(subject)
	})
	if lifetime == Durable {
		return store.DeleteTimer(tx, q.kind, subject)
	}
	return nil
}

func (q *Queue) add(t *timer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.remove(t.subject)
	q.bySubject[t.subject] = t
	heap.Push(&q.heap, t)
	if t.index == 0 {
		select {
		case q.sooner <- struct{}{}:
		default:
		}
	}
}

func (q *Queue) remove(subject string) {
	if t := q.bySubject[subject]; t != nil {
		heap.Remove(&q.heap, t.index)
		delete(q.bySubject, subject)
	}
}

// next returns when the first timer is due, or zero if there is none.
func (q *Queue) next() timestamp.Due {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.heap) == 0 {
		return 0
	}
	return q.heap[0].due
}

func (q *Queue) overdue() bool {
	next := q.next()
	return next != 0 && next <= q.ledger.Clock()
}

// Fire handles every timer that is due. A read that must not show anything overdue calls it first.
func (q *Queue) Fire() error {
	if !q.overdue() {
		return nil
	}
	q.firing.Lock()
	defer q.firing.Unlock()
	for q.overdue() {
		if err := q.ledger.Write(q.fireSome); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) fireSome(tx *ledger.Tx) error {
	if !q.LeaveReserve {
		tx.UseReserve() // reads wait for this, also on a full disk
	}
	q.mu.Lock()
	due := q.heap.dueBy(tx.Clock, timersPerWrite)
	q.mu.Unlock()
	for _, t := range due {
		if err := q.Clear(tx, t.subject, t.lifetime); err != nil {
			return err
		}
		if err := q.handle(tx, t.subject); err != nil {
			return err
		}
	}
	return nil
}

// Run fires timers as they fall due, until ctx ends.
func (q *Queue) Run(ctx context.Context, log *zap.Logger) {
	for {
		var wake <-chan time.Time
		if err := q.Fire(); err != nil {
			log.Error("cannot do work that is due; will try again", zap.String("kind", q.kind), zap.Error(err))
			wake = time.After(checkInterval)
		} else if next := q.next(); next != 0 {
			wake = time.After(min(next.Sub(q.ledger.Clock()), checkInterval))
		}
		select {
		case <-ctx.Done():
			return
		case <-q.sooner:
		case <-wake:
		}
	}
}
