package jobs

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/schedule"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// fire is the handler of a job's timer.
func (s *Service) fire(tx *ledger.Tx, id string) error {
	j, err := s.unseal(store.JobByID(tx, id))
	switch {
	case j == nil || j.next() == 0 || err != nil:
		return err
	case j.State.ActiveRun != nil: // Its end sets the timer again.
		return nil
	case !j.isDue(tx.Now):
		return s.followClockBack(tx, j)
	}
	_, err = s.start(tx, j, &pb.JobRun{SlotTime: j.State.NextRunTime})
	return err
}

// followClockBack handles a timer that is early by the wall clock. If that clock was wrongly ahead when the next run
// was set, there are unused slots before it.
func (s *Service) followClockBack(tx *ledger.Tx, j *job) error {
	next := schedule.Next(j.definition.Schedule, j.ID, max(tx.Now, j.UsedSlot))
	if next == 0 || next >= j.next() {
		return s.track(tx, j)
	}
	j.setNext(next)
	return s.save(tx, j, eventScheduled, journal.Details{"next": next.Time().UTC().Format(time.RFC3339)})
}

// Run starts a job now, and waits for as long as the request says.
func (s *Service) Run(ctx context.Context, caller *access.Caller, req *pb.RunJobRequest) (*pb.RunJobResponse, error) {
	wait := req.Wait.AsDuration()
	if wait < 0 || wait > maxTimeout {
		return nil, fault.Invalid("wait must be between zero and 24 hours")
	}
	// A condition that this version does not know must not become no condition.
	if pb.JobRunMode_name[int32(req.Mode)] == "" {
		return nil, fault.Invalid("mode is an unknown value")
	}
	response := &pb.RunJobResponse{}
	var command *commandRun
	err := s.change(caller, req.Id, func(tx *ledger.Tx, j *job) (err error) {
		run := &pb.JobRun{Manual: true}
		switch {
		case s.running.Err() != nil:
			return fault.ErrShuttingDown
		case j.State.ActiveRun != nil:
			response.Obstacle = pb.JobRunObstacle_JOB_RUN_OBSTACLE_ALREADY_RUNNING
			return nil
		case req.Mode == pb.JobRunMode_JOB_RUN_MODE_IF_ENABLED && !j.Enabled:
			response.Obstacle = pb.JobRunObstacle_JOB_RUN_OBSTACLE_DISABLED
			return nil
		case req.Mode == pb.JobRunMode_JOB_RUN_MODE_IF_DUE && !j.isDue(tx.Now):
			response.Obstacle = pb.JobRunObstacle_JOB_RUN_OBSTACLE_NOT_DUE
			return nil
		case j.isDue(tx.Now):
			run.SlotTime = j.State.NextRunTime
		}
		command, err = s.start(tx, j, run)
		response.Run = proto.CloneOf(run)
		return err
	})
	if err != nil || response.Run == nil {
		return response, err
	}
	if command != nil && wait > 0 {
		select {
		case <-command.done:
			response.Run = proto.CloneOf(command.result)
		case <-time.After(wait):
		case <-s.Connections.Stopping():
		case <-ctx.Done():
		}
	}
	if caller.Revoked() {
		return nil, fault.ErrRevoked
	}
	s.nameJobs(response.Run)
	return response, nil
}

// start begins a run, and uses up its slot if it has one. It returns nil unless a command is now under way.
func (s *Service) start(tx *ledger.Tx, j *job, run *pb.JobRun) (*commandRun, error) {
	run.Id, run.JobId, run.Status, run.StartTime = keyring.NewID(), j.ID, statusActive, tx.Now.Proto()
	j.State.ActiveRun = run
	if run.SlotTime != nil {
		used := j.next() <= j.UsedSlot
		j.UsedSlot = max(j.UsedSlot, j.next())
		j.setNext(schedule.Next(j.definition.Schedule, j.ID, max(tx.Now, j.UsedSlot)))
		if used {
			return nil, s.finish(tx, j, outcome{status: statusSkipped, problem: "it fell due before the ledger was restored, and may have run already"})
		}
	}
	details := journal.Details{"run": run.Id}
	if j.definition.GetCommand() != nil {
		return s.launch(tx, j), s.save(tx, j, eventStarted, details)
	}
	if err := s.record(tx, j, eventStarted, details); err != nil {
		return nil, err
	}
	return nil, s.sendText(tx, j)
}

// sendText ends in the transaction that began the run, so a crash can neither lose the text nor repeat it.
func (s *Service) sendText(tx *ledger.Tx, j *job) error {
	d, text := j.definition, j.definition.GetText()
	err := s.Inbox.Put(tx, &pb.InboxMessage{
		AgentId: j.agent, SessionKey: d.SessionKey, Text: text.Text, OwnTurn: text.OwnTurn, CanWait: text.CanWait,
		Sender: access.JobNamePrefix + j.Title, JobId: j.ID, RunId: j.State.ActiveRun.Id, Options: d.Options,
	}, j.Summary)
	if full, ok := errors.AsType[*fault.Error](err); ok && full.Reason == fault.LimitReached {
		return s.finish(tx, j, outcome{status: statusError, problem: explain(full, nil), transient: true})
	}
	if err != nil {
		return err
	}
	return s.finish(tx, j, outcome{status: statusOK, summary: j.Summary})
}
