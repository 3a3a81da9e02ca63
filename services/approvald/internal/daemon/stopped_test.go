package daemon

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestAClockSetBackWhileStoppedGivesNothingMoreTime(t *testing.T) {
	const day = 24 * time.Hour
	for thing, create := range timed {
		for name, c := range map[string]struct {
			before, after time.Duration
			holds         bool
		}{
			"survives":     {0, 0, true},
			"ends on time": {0, time.Hour, false},
			"stays ended":  {2 * time.Hour, 0, false},
		} {
			t.Run(thing+" "+name, func(t *testing.T) {
				var offset atomic.Int64
				s := serve(t, Options{Now: func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }})
				holds := create(s)
				offset.Add(int64(c.before))
				require.NoError(t, s.Close())
				offset.Add(int64(-day))
				*s = *serve(t, s.Options)
				offset.Add(int64(c.after))
				assert.Equal(t, c.holds, holds())
			})
		}
	}
}

func TestWithinOneBootEvenAStepShorterThanTheStopIsNoticed(t *testing.T) {
	last := reading{wall: ledger.At(time.Now()), boot: "one", uptime: time.Hour}
	for name, c := range map[string]struct {
		now  reading
		want time.Duration
	}{
		"not set":                  {reading{last.wall.Add(time.Hour), "one", 2 * time.Hour}, 0},
		"set forward":              {reading{last.wall.Add(5 * time.Hour), "one", 2 * time.Hour}, 0},
		"set back within the stop": {reading{last.wall.Add(time.Minute), "one", 2 * time.Hour}, 59 * time.Minute},
		"a reboot":                 {reading{last.wall.Add(time.Minute), "two", 2 * time.Hour}, 0},
		"set back during a reboot": {reading{last.wall.Add(-time.Minute), "two", time.Second}, time.Minute},
	} {
		assert.Equal(t, c.want, c.now.setBackSince(last).Sub(0), name)
	}
}
