package timers

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	// saveInterval bounds how much of a set-back clock goes unnoticed after a power cut.
	saveInterval = time.Minute
	// The uptime is read apart from the wall clock, so a smaller difference between them means nothing.
	uptimeTolerance = time.Second
)

// ResumeClock continues the ledger clock from the last run. Call it before anything reads that clock.
func ResumeClock(ctx context.Context, l *ledger.Ledger, log *zap.Logger) error {
	last, err := store.LastClockReading(l.Reader(ctx))
	if err != nil {
		return err
	}
	if last != nil {
		whileStopped := setBackBetween(last, withUptime(l.Reading()))
		l.AddSetBack(setBack(last.Reading) + whileStopped)
		warnOfSetBack(log, whileStopped)
	}
	return l.Write(saveClock)
}

// KeepClock saves the ledger clock regularly, as soon as the wall clock has been set back, and when ctx ends.
func KeepClock(ctx context.Context, l *ledger.Ledger, log *zap.Logger) {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	// Starting from what is stored, and not from now, covers a step back since ResumeClock.
	saved := l.Reading()
	if last, err := store.LastClockReading(l.Reader(ctx)); err == nil && last != nil {
		saved = last.Reading
	}
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		now := l.Reading()
		step := setBack(now) - setBack(saved)
		if step == 0 && now.Clock.Sub(saved.Clock) < saveInterval && ctx.Err() == nil {
			continue
		}
		if err := l.Write(saveClock); err != nil {
			log.Error("cannot store the time", zap.Error(err))
			continue
		}
		warnOfSetBack(log, step)
		saved = now
	}
}

func saveClock(tx *ledger.Tx) error {
	tx.UseReserve()
	return store.SaveClockReading(tx, withUptime(tx.Reading))
}

func withUptime(reading timestamp.Reading) *store.ClockReading {
	boot, uptime := sinceBoot()
	return &store.ClockReading{Reading: reading, Boot: boot, Uptime: uptime}
}

// setBack returns how far the ledger clock is ahead of the wall clock.
func setBack(r timestamp.Reading) time.Duration { return r.Clock.Sub(timestamp.Due(r.Now)) }

// setBackBetween returns how far the wall clock was set back between two readings. Across a reboot the time
// that has really passed is unknown, and counts as none.
func setBackBetween(last, now *store.ClockReading) time.Duration {
	expected := last.Now
	if now.Boot != "" && now.Boot == last.Boot {
		expected = expected.Add(now.Uptime - last.Uptime)
	}
	if expected.Sub(now.Now) <= uptimeTolerance {
		return 0
	}
	return expected.Sub(now.Now)
}

func warnOfSetBack(log *zap.Logger, by time.Duration) {
	if by > 0 {
		log.Warn("the clock has been set back; nothing lasts longer for it", zap.Duration("by", by))
	}
}
