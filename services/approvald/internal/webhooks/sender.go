package webhooks

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	entriesPerRead = 200
	// saveInterval is how far the stored cursor may lag, and so how much a crash makes a sender repeat.
	saveInterval = time.Second
	firstPause   = time.Second
	longestPause = 5 * time.Minute
)

// sender takes one receiver through the journal.
type sender struct {
	*Service
	to  *Receiver
	ctx context.Context
	log *zap.Logger
	// done is the last entry that is dealt with, and saved the last that the ledger knows of.
	done, saved int64
	savedAt     time.Time
}

func (s *sender) run() {
	if !s.persist(s.load) {
		return
	}
	defer s.save()
	for {
		appended := s.Journal.Appended()
		var entries []*pb.JournalEntry
		read := func() (err error) {
			entries, err = s.Journal.After(s.Ledger.Reader(s.ctx), s.done, entriesPerRead)
			return err
		}
		if !s.persist(read) {
			return
		}
		for _, entry := range entries {
			if !s.persist(func() error { return s.send(entry) }) {
				return
			}
			s.done = entry.Seq
			if time.Since(s.savedAt) >= saveInterval {
				s.save()
			}
		}
		if len(entries) < entriesPerRead && !s.await(appended) {
			return
		}
	}
}

func (s *sender) load() error {
	cursor, err := store.WebhookCursorOf(s.Ledger.Reader(s.ctx), s.to.Name)
	if cursor == nil {
		return errors.Join(err, errors.New("its cursor cannot be read"))
	}
	s.done, s.saved = cursor.Seq, cursor.Seq
	return nil
}

// await returns false if the sender is to stop.
func (s *sender) await(appended <-chan struct{}) bool {
	var due <-chan time.Time
	if s.done > s.saved {
		due = time.After(saveInterval)
	}
	select {
	case <-s.ctx.Done():
		return false
	case <-due:
		s.save()
	case <-appended:
	}
	return true
}

// save may fail, since a cursor that stays behind only repeats entries.
func (s *sender) save() {
	if s.done == s.saved {
		return
	}
	s.savedAt = time.Now()
	if s.Ledger.Write(func(tx *ledger.Tx) error { return store.AdvanceWebhookCursor(tx, s.to.Name, s.done) }) == nil {
		s.saved = s.done
	}
}

// persist repeats a step until it succeeds, and returns false if the sender is stopped first.
func (s *sender) persist(step func() error) bool {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: longestPause}
	for s.ctx.Err() == nil {
		err := step()
		if err == nil {
			if s.to.failure.Swap(nil) != nil {
				s.log.Info("a webhook works again")
			}
			return true
		}
		if s.ctx.Err() != nil {
			break
		}
		s.save()
		pause := pauses.NextBackOff()
		if refused, ok := errors.AsType[*refusal](err); ok {
			pause = max(pause, min(refused.retryAfter, longestPause))
		}
		s.to.failure.Store(new(err.Error()))
		s.log.Warn("a webhook failed; will try again", zap.Int64("seq", s.done+1), zap.Error(err), zap.Duration("pause", pause))
		select {
		case <-s.ctx.Done():
		case <-time.After(pause):
		}
	}
	return false
}

// send posts an entry, unless the receiver has not asked for it.
func (s *sender) send(entry *pb.JournalEntry) error {
	if entry.Damaged {
		s.log.Error("a damaged journal entry is not sent", zap.Int64("seq", entry.Seq))
		return nil
	}
	body, err := s.body(s.Ledger.Reader(s.ctx), s.to, entry)
	if body == nil {
		return err
	}
	// Not the number, which a restore would give to another entry.
	err = s.post(s.ctx, s.to, "msg_"+entry.Hash[:32], body)
	result := "delivered"
	if err != nil {
		result = "failed"
	}
	s.attempts.WithLabelValues(s.to.Name, result).Inc()
	return err
}
