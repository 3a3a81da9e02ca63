package store

import (
	"fmt"
	"strings"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// InsertJobRun stores the finished run of a job that has the given number, and keeps only that job's latest ones.
func InsertJobRun(tx *ledger.Tx, run *pb.JobRun, agentID string, number, keep int64) error {
	if _, err := tx.Change(`INSERT INTO job_runs (run_id, job_id, run_number, agent_id, status, search_text, ended_at_ms, run_json)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)`, run.Id, run.JobId, number, agentID, words.Of(run.Status),
		strings.ToLower(run.Summary+"\n"+run.Error), timestamp.FromProto(run.EndTime), ledger.JSON(run)); err != nil {
		return err
	}
	_, err := tx.Exec(`DELETE FROM job_runs WHERE job_id = ?1 AND run_number <= ?2`, run.JobId, number-keep)
	return err
}

var likeEscaper = strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`)

// JobRuns returns a page of the runs that a request matches, and how many there are in all. q must not be a Tx.
func JobRuns(q ledger.Querier, req *pb.ListJobRunsRequest, limit int) (runs []*pb.JobRun, total int32, _ error) {
	where, args := ` FROM job_runs WHERE TRUE`, []any(nil)
	require := func(condition, given string, value any) {
		if given != "" {
			args = append(args, value)
			where += " AND " + fmt.Sprintf(condition, parameters(len(args), 1))
		}
	}
	require(`job_id = %s`, req.JobId, req.JobId)
	require(`run_id = %s`, req.RunId, req.RunId)
	require(`agent_id = %s`, req.AgentId, req.AgentId)
	require(`search_text LIKE %s ESCAPE '!'`, req.Query, "%"+likeEscaper.Replace(strings.ToLower(req.Query))+"%")
	if len(req.Statuses) > 0 {
		where += ` AND status IN (` + parameters(len(args)+1, len(req.Statuses)) + `)`
		for _, status := range req.Statuses {
			args = append(args, words.Of(status))
		}
	}
	total, err := ledger.One(q, ledger.Column[int32], `SELECT count(*)`+where, args...)
	if err != nil {
		return nil, 0, err
	}
	// Both give the same order, and the second has an index for one job.
	order := ` ORDER BY sequence`
	if req.JobId != "" {
		order = ` ORDER BY run_number`
	}
	if !req.OldestFirst {
		order += ` DESC`
	}
	runs, err = ledger.All(q, func(row ledger.Row) (*pb.JobRun, error) {
		run := &pb.JobRun{}
		return run, row.Scan(ledger.JSON(run))
	}, `SELECT run_json`+where+order+fmt.Sprintf(` LIMIT %d OFFSET %d`, limit, req.Offset), args...)
	return runs, total, err
}

// HasJobRuns reports whether any run of a job is left.
func HasJobRuns(q ledger.Querier, jobID string) (bool, error) {
	return ledger.One(q, ledger.Column[bool], `SELECT TRUE FROM job_runs WHERE job_id = ?1 LIMIT 1`, jobID)
}

// PruneJobRuns deletes up to limit runs that ended before cutoff, and returns how many.
func PruneJobRuns(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM job_runs WHERE sequence IN (SELECT sequence FROM job_runs WHERE ended_at_ms < ?1 LIMIT ?2)`, cutoff, limit)
}
