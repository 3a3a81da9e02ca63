package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Job is scheduled work.
type Job struct {
	ID, Key          string
	SealedDefinition []byte
	Enabled          bool
	// Revision is new after every change to the definition, and Version after every change but to Enabled.
	Revision, Version string
	// These are sanitized.
	Title, Summary, CreatedBy, UpdatedBy string
	// Maker, Changer and TaskChanger are the people who made it, last changed it, and last changed what it does.
	Maker, Changer, TaskChanger string
	Created, Updated            timestamp.Millis
	// UsedSlot is the time up to which no slot may run again.
	UsedSlot timestamp.Millis
	RunCount int64
	State    *pb.JobState
}

var jobColumns = columnsOf(func(j *Job) []column {
	if j.State == nil {
		j.State = &pb.JobState{}
	}
	return []column{
		{"job_id", &j.ID}, {"job_key", &j.Key}, {"sealed_definition", &j.SealedDefinition}, {"enabled", &j.Enabled},
		{"revision", &j.Revision}, {"version", &j.Version}, {"title", &j.Title}, {"summary", &j.Summary},
		{"created_by", &j.CreatedBy}, {"updated_by", &j.UpdatedBy}, {"maker", &j.Maker}, {"changer", &j.Changer}, {"task_changer", &j.TaskChanger},
		{"created_at_ms", &j.Created}, {"updated_at_ms", &j.Updated}, {"used_slot_ms", &j.UsedSlot}, {"run_count", &j.RunCount},
		{"state_json", ledger.JSON(j.State)},
	}
})

var (
	selectJobs = jobColumns.from("jobs")
	upsertJob  = jobColumns.upsert("jobs", "job_id")
)

// Jobs returns every job.
func Jobs(q ledger.Querier) ([]*Job, error) { return jobColumns.all(q, selectJobs) }

// JobByID returns nil if there is no such job.
func JobByID(q ledger.Querier, id string) (*Job, error) {
	return jobColumns.one(q, selectJobs+`WHERE job_id = ?1`, id)
}

// JobByKey returns nil if no job has that key, or the key is empty.
func JobByKey(q ledger.Querier, key string) (*Job, error) {
	return jobColumns.one(q, selectJobs+`WHERE job_key = ?1 AND job_key <> ''`, key)
}

// CountJobs includes those that are disabled.
func CountJobs(q ledger.Querier) (int, error) {
	return ledger.One(q, ledger.Column[int], `SELECT count(*) FROM jobs`)
}

// SaveJob stores a new or changed job.
func SaveJob(tx *ledger.Tx, j *Job) error {
	_, err := tx.Change(upsertJob, jobColumns.values(j)...)
	return err
}

// DeleteJob leaves the job's runs.
func DeleteJob(tx *ledger.Tx, id string) error {
	_, err := tx.Change(`DELETE FROM jobs WHERE job_id = ?1`, id)
	return err
}

// UsePastSlots is for a ledger that has gone back in time, and so cannot tell which slots have been run.
func UsePastSlots(tx *ledger.Tx) error {
	_, err := tx.Change(`UPDATE jobs SET used_slot_ms = ?1 WHERE used_slot_ms < ?1`, tx.Now)
	return err
}
