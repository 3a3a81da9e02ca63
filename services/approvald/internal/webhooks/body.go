package webhooks

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// body returns nil for an entry that the receiver has not asked for.
func (s *Service) body(q ledger.Querier, to *Receiver, entry *pb.JournalEntry) ([]byte, error) {
	if !to.Wants(entry.Type) {
		return nil, nil
	}
	event := &pb.WebhookEvent{Type: entry.Type, Timestamp: entry.Time, Data: &pb.WebhookData{Entry: entry}}
	if strings.HasPrefix(entry.Type, "approval.") {
		record, err := store.Approval(q, entry.Subject)
		if err != nil {
			return nil, err
		}
		if record != nil {
			if to.Match.Hits(policy.Recall(record.Kind, record.Presentation)) == config.Miss {
				return nil, nil
			}
			event.Data.Approval = asOf(record, entry).Snapshot(nil, s.Links)
		}
	}
	return protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(event)
}

var (
	settling      = []journal.Type{journal.ApprovalAllowed, journal.ApprovalDenied, journal.ApprovalExpired, journal.ApprovalCancelled}
	afterSettling = []journal.Type{journal.ApprovalConsumed, journal.ApprovalWithdrawn, journal.ApprovalReplaced}
)

// asOf leaves out what happened to a record after an entry, so that a late webhook says what a prompt one would have.
func asOf(record *approval.Record, entry *pb.JournalEntry) *approval.Record {
	what := journal.Type(entry.Type)
	if slices.Contains(afterSettling, what) {
		return record
	}
	then := *record
	then.Consumed, then.SuccessorID = 0, ""
	if !slices.Contains(settling, what) {
		then.Status, then.Outcome = approval.Pending, approval.Outcome{}
		at := timestamp.FromProto(entry.Time)
		isLater := func(when timestamp.Millis) bool { return when > at || what == journal.ApprovalRequested }
		then.Votes = slices.DeleteFunc(slices.Clone(then.Votes), func(vote approval.Vote) bool { return isLater(vote.Cast) })
		if isLater(then.Escalated) {
			then.Escalated = 0
		}
	}
	return &then
}
