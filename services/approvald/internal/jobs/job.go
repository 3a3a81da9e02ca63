package jobs

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	sealPurpose = "job definition"
	maskedValue = "***"
)

var errNotFound = fault.New(fault.NotFound, "job not found", "`approvalctl jobs` lists them.")

// job is a row with its definition decrypted. A change works on one of its own, and others get copies of that.
type job struct {
	store.Job
	// definition leaves Enabled to the row. It is replaced, never changed.
	definition *pb.JobDefinition
	agent      string
}

func (j *job) next() timestamp.Millis { return timestamp.FromProto(j.State.NextRunTime) }

func (j *job) setNext(next timestamp.Millis) { j.State.NextRunTime = next.Proto() }

func (j *job) isDue(now timestamp.Millis) bool { return j.next() != 0 && j.next() <= now }

func (j *job) runsOnce() bool { return j.definition.Schedule.GetAt() != nil }

func (j *job) requester() access.Requester { return access.JobRequester(j.ID, j.Version) }

func (j *job) disable(now timestamp.Millis) {
	j.Enabled, j.State.NextRunTime, j.Revision, j.Updated = false, nil, keyring.NewID(), now
}

func (j *job) copy() *job {
	copied := *j
	copied.State = proto.CloneOf(j.State)
	return &copied
}

// view returns the job for the API. Only an admin sees the secrets in a command.
func (j *job) view(whole bool) *pb.Job {
	definition := proto.CloneOf(j.definition)
	definition.Enabled = new(j.Enabled)
	if command := definition.GetCommand(); command != nil && !whole {
		command.Argv = sanitize.Argv(command.Argv)
		for name := range command.Env {
			command.Env[name] = maskedValue
		}
		if command.Input != "" {
			command.Input = maskedValue
		}
	}
	return &pb.Job{
		Id: j.ID, Definition: definition, Revision: j.Revision, State: j.State, Title: j.Title, Summary: j.Summary, EffectiveAgentId: j.agent,
		CreateTime: j.Created.Proto(), UpdateTime: j.Updated.Proto(), CreatedBy: j.CreatedBy, UpdatedBy: j.UpdatedBy,
	}
}

// unseal takes the results of a query, and returns nil for no row.
func (s *Service) unseal(row *store.Job, err error) (*job, error) {
	if row == nil || err != nil {
		return nil, err
	}
	j := &job{Job: *row, definition: &pb.JobDefinition{}}
	plain, err := s.Key.Open(row.SealedDefinition, sealPurpose, row.ID, row.Version)
	if err := cmp.Or(err, proto.Unmarshal(plain, j.definition)); err != nil {
		return nil, fmt.Errorf("read the job %s: %w", row.ID, err)
	}
	j.agent, err = inbox.AgentOf(j.definition.AgentId, j.definition.SessionKey)
	return j, err
}

// change runs a caller's change on a job that exists.
func (s *Service) change(caller *access.Caller, id string, apply func(*ledger.Tx, *job) error) error {
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		j, err := s.unseal(store.JobByID(tx, id))
		if j == nil {
			return cmp.Or[error](err, errNotFound)
		}
		return apply(tx, j)
	})
}

// journalTypes has the journal's word for each event.
var journalTypes = map[pb.JobEventType]journal.Type{
	eventAdded: journal.JobCreated, eventUpdated: journal.JobUpdated, eventRemoved: journal.JobRemoved, eventStarted: journal.JobStarted,
	eventAsked: journal.JobAsked, eventFinished: journal.JobFinished, eventScheduled: journal.JobRescheduled,
}

// save stores a job, and tells the journal and its watchers what has happened to it.
func (s *Service) save(tx *ledger.Tx, j *job, event pb.JobEventType, details journal.Details) error {
	if err := store.SaveJob(tx, &j.Job); err != nil {
		return err
	}
	return cmp.Or(s.track(tx, j), s.record(tx, j, event, details))
}

// track makes the index and the timer follow a job. The job's row has its next run, so the timer needs no row of its own.
func (s *Service) track(tx *ledger.Tx, j *job) error {
	copied := j.copy()
	copied.SealedDefinition = nil
	tx.OnCommit(func() { s.index.replace(copied.ID, copied) })
	if j.next() == 0 {
		return s.timers.Clear(tx, j.ID, timers.ThisRunOnly)
	}
	return s.timers.Set(tx, j.ID, tx.Clock.Add(j.next().Sub(tx.Now)), timers.ThisRunOnly)
}

func (s *Service) erase(tx *ledger.Tx, j *job) error {
	tx.OnCommit(func() { s.index.replace(j.ID, nil) })
	return cmp.Or(store.DeleteJob(tx, j.ID), s.timers.Clear(tx, j.ID, timers.ThisRunOnly), s.record(tx, j, eventRemoved, nil), s.endAuthority(tx, j))
}

// endAuthority ends the grants, the request and the unused allow of a job's present version.
func (s *Service) endAuthority(tx *ledger.Tx, j *job) error {
	if j.definition.GetCommand() == nil {
		return nil
	}
	return cmp.Or(s.Grants.EndJob(tx, j.requester()), s.Approvals.EndJob(tx, j.requester()))
}

func (s *Service) record(tx *ledger.Tx, j *job, event pb.JobEventType, details journal.Details) error {
	copied := j.copy()
	tx.OnCommit(func() { s.publish(event, copied) })
	return s.Journal.Append(tx, journal.Entry{Type: journalTypes[event], Subject: j.ID, Summary: j.Title, Details: details})
}
