package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/schedule"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// maxJobs is also as many as OpenClaw's command line can list.
const maxJobs = 10_000

// Create adds a job, or declares anew the one that has its key.
func (s *Service) Create(ctx context.Context, caller *access.Caller, req *pb.CreateJobRequest) (*pb.CreateJobResponse, error) {
	declared, err := store.JobByKey(s.Ledger.Reader(ctx), req.Definition.GetKey())
	if err != nil {
		return nil, err
	}
	var current *entry
	if declared != nil {
		current = s.index.get(declared.ID)
	}
	if err := s.tryOut(ctx, current, req.Definition); err != nil {
		return nil, err
	}
	response := &pb.CreateJobResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		j, err := s.unseal(store.JobByKey(tx, req.Definition.GetKey()))
		if err != nil {
			return err
		}
		response.Created = j == nil
		if response.Created {
			j, err = s.add(tx, req.Definition)
		} else {
			response.Updated, err = s.update(tx, j, redeclared(j.definition, req.Definition))
		}
		if err == nil {
			response.Job = j.view(true)
		}
		return err
	})
}

func (s *Service) add(tx *ledger.Tx, given *pb.JobDefinition) (*job, error) {
	count, err := store.CountJobs(tx)
	if count >= maxJobs {
		return nil, fault.New(fault.LimitReached, fmt.Sprintf("there are already %d jobs", maxJobs), "Remove some with `approvalctl jobs remove`.").With("limit", "jobs")
	}
	d, errGiven := normalize(given, nil, tx.Now)
	if err := cmp.Or(err, errGiven); err != nil {
		return nil, err
	}
	j := &job{Job: store.Job{
		ID: keyring.NewID(), Key: d.Key, Enabled: given.Enabled == nil || *given.Enabled,
		Created: tx.Now, CreatedBy: tx.Caller.Person(s.Names), Maker: s.personOf(tx.Caller), State: &pb.JobState{},
	}}
	if err := s.define(tx, j, d); err != nil {
		return nil, err
	}
	if err := j.plan(tx.Now); err != nil {
		return nil, err
	}
	return j, s.saveDefinition(tx, j, eventAdded)
}

// redeclared keeps what a declaration does not speak for: the name, and whatever it leaves out.
func redeclared(old, given *pb.JobDefinition) *pb.JobDefinition {
	d := proto.CloneOf(given)
	d.Name, d.Description = old.Name, cmp.Or(d.Description, old.Description)
	if d.AgentId == "" && d.SessionKey == "" {
		d.AgentId, d.SessionKey = old.AgentId, old.SessionKey
	}
	if d.Schedule.GetAt() != nil && old.Schedule.GetAt() != nil {
		d.DeleteAfterRun = cmp.Or(d.DeleteAfterRun, old.DeleteAfterRun)
	}
	return d
}

// Update replaces a job's definition.
func (s *Service) Update(ctx context.Context, caller *access.Caller, req *pb.UpdateJobRequest) (*pb.UpdateJobResponse, error) {
	if current := s.index.get(req.Id); current != nil {
		if err := s.tryOut(ctx, current, req.Definition); err != nil {
			return nil, err
		}
	}
	response := &pb.UpdateJobResponse{}
	return response, s.change(caller, req.Id, func(tx *ledger.Tx, j *job) error {
		if req.ExpectedRevision != "" && req.ExpectedRevision != j.Revision {
			return fault.New(fault.Conflict, "the job has changed since that revision", "Read it again, and repeat the change.").With("revision", j.Revision)
		}
		_, err := s.update(tx, j, req.Definition)
		response.Job = j.view(true)
		return err
	})
}

// SetEnabled pauses or resumes a job.
func (s *Service) SetEnabled(ctx context.Context, caller *access.Caller, req *pb.SetJobEnabledRequest) (*pb.SetJobEnabledResponse, error) {
	if current := s.index.get(req.Id); current != nil && req.Enabled {
		resumed := proto.CloneOf(current.definition)
		resumed.Enabled = new(true)
		if err := s.tryOut(ctx, current, resumed); err != nil {
			return nil, err
		}
	}
	response := &pb.SetJobEnabledResponse{}
	return response, s.change(caller, req.Id, func(tx *ledger.Tx, j *job) error {
		if !req.Enabled {
			tx.UseReserve()
		}
		_, err := s.redefine(tx, j, j.definition, req.Enabled)
		response.Job = j.view(true)
		return err
	})
}

func (s *Service) update(tx *ledger.Tx, j *job, given *pb.JobDefinition) (changed bool, _ error) {
	d, err := normalize(given, j.definition, tx.Now)
	if err != nil {
		return false, err
	}
	if d.Key != "" && d.Key != j.Key {
		return false, fault.New(fault.InvalidRequest, "a job's key cannot be changed", "Add another job, and remove this one.")
	}
	d.Key = j.Key
	return s.redefine(tx, j, d, *cmp.Or(given.Enabled, &j.Enabled))
}

func (s *Service) redefine(tx *ledger.Tx, j *job, d *pb.JobDefinition, enabled bool) (changed bool, _ error) {
	before := j.copy()
	redefined, rescheduled := !proto.Equal(d, j.definition), !proto.Equal(d.Schedule, j.definition.Schedule)
	if !redefined && enabled == j.Enabled {
		return false, nil
	}
	j.Enabled = enabled
	if redefined {
		if err := s.define(tx, j, d); err != nil {
			return false, err
		}
	}
	if rescheduled {
		j.UsedSlot = schedule.StillUsed(before.definition.Schedule, d.Schedule, j.ID, j.UsedSlot)
	}
	if enabled && !before.Enabled {
		j.State.ConsecutiveErrors, j.State.AutoDisableTime = 0, nil
	}
	if rescheduled || enabled != before.Enabled {
		if err := j.plan(tx.Now); err != nil {
			return false, err
		}
	}
	if err := s.saveDefinition(tx, j, eventUpdated); err != nil || !redefined {
		return true, err
	}
	if err := s.endAuthority(tx, before); err != nil {
		return false, err
	}
	if j.State.ActiveRun == nil {
		return true, nil
	}
	// A command that has reached its node was approved as it was, and may finish.
	asked, err := approvalOf(tx, j)
	if err != nil || asked != nil && asked.Consumed != 0 {
		return true, err
	}
	return true, s.finish(tx, j, cutShort("the job was changed before this run began"))
}

// define gives a job another version.
func (s *Service) define(tx *ledger.Tx, j *job, d *pb.JobDefinition) (err error) {
	if j.agent, err = inbox.AgentOf(d.AgentId, d.SessionKey); err != nil {
		return err
	}
	// A token that is nobody's does not relieve the person before it.
	person := s.personOf(tx.Caller)
	j.Changer = cmp.Or(person, j.Changer)
	if !proto.Equal(d.GetCommand(), j.definition.GetCommand()) {
		j.TaskChanger = cmp.Or(person, j.TaskChanger)
	}
	j.definition, j.Version, j.Title, j.Summary = d, keyring.NewID(), sanitize.Line(d.Name), summaryOf(d)
	plain, err := proto.Marshal(d)
	j.SealedDefinition = s.Key.Seal(plain, sealPurpose, j.ID, j.Version)
	return err
}

// plan sets the next run of a job that is new, rescheduled, paused or resumed.
func (j *job) plan(now timestamp.Millis) error {
	if !j.Enabled {
		j.setNext(0)
		return nil
	}
	next, err := schedule.First(j.definition.Schedule, j.ID, now, j.UsedSlot)
	j.setNext(next)
	return err
}

func (s *Service) saveDefinition(tx *ledger.Tx, j *job, event pb.JobEventType) error {
	if j.Enabled && j.definition.GetCommand().GetInput() != "" {
		return errInput
	}
	j.Revision, j.Updated, j.UpdatedBy = keyring.NewID(), tx.Now, tx.Caller.Person(s.Names)
	return s.save(tx, j, event, journal.Details{
		"task": j.Summary, "schedule": describeSchedule(j.definition.Schedule), "agent": j.agent, "enabled": strconv.FormatBool(j.Enabled), "revision": j.Revision,
	})
}

// Delete removes a job, and ends its active run.
func (s *Service) Delete(caller *access.Caller, req *pb.DeleteJobRequest) (*pb.DeleteJobResponse, error) {
	return &pb.DeleteJobResponse{}, s.change(caller, req.Id, func(tx *ledger.Tx, j *job) error {
		tx.UseReserve()
		if j.State.ActiveRun != nil {
			if err := s.finish(tx, j, cutShort("the job was removed")); err != nil {
				return err
			}
		}
		return s.erase(tx, j)
	})
}

// personOf returns the person behind a caller, or "".
func (s *Service) personOf(caller *access.Caller) string {
	if caller == nil {
		return ""
	}
	return cmp.Or(caller.Reviewer(s.Names), caller.Owner)
}
