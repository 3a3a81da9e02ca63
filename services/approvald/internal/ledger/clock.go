package ledger

import (
	"sync/atomic"
	"time"
)

// A smaller step of the wall clock is left alone, until further ones add up.
const clockTolerance = time.Second

// clockWatch notices that the wall clock has been set, by comparing it with the steady one.
type clockWatch struct {
	opened time.Time
	// origin is when the ledger was opened, by the wall clock that the stored times go by.
	origin  atomic.Int64
	rewinds []func(tx *Tx, by Millis) error
}

// OnClockSetBack has rewind run, ahead of the next change, whenever the wall clock has been set back. It should move the
// times at which things end or fall due back as far, so that nothing lasts longer or comes back to life.
// Call it before the ledger is shared.
func (l *Ledger) OnClockSetBack(rewind func(tx *Tx, by Millis) error) {
	l.clock.rewinds = append(l.clock.rewinds, rewind)
}

// clockStep returns how far the wall clock has been set forward, or 0.
func (l *Ledger) clockStep() Millis {
	before := time.Since(l.clock.opened)
	wall := At(l.Now())
	after := time.Since(l.clock.opened)
	// Two readings, so that a pause between the clocks is not taken for a step.
	origin := Millis(l.clock.origin.Load())
	switch elapsed := wall.Sub(origin); {
	case elapsed < before-clockTolerance:
		return wall - origin.Add(before)
	case elapsed > after+clockTolerance:
		return wall - origin.Add(after)
	}
	return 0
}

// FollowClock catches up with a wall clock that has been set. Write does so by itself.
func (l *Ledger) FollowClock() error {
	if len(l.clock.rewinds) == 0 || l.clockStep() == 0 {
		return nil
	}
	return l.submit(func(tx *Tx) error {
		step := l.clockStep()
		l.clock.origin.Add(int64(step))
		tx.OnRollback(func() { l.clock.origin.Add(-int64(step)) })
		if step >= 0 {
			return nil
		}
		for _, rewind := range l.clock.rewinds {
			if err := rewind(tx, -step); err != nil {
				return err
			}
		}
		return nil
	})
}
