package jobs

import (
	"cmp"
	"time"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/schedule"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	statusActive  = pb.JobRunStatus_JOB_RUN_STATUS_ACTIVE
	statusOK      = pb.JobRunStatus_JOB_RUN_STATUS_OK
	statusError   = pb.JobRunStatus_JOB_RUN_STATUS_ERROR
	statusSkipped = pb.JobRunStatus_JOB_RUN_STATUS_SKIPPED

	// RunRetention is how long a finished run is listed.
	RunRetention = 7 * 24 * time.Hour
	runsPerJob   = 2000

	maxErrorsInARow = 10
	// maxRetries is for a job that runs once.
	maxRetries = 3

	stoppedMessage = "approvald stopped before the run ended; if its approval was used, the command may have run"
)

// backoffs are the least waits after the first error in a row, the second, and so on.
var backoffs = []time.Duration{30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

// outcome is how a run ended. Its text is sanitized.
type outcome struct {
	status           pb.JobRunStatus
	summary, problem string
	exitCode         *int32
	// transient marks a failure that may pass, and that came before anybody was asked or anything was done.
	transient bool
	// interrupted marks a failure that is not the job's own, and so does not count against it.
	interrupted bool
}

func cutShort(why string) outcome {
	return outcome{status: statusError, problem: why, interrupted: true}
}

// finish ends a job's active run, and stores the job as that leaves it.
func (s *Service) finish(tx *ledger.Tx, j *job, o outcome) error {
	run := j.State.ActiveRun
	asked, err := approvalOf(tx, j)
	if err != nil {
		return err
	}
	if asked != nil {
		run.ApprovalId = asked.ID
	}
	run.Status, run.Summary, run.Error, run.ExitCode = o.status, o.summary, o.problem, o.exitCode
	run.EndTime = max(tx.Now, timestamp.FromProto(run.StartTime)).Proto()
	j.State.ActiveRun, j.State.LastRun, j.RunCount = nil, run, j.RunCount+1
	wasEnabled := j.Enabled
	spent := j.afterRun(o, run.SlotTime != nil, tx.Now)
	run.NextRunTime = j.State.NextRunTime

	details := journal.Details{"run": run.Id, "status": words.Of(run.Status), "error": run.Error, "approval": run.ApprovalId}
	if wasEnabled && !j.Enabled {
		details["enabled"] = "false"
	}
	if err := cmp.Or(store.InsertJobRun(tx, run, j.agent, j.RunCount, runsPerJob), s.save(tx, j, eventFinished, details)); err != nil {
		return err
	}
	if spent && o.status == statusOK && j.definition.GetDeleteAfterRun() {
		if err := s.erase(tx, j); err != nil {
			return err
		}
	}
	s.release(tx, run)
	tx.OnCommit(s.finished.WithLabelValues(words.Of(run.Status)).Inc)
	return nil
}

// approvalOf returns what a job's active run has asked, or nil. A run and its approval have the same id.
func approvalOf(tx *ledger.Tx, j *job) (*approval.Record, error) {
	record, err := store.Approval(tx, j.State.ActiveRun.Id)
	if record == nil || record.Requester.JobID() != j.ID {
		return nil, err
	}
	return record, err
}

// afterRun sets the next run and the count of errors. It reports whether a job that runs once has had its turn.
func (j *job) afterRun(o outcome, scheduled bool, now timestamp.Millis) (spent bool) {
	failed := o.status == statusError && !o.interrupted
	if failed {
		j.State.ConsecutiveErrors++
	} else if o.status == statusOK {
		j.State.ConsecutiveErrors = 0
	}
	errors := int(j.State.ConsecutiveErrors)
	var notBefore timestamp.Millis
	if failed && scheduled {
		notBefore = now.Add(backoffs[min(errors, len(backoffs))-1])
	}
	switch {
	case !j.Enabled:
	case j.runsOnce() && j.next() != 0: // The run was forced, or the job has been given another time.
	case j.runsOnce() && o.transient && errors <= maxRetries:
		j.setNext(max(notBefore, j.UsedSlot+1))
	case j.runsOnce():
		j.disable(now)
		return true
	case notBefore != 0 && errors >= maxErrorsInARow:
		j.disable(now)
		j.State.AutoDisableTime = now.Proto()
	case o.interrupted: // A slot that has come since is still owed.
	case j.isDue(now): // The slots that came during the run are passed over.
		j.setNext(max(notBefore, schedule.Next(j.definition.Schedule, j.ID, max(now, j.UsedSlot))))
	default:
		j.setNext(max(notBefore, j.next()))
	}
	return false
}
