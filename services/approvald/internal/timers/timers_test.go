package timers

import (
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

func TestWithinOneBootEvenAStepShorterThanTheStopIsNoticed(t *testing.T) {
	at := func(wall time.Duration, boot string, uptime time.Duration) *store.ClockReading {
		return &store.ClockReading{Reading: timestamp.Reading{Now: timestamp.Millis(1e12).Add(wall)}, Boot: boot, Uptime: uptime}
	}
	for name, c := range map[string]struct {
		now  *store.ClockReading
		want time.Duration
	}{
		"not set":                  {at(time.Hour, "one", 2*time.Hour), 0},
		"set forward":              {at(5*time.Hour, "one", 2*time.Hour), 0},
		"set back within the stop": {at(time.Minute, "one", 2*time.Hour), 59 * time.Minute},
		"a reboot":                 {at(time.Minute, "two", 2*time.Hour), 0},
		"set back during a reboot": {at(-time.Minute, "two", time.Second), time.Minute},
	} {
		assert.Equal(t, c.want, setBackBetween(at(0, "one", time.Hour), c.now), name)
	}
}

// world is a queue on a real ledger, with a clock that only the test moves.
type world struct {
	*Queue
	t       *testing.T
	path    string
	wall    atomic.Int64
	fired   []string
	failure error
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, path: filepath.Join(t.TempDir(), "ledger.db")}
	w.wall.Store(1e12)
	w.start()
	t.Cleanup(func() { assert.NoError(t, w.ledger.Close()) })
	return w
}

func (w *world) start() {
	l, err := ledger.Open(w.path, func() time.Time { return time.UnixMilli(w.wall.Load()) })
	require.NoError(w.t, err)
	w.Queue, err = Open(w.t.Context(), l, "test", func(tx *ledger.Tx, subject string) error {
		tx.OnCommit(func() { w.fired = append(w.fired, subject) })
		return w.failure
	})
	require.NoError(w.t, err)
}

func (w *world) set(subject string, after time.Duration, lifetime Lifetime) {
	require.NoError(w.t, w.ledger.Write(func(tx *ledger.Tx) error { return w.Set(tx, subject, tx.Clock.Add(after), lifetime) }))
}

func (w *world) pass(d time.Duration) error {
	w.wall.Add(d.Milliseconds())
	return w.Fire()
}

func TestTimersFireOnceInOrderAndOnlyDurableOnesOutlastARestart(t *testing.T) {
	w := newWorld(t)
	w.set("late", 3*time.Hour, Durable)
	w.set("forgotten", 3*time.Hour, ThisRunOnly)
	w.set("moved", 9*time.Hour, Durable)
	w.set("cleared", time.Minute, Durable)
	w.set("early", time.Minute, ThisRunOnly)
	w.set("moved", time.Hour, Durable)
	require.NoError(t, w.ledger.Write(func(tx *ledger.Tx) error { return w.Clear(tx, "cleared", Durable) }))
	require.NoError(t, w.pass(time.Hour))
	assert.Equal(t, []string{"early", "moved"}, w.fired)

	require.NoError(t, w.ledger.Close())
	w.start()
	require.NoError(t, w.pass(24*time.Hour))
	assert.Equal(t, []string{"early", "moved", "late"}, w.fired)
}

func TestAFailedTimerStaysDue(t *testing.T) {
	w := newWorld(t)
	w.set("one", time.Second, Durable)
	w.failure = errors.New("not now")
	require.ErrorIs(t, w.pass(time.Second), w.failure)
	w.failure = nil
	require.NoError(t, w.pass(0))
	assert.Equal(t, []string{"one"}, w.fired)
}

func TestAClockSetBackDelaysNoTimer(t *testing.T) {
	w := newWorld(t)
	w.set("one", time.Hour, Durable)
	require.NoError(t, w.pass(-24*time.Hour))
	require.NoError(t, w.pass(59*time.Minute))
	assert.Empty(t, w.fired)
	require.NoError(t, w.pass(time.Minute))
	assert.Equal(t, []string{"one"}, w.fired)
}
