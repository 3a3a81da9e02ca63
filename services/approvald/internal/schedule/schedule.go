// Package schedule checks a job's schedule, and says when it is next due. It reads no clock.
package schedule

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	minInterval  = time.Second
	horizonYears = 10
	// maxLateness is how far in the past a single time may be, so that "now" survives a slow client.
	maxLateness    = time.Minute
	defaultStagger = 5 * time.Minute
	maxStagger     = 24 * time.Hour
)

var errPast = fault.New(fault.InvalidRequest, "the schedule's time has passed", "Give a time in the future.")

// Normalize checks a schedule, and returns it in whole milliseconds and with its defaults.
// previous is the one that it replaces, if any: an interval that stays the same keeps its anchor.
func Normalize(given, previous *pb.Schedule, now timestamp.Millis) (*pb.Schedule, error) {
	s, horizon := proto.CloneOf(given), now.Time().AddDate(horizonYears, 0, 0)
	switch kind := s.GetKind().(type) {
	case *pb.Schedule_At:
		if !kind.At.IsValid() || kind.At.AsTime().After(horizon) {
			return nil, fault.Invalid("the schedule's time must be within %d years", horizonYears)
		}
		kind.At.Nanos -= kind.At.Nanos % 1e6
		if !proto.Equal(s, previous) && now.Time().Sub(kind.At.AsTime()) > maxLateness {
			return nil, errPast
		}
	case *pb.Schedule_Every:
		every := kind.Every
		interval := every.GetInterval().AsDuration().Truncate(time.Millisecond)
		if interval < minInterval || now.Time().Add(interval).After(horizon) {
			return nil, fault.Invalid("the schedule's interval must be between a second and %d years", horizonYears)
		}
		every.Interval = durationpb.New(interval)
		if every.AnchorTime == nil && proto.Equal(every.Interval, previous.GetEvery().GetInterval()) {
			every.AnchorTime = previous.GetEvery().GetAnchorTime()
		}
		every.AnchorTime = cmp.Or(every.AnchorTime, now.Proto())
		if !every.AnchorTime.IsValid() || every.AnchorTime.Seconds < 0 || every.AnchorTime.AsTime().After(horizon) {
			return nil, fault.Invalid("the schedule's anchor must be after 1970, and within %d years", horizonYears)
		}
	case *pb.Schedule_Cron:
		return s, normalizeCron(kind.Cron, now)
	default:
		return nil, fault.Invalid("a job needs a schedule: at, every or cron")
	}
	return s, nil
}

func normalizeCron(c *pb.CronSchedule, now timestamp.Millis) error {
	parsed, err := parseCron(c)
	if err != nil {
		return err
	}
	if parsed.next(now.Time()).IsZero() {
		return fault.New(fault.InvalidRequest, "the cron expression never fires", "Check its day and month, and that the time exists in its zone.")
	}
	c.Expression, c.TimeZone = strings.TrimSpace(c.Expression), strings.TrimSpace(c.TimeZone)
	if c.Stagger == nil && isTopOfHour(c.Expression) {
		c.Stagger = durationpb.New(defaultStagger)
	}
	if stagger := c.Stagger.AsDuration(); stagger < 0 || stagger > maxStagger {
		return fault.Invalid("the schedule's stagger must be between zero and a day")
	}
	return nil
}

// First returns when a job that starts now is first due. used is its latest slot that has been run, or zero.
func First(s *pb.Schedule, jobID string, now, used timestamp.Millis) (timestamp.Millis, error) {
	if s.GetAt() == nil {
		return Next(s, jobID, max(now, used)), nil
	}
	at := timestamp.FromProto(s.GetAt())
	if at <= used || now.Sub(at) > maxLateness {
		return 0, errPast
	}
	return at, nil
}

// StillUsed returns the latest slot that has been run, in the terms of a job's new schedule. Another schedule starts
// afresh. Another stagger alone only moves the slots, and must not bring round again the one that has just run.
func StillUsed(previous, s *pb.Schedule, jobID string, used timestamp.Millis) timestamp.Millis {
	was, is := previous.GetCron(), s.GetCron()
	if used == 0 || was == nil || is == nil || was.Expression != is.Expression || was.TimeZone != is.TimeZone {
		return 0
	}
	return used.Add(delayOf(jobID, is.Stagger.AsDuration()) - delayOf(jobID, was.Stagger.AsDuration()))
}

// Next returns the first slot of a normalized schedule that is later than after, or zero if there is none.
func Next(s *pb.Schedule, jobID string, after timestamp.Millis) timestamp.Millis {
	switch kind := s.GetKind().(type) {
	case *pb.Schedule_At:
		if at := timestamp.FromProto(kind.At); at > after {
			return at
		}
	case *pb.Schedule_Every:
		anchor, interval := timestamp.FromProto(kind.Every.AnchorTime), kind.Every.Interval.AsDuration()
		if anchor > after {
			return anchor
		}
		return after.Add(interval - after.Sub(anchor)%interval)
	case *pb.Schedule_Cron:
		parsed, err := parseCron(kind.Cron)
		if err != nil {
			return 0
		}
		delay := delayOf(jobID, kind.Cron.Stagger.AsDuration())
		if next := parsed.next(after.Time().Add(-delay)); !next.IsZero() {
			return timestamp.At(next.Add(delay))
		}
	}
	return 0
}

// delayOf spreads jobs evenly over stagger, each always to the same place.
func delayOf(jobID string, stagger time.Duration) time.Duration {
	if stagger < time.Millisecond {
		return 0
	}
	digest := sha256.Sum256([]byte(jobID))
	return time.Duration(binary.BigEndian.Uint64(digest[:])%uint64(stagger.Milliseconds())) * time.Millisecond
}
