package daemon

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
