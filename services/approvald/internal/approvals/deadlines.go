package approvals

import (
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	// A clock that is set forward wakes no timer, so deadlines are looked at this often as well.
	deadlineCheckInterval = time.Second
	tidyInterval          = 30 * time.Second
	expiriesPerWrite      = 256
	// With this much slack, the wall clock is the one that decides unless it has been set back.
	steadyClockSlack = 250 * time.Millisecond
)

// deadline is an instant on two clocks. The wall clock is the one in the ledger;
// the steady one keeps a wall clock that is set back from giving anybody more time.
type deadline struct {
	wall   ledger.Millis
	steady time.Duration
}

var (
	steadyOrigin = time.Now()
	never        = deadline{math.MaxInt64, math.MaxInt64}
)

func instant(wall ledger.Millis) deadline { return deadline{wall, time.Since(steadyOrigin)} }

func newDeadline(at, now ledger.Millis) deadline {
	return deadline{at, instant(now).steady + at.Sub(now) + steadyClockSlack}
}

func (d deadline) passed(now deadline) bool { return now.wall >= d.wall || now.steady >= d.steady }

func (d deadline) min(other deadline) deadline {
	return deadline{min(d.wall, other.wall), min(d.steady, other.steady)}
}

func (s *Service) now() deadline { return instant(ledger.At(s.Ledger.Now())) }

// expireOverdue settles what is past its deadline, and returns a time before which nothing else will be.
func (s *Service) expireOverdue() (deadline, error) {
	due, next := s.pending.overdue(s.now())
	return next, s.expire(due)
}

func (s *Service) expire(due []*entry) error {
	for chunk := range slices.Chunk(due, expiriesPerWrite) {
		if err := s.Ledger.Write(func(tx *ledger.Tx) error {
			tx.UseReserve() // every read waits for this
			_, err := s.settleAll(tx, chunk, timedOut)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) watchDeadlines() {
	timer, tidy := time.NewTimer(0), time.NewTicker(tidyInterval)
	defer timer.Stop()
	defer tidy.Stop()
	for {
		select {
		case <-s.stopped:
			return
		case <-tidy.C:
			now := s.now()
			s.remnants.sweep(func(left *remnant) bool { return left.until.passed(now) })
			s.throttle.forgetIdle()
			s.prefixes.forgetOld(now)
		case <-timer.C:
		case <-s.pending.sooner:
		}
		next, err := s.expireOverdue()
		if err != nil {
			s.Log.Error("cannot store expiries; will try again", zap.Error(err))
		}
		now := s.now()
		timer.Reset(min(next.wall, now.wall.Add(deadlineCheckInterval)).Sub(now.wall))
	}
}
