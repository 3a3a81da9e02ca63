package jobs

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/schedule"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const day = 24 * time.Hour

func TestDaylightSavingSkipsWhatIsMissingAndRunsWhatRepeatsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		from, expression, zone string
		hours                  int
		want                   []string
	}{
		"a missing half past two":     {"2027-03-27T00:00:00Z", "30 2 * * *", "Europe/Berlin", 72, []string{"03-27 01:30", "03-29 00:30"}},
		"a repeated half past two":    {"2027-10-30T00:00:00Z", "30 2 * * *", "Europe/Berlin", 72, []string{"10-30 00:30", "10-31 00:30", "11-01 01:30"}},
		"hourly, as the hour repeats": {"2027-11-07T04:00:00Z", "15 * * * *", "America/New_York", 4, []string{"11-07 04:15", "11-07 05:15", "11-07 07:15"}},
		"added in the repeated hour":  {"2027-11-07T06:10:00Z", "30 1,2 * * *", "America/New_York", 2, []string{"11-07 07:30"}},
		"a missing midnight":          {"2027-09-04T00:00:00Z", "0 0 * * *", "America/Santiago", 72, []string{"09-04 04:00", "09-06 03:00"}},
		"a change by half an hour":    {"2027-10-02T14:00:00Z", "15,45 2 * * *", "Australia/Lord_Howe", 3, []string{"10-02 15:45"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.from)
			job := w.create(reminder(cron(c.expression, c.zone)))
			w.pass(time.Duration(c.hours)*time.Hour, 15*time.Minute)
			assert.Equal(t, c.want, w.slots(job))
		})
	}
}

func TestCronExpressions(t *testing.T) {
	wednesday := timestamp.At(instant("2027-01-06T12:00:00Z"))
	for expression, want := range map[string]string{
		"0 9 13 * FRI":       "2027-01-08T09:00:00Z",
		"0 9 7 * MON":        "2027-01-07T09:00:00Z",
		"0 9 * * 7":          "2027-01-10T09:00:00Z",
		"0 9 * feb sat-sun":  "2027-02-06T09:00:00Z",
		"*/20 * * * * *":     "2027-01-06T12:00:20Z",
		" 5\t10-18/4 * * * ": "2027-01-06T14:05:00Z",
		"0 0 29 2 *":         "2028-02-29T00:00:00Z",
		"0 0 L * *":          "2027-01-31T00:00:00Z",
		"0 0 * * TUE#3":      "2027-01-19T00:00:00Z",
		"@daily":             "2027-01-07T00:00:00Z",
	} {
		s, err := schedule.Normalize(cron(expression, "UTC"), nil, wednesday)
		require.NoError(t, err, expression)
		assert.Equal(t, timestamp.At(instant(want)), schedule.Next(s, "id", wednesday), expression)
	}
}

func TestAStaggeredJobIsAlwaysLateByTheSame(t *testing.T) {
	w, hourly := newWorld(t, "2027-01-06T12:10:00Z"), cron("0 * * * *", "UTC")
	hourly.GetCron().Stagger = nil
	job := w.create(reminder(hourly))
	w.pass(3*time.Hour, time.Minute)
	runs := w.runs(job)
	require.Len(t, runs, 3)
	assert.WithinRange(t, runs[0].SlotTime.AsTime(), instant("2027-01-06T13:00:00Z"), instant("2027-01-06T13:05:00Z"))
	assert.Equal(t, 2*time.Hour, runs[2].SlotTime.AsTime().Sub(runs[0].SlotTime.AsTime()))
}

func TestNoSlotRunsTwice(t *testing.T) {
	for name, c := range map[string]struct {
		disturb func(*world, *pb.Job)
		want    []string
	}{
		"a restart":                      {func(w *world, _ *pb.Job) { w.restart(0) }, []string{"01-06 13:00", "01-06 14:00", "01-06 15:00"}},
		"a day switched off":             {func(w *world, _ *pb.Job) { w.restart(day) }, []string{"01-06 13:00", "01-06 14:00", "01-07 14:00", "01-07 15:00"}},
		"a clock set back":               {func(w *world, _ *pb.Job) { w.step(-time.Hour) }, []string{"01-06 13:00", "01-06 14:00"}},
		"a clock set back while stopped": {func(w *world, _ *pb.Job) { w.restart(-time.Hour) }, []string{"01-06 13:00", "01-06 14:00"}},
		"pausing after the clock was set back": {func(w *world, job *pb.Job) {
			w.step(-time.Hour)
			require.NoError(w.t, w.enable(job, false))
			require.NoError(w.t, w.enable(job, true))
		}, []string{"01-06 13:00", "01-06 14:00"}},
		"a clock that is a year ahead for a moment": {func(w *world, _ *pb.Job) {
			w.step(365 * day)
			w.step(-365 * day)
		}, []string{"01-06 13:00", "01-06 14:00", "01-06 15:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "2027-01-06T12:30:00Z")
			job := w.create(reminder(cron("0 * * * *", "UTC")))
			w.pass(40*time.Minute, 10*time.Minute)
			c.disturb(w, job)
			w.pass(2*time.Hour, 10*time.Minute)
			assert.Equal(t, c.want, w.slots(job))
			assert.EqualValues(t, len(c.want), w.messages().Total)
		})
	}
}

func TestOverdueJobsRunOnceEachAndNotAllTogether(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	for range 7 {
		w.create(reminder(every(time.Hour)))
	}
	w.restart(day + time.Minute)
	for _, want := range []int32{5, 6, 7, 7} {
		w.step(0)
		assert.Equal(t, want, w.messages().Total)
		w.step(catchUpGap)
	}
}

func TestARestoredLedgerSkipsWhatMayHaveRun(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	hourly, single := w.create(reminder(every(time.Hour))), w.create(reminder(once(w.now().Add(time.Hour))))
	w.restart(90 * time.Minute)
	w.inOneChange(1, func(tx *ledger.Tx, _ int) error {
		tx.Journaled()
		return store.UsePastSlots(tx)
	})
	w.pass(time.Hour, 10*time.Minute)
	runs := w.runs(hourly)
	require.Len(t, runs, 2)
	assert.Equal(t, []pb.JobRunStatus{statusSkipped, statusOK}, []pb.JobRunStatus{runs[0].Status, runs[1].Status})
	assert.Equal(t, statusSkipped, w.get(single).State.LastRun.Status)
	assert.False(t, w.get(single).Definition.GetEnabled())
	assert.EqualValues(t, 1, w.messages().Total)
}

func TestAJobForOneTime(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	keep := reminder(once(w.now().Add(time.Hour)))
	deleted := w.create(keep)
	keep.DeleteAfterRun = new(false)
	kept := w.create(keep)

	forced, err := w.Run(t.Context(), admin, &pb.RunJobRequest{Id: deleted.Id})
	require.NoError(t, err)
	assert.Equal(t, statusOK, forced.Run.Status)
	require.NotNil(t, w.get(deleted), "a forced run does not use it up")

	w.step(time.Hour)
	assert.Nil(t, w.get(deleted))
	assert.Len(t, w.runs(deleted), 2, "its runs outlive it")
	assert.False(t, w.get(kept).Definition.GetEnabled())
	assert.ErrorContains(t, w.enable(kept, true), "has passed")
	w.restart(time.Hour)
	w.step(0)
	assert.Len(t, w.runs(kept), 1)
}
