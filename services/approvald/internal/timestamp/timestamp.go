// Package timestamp has the two sorts of time that the ledger stores. It reads no clock.
package timestamp

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Millis is when something happened, by the wall clock: Unix milliseconds, with zero for never.
type Millis int64

// At returns the Millis of a time.
func At(t time.Time) Millis { return Millis(t.UnixMilli()) }

// FromProto returns the Millis of a time from the API, or zero if that is unset.
func FromProto(t *timestamppb.Timestamp) Millis { return At(t.AsTime()) }

// Add returns the time d later.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Sub returns the time from earlier to m.
func (m Millis) Sub(earlier Millis) time.Duration { return time.Duration(m-earlier) * time.Millisecond }

// Time returns m as a time.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)) }

// Proto returns the time for the API, or nil for never.
func (m Millis) Proto() *timestamppb.Timestamp {
	if m == 0 {
		return nil
	}
	return timestamppb.New(m.Time())
}

// Due is when something ends or falls due, by the ledger clock, with zero for never. The ledger clock is the wall
// clock plus all that the wall clock has ever been set back by, so setting the clock gives nothing more time.
type Due int64

// Add returns the time d later.
func (t Due) Add(d time.Duration) Due { return t + Due(d.Milliseconds()) }

// Sub returns the time from earlier to t.
func (t Due) Sub(earlier Due) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// Reading is one moment on both clocks.
type Reading struct {
	Now   Millis
	Clock Due
}

// Wall returns what the wall clock will show at t, for showing t to people.
func (r Reading) Wall(t Due) Millis {
	if t == 0 {
		return 0
	}
	return r.Now.Add(t.Sub(r.Clock))
}
