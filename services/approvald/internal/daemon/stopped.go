package daemon

import (
	"time"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	// readingInterval bounds how much of a set-back clock goes unnoticed after a power cut.
	readingInterval = time.Minute
	clockTolerance  = time.Second
)

// reading is the wall clock and the machine's uptime at one moment.
type reading struct {
	wall ledger.Millis
	// boot is empty where the system does not tell.
	boot   string
	uptime time.Duration
}

func readClocks(tx *ledger.Tx) reading {
	boot, uptime := sinceBoot()
	return reading{tx.Now, boot, uptime}
}

// setBackSince returns how far the wall clock has been set back since last. Across a reboot the time that has really
// passed is unknown, and counts as none.
func (now reading) setBackSince(last reading) ledger.Millis {
	expected := last.wall
	if now.boot != "" && now.boot == last.boot {
		expected = expected.Add(now.uptime - last.uptime)
	}
	if expected.Sub(now.wall) <= clockTolerance {
		return 0
	}
	return expected - now.wall
}

func storeReading(tx *ledger.Tx) error {
	now := readClocks(tx)
	_, err := tx.Exec(`REPLACE INTO clock_reading VALUES (1, ?, ?, ?)`, now.wall, now.boot, int64(now.uptime))
	return err
}

// setBackWhileStopped compares the clocks with the last run's.
func setBackWhileStopped(tx *ledger.Tx) (ledger.Millis, error) {
	last, err := ledger.One(tx, func(row ledger.Row) (r reading, err error) {
		err = row.Scan(&r.wall, &r.boot, &r.uptime)
		return r, err
	}, `SELECT wall_ms, boot_id, uptime_ns FROM clock_reading`)
	return readClocks(tx).setBackSince(last), err
}
