package ledger

import (
	"sync"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// A smaller step back of the wall clock is left alone, until further ones add up.
const clockTolerance = 250 * time.Millisecond

// clock is the ledger clock. It notices that the wall clock has been set back by comparing it with the monotonic one.
type clock struct {
	now func() time.Time

	mu   sync.Mutex
	last time.Time
	// lag is how far the wall clock has fallen behind since setBack last grew.
	lag     time.Duration
	setBack time.Duration
}

// Reading reads the wall clock and the ledger clock. Inside a change, use the Tx's.
func (l *Ledger) Reading() timestamp.Reading {
	c := &l.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	// Sub uses the monotonic readings, and Round(0) drops them.
	passed, shown := max(now.Sub(c.last), 0), now.Round(0).Sub(c.last.Round(0))
	c.last, c.lag = now, c.lag+passed-shown
	if c.lag.Abs() > clockTolerance {
		c.setBack, c.lag = c.setBack+max(c.lag, 0), 0
	}
	wall := timestamp.At(now)
	return timestamp.Reading{Now: wall, Clock: timestamp.Due(wall).Add(c.setBack)}
}

// Now reads the wall clock.
func (l *Ledger) Now() timestamp.Millis { return l.Reading().Now }

// Clock reads the ledger clock.
func (l *Ledger) Clock() timestamp.Due { return l.Reading().Clock }

// AddSetBack moves the ledger clock forward, by what the wall clock was set back before this start.
func (l *Ledger) AddSetBack(by time.Duration) {
	l.clock.mu.Lock()
	defer l.clock.mu.Unlock()
	l.clock.setBack += by
}
