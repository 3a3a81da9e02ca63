package approvals

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// These three statements are all that a request and its verdict write.
const (
	insertApproval = `INSERT INTO operator_approvals (approval_id, resolution_ref, kind, status, request_digest,
		source_agent_id, source_session_key, audience_json, trace_json, requester_device_id, requester_client_id, requester_token_id,
		reviewers_json, channels_json, runtime_epoch, created_at_ms, expires_at_ms, updated_at_ms, presentation_json, spans, predecessor_id)
		VALUES (?1, ?2, ?3, 'pending', ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?15, ?17, ?18, ?19) ON CONFLICT DO NOTHING`

	// The compare-and-set that picks the one winner.
	settleApproval = `UPDATE operator_approvals SET status = ?2, decision = ?3, terminal_reason = ?4, note = ?5,
		resolved_at_ms = ?6, updated_at_ms = ?6, resolver_kind = ?7, resolver_id = ?8, resolver_name = ?9, resolver_surface = ?10,
		grant_id = ?11, reviewers_json = ?12
		WHERE approval_id = ?1 AND status = 'pending' AND (expires_at_ms > ?6 OR ?3 = '')`

	insertViewer = `INSERT OR IGNORE INTO operator_approval_viewers (viewer, resolved_at_ms, approval_id) VALUES (?, ?, ?)`
)

const selectRecords = `SELECT approval_id, resolution_ref, kind, status, request_digest, source_agent_id, source_session_key,
	audience_json, trace_json, requester_device_id, requester_client_id, requester_token_id, reviewers_json, channels_json,
	runtime_epoch, created_at_ms, expires_at_ms, decision, note, terminal_reason, resolved_at_ms,
	resolver_kind, resolver_id, resolver_name, resolver_surface, grant_id, consumed_at_ms, presentation_json,
	spans, successor_id, predecessor_id FROM operator_approvals `

func scanRecord(row ledger.Row) (*Record, error) {
	var (
		r                                           = &Record{Presentation: &pb.Presentation{}, Source: &pb.Source{}}
		trace                                       = &pb.Trace{}
		outcome                                     = &pb.Outcome{Resolver: &pb.Resolver{}}
		kind, state, decision, reason, resolverKind string
		resolved, consumed                          ledger.Millis
		spans                                       []byte
	)
	err := row.Scan(&r.ID, &r.Ref, &kind, &state, &r.requestDigest, &r.Source.AgentId, &r.Source.SessionKey,
		ledger.JSON(&r.Audience), ledger.JSON(trace), &r.Requester.DeviceID, &r.Requester.ClientID, &r.Requester.TokenID,
		ledger.JSON(&r.Reviewers), ledger.JSON(&r.Channels), &r.Epoch, &r.Created, &r.Expires,
		&decision, &outcome.Note, &reason, &resolved, &resolverKind, &outcome.Resolver.Id, &outcome.Resolver.Name, &outcome.Resolver.Surface,
		&outcome.GrantId, &consumed, ledger.JSON(r.Presentation), &spans, &r.SuccessorID, &r.PredecessorID)
	if exec := r.Presentation.GetExec(); err == nil && exec != nil && len(spans) > 0 {
		exec.Spans, err = unpackSpans(spans)
	}
	r.Kind, r.Status = words.Parse[pb.Kind](kind), words.Parse[pb.Status](state)
	if proto.Size(trace) > 0 {
		r.Source.Trace = trace
	}
	if r.Status != statusPending {
		outcome.Decision, outcome.Reason = words.Parse[pb.Decision](decision), words.Parse[pb.Reason](reason)
		outcome.ResolveTime, outcome.ConsumeTime = resolved.Proto(), consumed.Proto()
		outcome.Resolver.Kind, r.Outcome = words.Parse[pb.ResolverKind](resolverKind), outcome
	}
	return r, err
}

// Load reads the record with exactly this id, or nil, with no check of who is asking and no expiry applied.
func Load(q ledger.Querier, id string) (*Record, error) {
	return ledger.One(q, scanRecord, selectRecords+`WHERE approval_id = ?`, id)
}

func loadPending(q ledger.Querier) ([]*Record, error) {
	return ledger.All(q, scanRecord, selectRecords+`WHERE status = 'pending' AND resolved_at_ms = 0`)
}

// IDOfRef returns the id that a resolution ref stands for, or else the text itself.
func IDOfRef(q ledger.Querier, text string) (string, error) {
	if len(text) != base64.RawURLEncoding.EncodedLen(sha256.Size) {
		return text, nil
	}
	id, err := ledger.One(q, ledger.Column[string], `SELECT approval_id FROM operator_approvals WHERE resolution_ref = ?`, text)
	return cmp.Or(id, text), err
}

// encoded is a presentation as the ledger holds it.
type encoded struct {
	json  string
	spans []byte
}

// encode must be done before the presentation is shared.
func encode(shown *pb.Presentation) (encoded, error) {
	spans := shown.GetExec().GetSpans()
	if len(spans) > 0 {
		shown.GetExec().Spans = nil
		defer func() { shown.GetExec().Spans = spans }()
	}
	text, err := protojson.Marshal(shown)
	return encoded{string(text), packSpans(spans)}, err
}

// insertArguments takes the presentation already encoded, because that is too slow for the writer's goroutine.
func insertArguments(r *Record, presentation encoded) []any {
	return []any{
		r.ID, r.Ref, words.Of(r.Kind), r.requestDigest, r.Source.AgentId, r.Source.SessionKey, ledger.JSON(&r.Audience), ledger.JSON(r.Source.Trace),
		r.Requester.DeviceID, r.Requester.ClientID, r.Requester.TokenID, ledger.JSON(&r.Reviewers), ledger.JSON(&r.Channels),
		r.Epoch, int64(r.Created), int64(r.Expires), presentation.json, presentation.spans, r.PredecessorID,
	}
}

func settleArguments(r *Record, now ledger.Millis) []any {
	o := r.Outcome
	return []any{
		r.ID, words.Of(r.Status), words.Of(o.Decision), words.Of(o.Reason), o.Note, int64(now),
		words.Of(o.Resolver.Kind), o.Resolver.Id, o.Resolver.Name, o.Resolver.Surface, o.GrantId, ledger.JSON(&r.Reviewers),
	}
}

// storeOutcome writes a settled record over its pending row, and reports whether that row was still open to it.
func storeOutcome(tx *ledger.Tx, r *Record) (bool, error) {
	if changed, err := tx.Exec(settleApproval, settleArguments(r, tx.Now)...); changed == 0 {
		return false, err
	}
	for _, viewer := range r.Viewers() {
		if _, err := tx.Exec(insertViewer, viewer, int64(tx.Now), r.ID); err != nil {
			return false, err
		}
	}
	return true, nil
}

// Prune deletes up to limit records that were settled before cutoff, and returns how many.
func Prune(tx *ledger.Tx, cutoff ledger.Millis, limit int) (int64, error) {
	type pruned struct {
		position
		access.Consent
	}
	all, err := ledger.All(tx, func(row ledger.Row) (p pruned, err error) {
		err = row.Scan(&p.id, &p.resolved, &p.Requester.DeviceID, &p.Requester.TokenID, ledger.JSON(&p.Reviewers))
		return p, err
	}, `DELETE FROM operator_approvals WHERE rowid IN
		(SELECT rowid FROM operator_approvals WHERE resolved_at_ms > 0 AND resolved_at_ms < ? LIMIT ?)
		RETURNING approval_id, resolved_at_ms, requester_device_id, requester_token_id, reviewers_json`, cutoff, limit)
	for _, p := range all {
		for _, viewer := range p.Viewers() {
			if _, err := tx.Exec(`DELETE FROM operator_approval_viewers WHERE viewer = ? AND resolved_at_ms = ? AND approval_id = ?`, viewer, p.resolved, p.id); err != nil {
				return 0, err
			}
		}
	}
	return int64(len(all)), err
}
