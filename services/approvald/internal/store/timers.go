package store

import (
	"time"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Timer is work that falls due. A kind has at most one timer for each subject.
type Timer struct {
	Kind, Subject string
	Due           timestamp.Due
}

var timerColumns = columnsOf(func(t *Timer) []column {
	return []column{{"kind", &t.Kind}, {"subject", &t.Subject}, {"due_ms", &t.Due}}
})

var upsertTimer = timerColumns.upsert("timers", "kind, subject")

// Timers returns the timers of a kind.
func Timers(q ledger.Querier, kind string) ([]*Timer, error) {
	return timerColumns.all(q, timerColumns.from("timers")+`WHERE kind = ?1`, kind)
}

// SaveTimer sets or moves a timer.
func SaveTimer(tx *ledger.Tx, t *Timer) error {
	_, err := tx.Exec(upsertTimer, timerColumns.values(t)...)
	return err
}

// DeleteTimer deletes a timer, if there is one.
func DeleteTimer(tx *ledger.Tx, kind, subject string) error {
	_, err := tx.Exec(`DELETE FROM timers WHERE kind = ?1 AND subject = ?2`, kind, subject)
	return err
}

// ClockReading is both clocks and the machine's uptime at one moment.
type ClockReading struct {
	timestamp.Reading
	// Boot is empty where the system does not tell.
	Boot   string
	Uptime time.Duration
}

var clockColumns = columnsOf(func(r *ClockReading) []column {
	return []column{{"singleton", new(1)}, {"wall_ms", &r.Now}, {"clock_ms", &r.Clock}, {"boot_id", &r.Boot}, {"uptime_ns", &r.Uptime}}
})

// LastClockReading returns nil if none has been saved.
func LastClockReading(q ledger.Querier) (*ClockReading, error) {
	return clockColumns.one(q, clockColumns.from("clock_reading"))
}

// SaveClockReading replaces the last reading.
func SaveClockReading(tx *ledger.Tx, r *ClockReading) error {
	_, err := tx.Exec(clockColumns.upsert("clock_reading", "singleton"), clockColumns.values(r)...)
	return err
}
