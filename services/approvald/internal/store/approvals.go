package store

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Encoded is the long parts of a new approval as the ledger holds them. Encoding is too slow for the writer's goroutine.
type Encoded struct {
	Presentation string
	Spans        []byte
	// GrantSubject is encrypted, and stored only for a durable request.
	GrantSubject []byte
}

// Encode must be called before the presentation is shared.
func Encode(shown *pb.Presentation) (Encoded, error) {
	spans := shown.GetExec().GetSpans()
	if len(spans) > 0 {
		shown.GetExec().Spans = nil
		defer func() { shown.GetExec().Spans = spans }()
	}
	text, err := protojson.Marshal(shown)
	return Encoded{Presentation: string(text), Spans: packSpans(spans)}, err
}

type approvalRow struct {
	approval.Record
	Encoded
	agent, session string
	trace          *pb.Trace
	updated        timestamp.Millis
}

// requestColumns are written once, when the request is stored.
var requestColumns = columnsOf(func(r *approvalRow) []column {
	return []column{
		{"approval_id", &r.ID}, {"resolution_ref", &r.Ref}, {"kind", word(&r.Kind)}, {"status", word(&r.Status)},
		{"request_digest", blob{&r.RequestDigest}}, {"binding_digest", blob{&r.Binding}}, {"run_digest", blob{&r.RunDigest}},
		{"source_agent_id", &r.agent}, {"source_session_key", &r.session}, {"audience_json", ledger.JSON(&r.Audience)}, {"trace_json", optionalMessage(&r.trace)},
		{"requester_device_id", &r.Requester.DeviceID}, {"requester_client_id", &r.Requester.ClientID}, {"requester_token_id", &r.Requester.TokenID},
		{"reviewers_json", ledger.JSON(&r.Reviewers)}, {"channels_json", ledger.JSON(&r.Channels)}, {"routed", &r.Routed},
		{"quorum_json", optionalMessage(&r.Quorum)}, {"escalations_json", ledger.JSON(&r.Escalations)},
		{"durable", &r.Durable}, {"suppressed", &r.Suppressed}, {"ends_if_abandoned", &r.EndsIfAbandoned}, {"runtime_epoch", &r.Epoch},
		{"created_at_ms", &r.Created}, {"expires_at_ms", &r.Expires}, {"deadline_ms", &r.Deadline}, {"updated_at_ms", &r.updated},
		{"predecessor_id", &r.PredecessorID}, {"presentation_digest", &r.PresentationDigest},
		{"grant_subject", blob{&r.GrantSubject}}, {"spans", blob{&r.Spans}}, {"presentation_json", &r.Encoded.Presentation},
	}
})

// outcomeColumns are written when it is settled.
var outcomeColumns = columnsOf(func(r *approvalRow) []column {
	o := &r.Outcome
	return []column{
		{"decision", word(&o.Decision)}, {"terminal_reason", word(&o.Reason)}, {"note", &o.Note}, {"resolved_at_ms", &o.Resolved},
		{"resolver_kind", word(&o.Resolver.Kind)}, {"resolver_id", &o.Resolver.ID}, {"resolver_name", &o.Resolver.Name}, {"resolver_surface", &o.Resolver.Surface},
		{"grant_ids", spaced{&o.GrantIDs}}, {"rule_name", spaced{&o.Rules}}, {"usable_until_ms", &r.UsableUntil},
		{"answer_json", optionalMessage(&o.Answer)},
	}
})

// pendingColumns may change for as long as it is pending.
var pendingColumns = columnsOf(func(r *approval.Record) []column {
	return []column{
		{"reviewers_json", ledger.JSON(&r.Reviewers)}, {"channels_json", ledger.JSON(&r.Channels)}, {"quorum_json", optionalMessage(&r.Quorum)},
		{"votes_json", ledger.JSON(&r.Votes)}, {"escalations_json", ledger.JSON(&r.Escalations)}, {"escalated_at_ms", &r.Escalated}, {"revision", &r.Revision},
	}
})

var approvalColumns = columnsOf(func(r *approvalRow) []column {
	return slices.Concat(requestColumns.of(r), outcomeColumns.of(r), []column{
		{"withdrawn_at_ms", &r.Withdrawn}, {"consumed_at_ms", &r.Consumed}, {"consumed_by", &r.ConsumedBy}, {"successor_id", &r.SuccessorID},
		{"votes_json", ledger.JSON(&r.Votes)}, {"escalated_at_ms", &r.Escalated}, {"revision", &r.Revision},
	})
})

var (
	selectApprovals = approvalColumns.from("operator_approvals")
	selectApproval  = selectApprovals + `WHERE approval_id = ?1`
	// A verdict may name either an id (?1) or a ref (?2), so no text may be both. A row that would make one so gets the
	// other record's id, and conflicts with it.
	insertApproval = `INSERT INTO operator_approvals (` + requestColumns.list() + `) VALUES (coalesce(
		(SELECT approval_id FROM operator_approvals WHERE approval_id = ?2),
		(SELECT approval_id FROM operator_approvals WHERE length(?1) = length(?2) AND resolution_ref = ?1),
		?1), ` + parameters(2, len(requestColumns.names)-1) + `) ON CONFLICT DO NOTHING`
	// The compare-and-set that picks the one winner.
	settleApproval = `UPDATE operator_approvals SET status = ?2, updated_at_ms = ?3, ` + outcomeColumns.set(6) +
		` WHERE approval_id = ?1 AND status = 'pending' AND (deadline_ms > ?4 OR ?5)`
)

func scanApproval(source ledger.Row) (*approval.Record, error) {
	row := &approvalRow{}
	if err := source.Scan(approvalColumns.values(row)...); err != nil {
		return nil, err
	}
	r := row.Record
	r.Source, r.Presentation = &pb.Source{AgentId: row.agent, SessionKey: row.session}, &pb.Presentation{}
	if proto.Size(row.trace) > 0 {
		r.Source.Trace = row.trace
	}
	err := ledger.JSON(r.Presentation).Scan(row.Encoded.Presentation)
	if exec := r.Presentation.GetExec(); err == nil && exec != nil && len(row.Spans) > 0 {
		exec.Spans, err = unpackSpans(row.Spans)
	}
	return &r, err
}

// Approval returns the record with exactly this id, or nil.
func Approval(q ledger.Querier, id string) (*approval.Record, error) {
	return ledger.One(q, scanApproval, selectApproval, id)
}

// PendingApprovals returns every pending record, oldest first.
func PendingApprovals(q ledger.Querier) ([]*approval.Record, error) {
	return ledger.All(q, scanApproval, selectApprovals+`WHERE status = 'pending' AND resolved_at_ms = 0 ORDER BY created_at_ms, approval_id`)
}

// GrantSubject returns the Encoded.GrantSubject of a record.
func GrantSubject(q ledger.Querier, id string) ([]byte, error) {
	return ledger.One(q, ledger.Column[[]byte], `SELECT grant_subject FROM operator_approvals WHERE approval_id = ?1`, id)
}

// IDOfRef returns the id that a resolution ref stands for, or else the text itself.
func IDOfRef(q ledger.Querier, text string) (string, error) {
	if !approval.CouldBeRef(text) {
		return text, nil
	}
	id, err := ledger.One(q, ledger.Column[string], `SELECT approval_id FROM operator_approvals WHERE resolution_ref = ?1`, text)
	return cmp.Or(id, text), err
}

// ListedIDs returns the ids that begin with prefix, in any letter case, of the approvals that waited for a person
// and were settled since a time.
func ListedIDs(q ledger.Querier, prefix string, since timestamp.Millis) ([]string, error) {
	return ledger.All(q, ledger.Column[string], `SELECT approval_id FROM operator_approvals WHERE resolved_at_ms > 0 AND resolved_at_ms >= ?1
		AND lower(substr(approval_id, 1, length(?2))) = lower(?2) AND terminal_reason NOT IN ('grant', 'rule', 'no-route')`, since, prefix)
}

const selectUsable = `SELECT approval_id FROM operator_approvals WHERE usable_until_ms > 0 AND usable_until_ms > ?1 `

// UsableOfRun returns the ids of a run's allows that can still be used.
func UsableOfRun(tx *ledger.Tx, runDigest []byte) ([]string, error) {
	return ledger.All(tx, ledger.Column[string], selectUsable+`AND run_digest = ?2`, tx.Clock, runDigest)
}

// UsableOfRequester returns the ids of a token's or a device's allows that can still be used.
func UsableOfRequester(q ledger.Querier, now timestamp.Due, requester access.Requester) ([]string, error) {
	return ledger.All(q, ledger.Column[string], selectUsable+`AND requester_token_id = ?2 AND requester_device_id = ?3`,
		now, requester.TokenID, requester.DeviceID)
}

var noTrace = &pb.Trace{}

// InsertApproval stores a pending record, and reports whether its id was free.
func InsertApproval(tx *ledger.Tx, r *approval.Record, encoded Encoded) (bool, error) {
	row := requestColumns.borrow(approvalRow{
		Record: *r, Encoded: encoded, agent: r.Source.AgentId, session: r.Source.SessionKey, trace: cmp.Or(r.Source.Trace, noTrace), updated: tx.Now,
	})
	defer requestColumns.giveBack(row)
	return changed(tx.ChangeOne(insertApproval, row.values...))
}

// UpdateApproval stores an event by compare-and-set, and reports whether the row was still open to it.
func UpdateApproval(tx *ledger.Tx, r *approval.Record, event approval.Event) (bool, error) {
	const update = `UPDATE operator_approvals SET updated_at_ms = ?2, `
	switch event {
	case approval.Settled:
		return settle(tx, r)
	case approval.Narrowed, approval.Voted, approval.Recounted, approval.Raised, approval.Escalated:
		return changed(tx.Change(update+pendingColumns.set(3)+` WHERE approval_id = ?1 AND status = 'pending'`,
			append([]any{r.ID, tx.Now}, pendingColumns.values(r)...)...))
	case approval.Used:
		return changed(tx.Change(update+`consumed_at_ms = ?3, consumed_by = ?4, usable_until_ms = ?5 WHERE approval_id = ?1 AND usable_until_ms > ?6`,
			r.ID, tx.Now, r.Consumed, r.ConsumedBy, r.UsableUntil, tx.Clock))
	case approval.Withdrawn:
		return changed(tx.Change(update+`withdrawn_at_ms = ?2, usable_until_ms = 0 WHERE approval_id = ?1 AND usable_until_ms > 0`, r.ID, tx.Now))
	case approval.Replaced:
		return changed(tx.Change(update+`successor_id = ?3, usable_until_ms = 0 WHERE approval_id = ?1 AND successor_id = ''`, r.ID, tx.Now, r.SuccessorID))
	}
	return false, fmt.Errorf("the event %d cannot be stored", event)
}

func settle(tx *ledger.Tx, r *approval.Record) (bool, error) {
	row := outcomeColumns.borrow(approvalRow{Record: *r})
	defer outcomeColumns.giveBack(row)
	won, err := changed(tx.ChangeOne(settleApproval, slices.Concat([]any{r.ID, words.Of(r.Status), tx.Now, tx.Clock, r.Status == approval.Expired}, row.values)...))
	if !won {
		return false, err
	}
	for _, viewer := range r.Viewers() {
		err := tx.Queue(`INSERT INTO operator_approval_viewers (viewer, resolved_at_ms, approval_id) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING`,
			viewer, r.Outcome.Resolved, r.ID)
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// EndDurability leaves every request and allow to end with the run that it was made in.
func EndDurability(tx *ledger.Tx) error {
	const update = `UPDATE operator_approvals SET durable = FALSE WHERE durable AND `
	if _, err := tx.Change(update + `status = 'pending' AND resolved_at_ms = 0`); err != nil {
		return err
	}
	_, err := tx.Change(update + `usable_until_ms > 0`)
	return err
}

type prunedRow struct {
	Position
	access.Consent
}

var prunedColumns = columnsOf(func(r *prunedRow) []column {
	return append(positionColumns.of(&r.Position),
		column{"requester_device_id", &r.Requester.DeviceID}, column{"requester_token_id", &r.Requester.TokenID}, column{"reviewers_json", ledger.JSON(&r.Reviewers)})
})

// PruneApprovals deletes up to limit records that were settled before cutoff, and returns how many.
func PruneApprovals(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	pruned, err := prunedColumns.all(tx, `DELETE FROM operator_approvals WHERE approval_id IN
		(SELECT approval_id FROM operator_approvals WHERE resolved_at_ms > 0 AND resolved_at_ms < ?1 LIMIT ?2) RETURNING `+prunedColumns.list(), cutoff, limit)
	for _, row := range pruned {
		for _, viewer := range row.Viewers() {
			err := tx.Queue(`DELETE FROM operator_approval_viewers WHERE viewer = ?1 AND resolved_at_ms = ?2 AND approval_id = ?3`, viewer, row.Resolved, row.ID)
			if err != nil {
				return 0, err
			}
		}
	}
	return int64(len(pruned)), err
}
