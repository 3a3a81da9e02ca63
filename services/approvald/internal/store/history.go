package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Position is a place in history, which runs by settling time and then id, both descending.
type Position struct {
	Resolved timestamp.Millis
	ID       string
}

var positionColumns = columnsOf(func(p *Position) []column {
	return []column{{"resolved_at_ms", &p.Resolved}, {"approval_id", &p.ID}}
})

// HistoryIndex is a set of settled approvals that one seek in one index finds, in history's order.
// So a call that has been cancelled soon gives its connection back.
type HistoryIndex struct {
	table string
	// condition takes key as its parameters, from ?5 on.
	condition string
	key       []any
}

// AllSettled is every settled approval.
func AllSettled() HistoryIndex { return HistoryIndex{table: "operator_approvals"} }

// ByOutcome is those of one kind and status.
func ByOutcome(kind, status string) HistoryIndex {
	return HistoryIndex{"operator_approvals", `AND kind = ?5 AND status = ?6`, []any{kind, status}}
}

// ByAgent is one agent's, of one kind and status. The first condition lets the database use its partial index.
func ByAgent(agent, kind, status string) HistoryIndex {
	return HistoryIndex{"operator_approvals", `AND source_agent_id <> '' AND source_agent_id = ?5 AND kind = ?6 AND status = ?7`, []any{agent, kind, status}}
}

// ByViewer is those that a viewer key admits.
func ByViewer(viewer string) HistoryIndex {
	return HistoryIndex{"operator_approval_viewers", `AND viewer = ?5`, []any{viewer}}
}

// HistoryPositions returns the first limit positions of an index below a bound, and none settled before since.
func HistoryPositions(q ledger.Querier, index HistoryIndex, since timestamp.Millis, before Position, limit int) ([]*Position, error) {
	return positionColumns.all(q, positionColumns.from(index.table)+
		`WHERE resolved_at_ms > 0 AND resolved_at_ms >= ?1 AND (resolved_at_ms, approval_id) < (?2, ?3) `+index.condition+
		` ORDER BY resolved_at_ms DESC, approval_id DESC LIMIT ?4`, append([]any{since, before.Resolved, before.ID, limit}, index.key...)...)
}

// Settlement is when and why an approval ended, without the long parts of its record.
type Settlement struct {
	Position
	Created timestamp.Millis
	Reason  pb.Reason
}

var settlementColumns = columnsOf(func(s *Settlement) []column {
	return append(positionColumns.of(&s.Position), column{"created_at_ms", &s.Created}, column{"terminal_reason", word(&s.Reason)})
})

// Settlements returns the first limit below a bound, in history's order, and none settled before since.
func Settlements(q ledger.Querier, since timestamp.Millis, before Position, limit int) ([]*Settlement, error) {
	return settlementColumns.all(q, settlementColumns.from("operator_approvals")+
		`WHERE resolved_at_ms > 0 AND resolved_at_ms >= ?1 AND (resolved_at_ms, approval_id) < (?2, ?3)
		ORDER BY resolved_at_ms DESC, approval_id DESC LIMIT ?4`, since, before.Resolved, before.ID, limit)
}
