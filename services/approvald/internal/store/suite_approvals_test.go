package store

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

func newRecord(id string) *approval.Record {
	return &approval.Record{
		ID: id, Ref: approval.ResolutionRef(pb.Kind_KIND_EXEC, id), Kind: pb.Kind_KIND_EXEC, Status: approval.Pending,
		Presentation: &pb.Presentation{Decisions: []pb.Decision{approval.AllowOnce}}, Source: &pb.Source{AgentId: "ci", SessionKey: "agent:ci:" + awkward},
		Consent:       access.Consent{Requester: access.Requester{TokenID: "t"}, Reviewers: []string{"ana"}, Channels: []string{"qq"}},
		RequestDigest: []byte{0, 1}, Binding: []byte{2}, RunDigest: []byte{0xff}, Durable: true, Routed: true,
		Epoch: 3, Created: now - 10, Expires: now + 1000, Deadline: clock + 1000,
	}
}

func insert(tx *ledger.Tx, r *approval.Record) bool {
	encoded := got(Encode(r.Presentation))
	encoded.GrantSubject = []byte{0, 9}
	return got(InsertApproval(tx, r, encoded))
}

// allow stores a request, and an allow of it at some time.
func allow(tx *ledger.Tx, id string, at timestamp.Millis) *approval.Record {
	r := newRecord(id)
	insert(tx, r)
	r.Status, r.UsableUntil = approval.Allowed, clock+500
	r.Outcome = approval.Outcome{Decision: approval.AllowOnce, Reason: pb.Reason_REASON_USER, Note: awkward, Resolved: at, GrantIDs: []string{"g", "h"}}
	got(UpdateApproval(tx, r, approval.Settled))
	return r
}

func idOfRecord(r *approval.Record) string { return r.ID }
func idOfPosition(p *Position) string      { return p.ID }

func checkOutcomes(t *testing.T, tx *ledger.Tx) {
	assert.True(t, insert(tx, newRecord(newRecord("later").Ref)))
	assert.False(t, insert(tx, newRecord("later")), "a ref must not be another's id")

	insert(tx, newRecord("a"))
	var accepted []string
	for _, status := range append([]string{"unknown"}, words.All[pb.Status]()...) {
		for _, decision := range append([]string{""}, words.All[pb.Decision]()...) {
			for _, reason := range append([]string{""}, words.All[pb.Reason]()...) {
				resolved := now
				if status == "pending" {
					resolved = 0
				}
				do(tx.Script(`SAVEPOINT attempt`))
				_, err := tx.Exec(`UPDATE operator_approvals SET status = ?1, decision = ?2, terminal_reason = ?3, resolved_at_ms = ?4 WHERE approval_id = 'a'`,
					status, decision, reason, resolved)
				do(tx.Script(`ROLLBACK TO attempt`))
				if err == nil {
					accepted = append(accepted, status+"/"+decision+"/"+reason)
				}
			}
		}
	}
	assert.ElementsMatch(t, []string{
		"pending//", "expired//timeout", "cancelled//run-aborted", "cancelled//gateway-restart",
		"allowed/allow-once/user", "allowed/allow-always/user", "allowed/allow-once/grant", "allowed/allow-once/rule",
		"denied/deny/user", "denied/deny/malformed-verdict", "denied/deny/no-route", "denied/deny/rule",
	}, accepted)
}

func checkApprovals(t *testing.T, tx *ledger.Tx) {
	r := newRecord("b")
	assert.True(t, insert(tx, r))
	assert.False(t, insert(tx, r))
	assert.False(t, insert(tx, newRecord(r.Ref)), "an id must not be another's ref")
	assertSame(t, r, got(Approval(tx, "b")))
	assert.Nil(t, got(Approval(tx, "B")))
	assert.Equal(t, []byte{0, 9}, got(GrantSubject(tx, "b")))
	assert.Equal(t, "b", got(IDOfRef(tx, r.Ref)))
	insert(tx, newRecord("a"))
	insert(tx, newRecord("Z"))
	assert.Equal(t, []string{"Z", "a", "b"}, each(got(PendingApprovals(tx)), idOfRecord), "text is in the order of its bytes")
	assert.True(t, got(AwaitsAnswer(tx, "b")))

	r.Votes, r.Revision = []approval.Vote{{Person: "ana"}}, 1
	assert.True(t, got(UpdateApproval(tx, r, approval.Voted)))
	pending, revision, err := ApprovalProgress(tx, "b")
	assert.Equal(t, []any{true, uint32(1), nil}, []any{pending, revision, err})

	r.Status, r.Outcome = approval.Denied, approval.Outcome{Decision: approval.Deny, Reason: pb.Reason_REASON_USER, Note: awkward, Resolved: now}
	tx.Clock = r.Deadline
	assert.False(t, got(UpdateApproval(tx, r, approval.Settled)), "at the deadline")
	tx.Clock = clock
	assert.True(t, got(UpdateApproval(tx, r, approval.Settled)))
	assert.False(t, got(UpdateApproval(tx, r, approval.Settled)))
	assert.False(t, got(UpdateApproval(tx, r, approval.Voted)))
	assertSame(t, r, got(Approval(tx, "b")))

	piece := &AttachmentPiece{ApprovalID: "b", Index: 1, Offset: 10, Next: 20, Text: awkward}
	do(InsertAttachmentPiece(tx, piece))
	assert.Equal(t, piece, got(AttachmentPieceAt(tx, "b", 1, 10)))
	assert.EqualValues(t, 0, got(PruneApprovals(tx, now, 10)))
	assert.EqualValues(t, 1, got(PruneApprovals(tx, now+1, 10)))
	assert.Nil(t, got(AttachmentPieceAt(tx, "b", 1, 10)))
	assert.Empty(t, got(HistoryPositions(tx, ByViewer("ana"), 0, Position{Resolved: now + 1}, 10)))
}

func checkUses(t *testing.T, tx *ledger.Tx) {
	used, withdrawn, replaced := allow(tx, "used", now), allow(tx, "withdrawn", now), allow(tx, "replaced", now)
	allow(tx, "open", now)
	insert(tx, newRecord("pending"))
	used.Consumed, used.ConsumedBy, used.UsableUntil, replaced.SuccessorID = now, "ci", 0, "next"
	for event, r := range map[approval.Event]*approval.Record{approval.Used: used, approval.Withdrawn: withdrawn, approval.Replaced: replaced} {
		assert.True(t, got(UpdateApproval(tx, r, event)), r.ID)
		assert.False(t, got(UpdateApproval(tx, r, event)), r.ID)
	}
	assertSame(t, used, got(Approval(tx, "used")))
	assert.Equal(t, []string{"open"}, got(UsableOfRun(tx, []byte{0xff})))
	assert.Equal(t, []string{"open"}, got(UsableOfRequester(tx, clock, used.Requester)))
	assert.Empty(t, got(UsableOfRequester(tx, clock+500, used.Requester)))
	do(EndDurability(tx))
	assert.Equal(t, []bool{false, false, true}, each([]string{"open", "pending", "used"}, func(id string) bool { return got(Approval(tx, id)).Durable }))
}

func checkHistory(t *testing.T, tx *ledger.Tx) {
	allow(tx, "K3F-old", now-2)
	allow(tx, "k3f-a", now)
	allow(tx, "k3f-B", now)
	insert(tx, newRecord("k3f-pending"))
	for _, index := range []HistoryIndex{AllSettled(), ByOutcome("exec", "allowed"), ByAgent("ci", "exec", "allowed"), ByViewer("ana"), Unindexed()} {
		assert.Equal(t, []string{"k3f-a", "k3f-B"}, each(got(HistoryPositions(tx, index, 0, Position{Resolved: now + 1}, 2)), idOfPosition))
		assert.Equal(t, []string{"k3f-B"}, each(got(HistoryPositions(tx, index, now-1, Position{now, "k3f-a"}, 9)), idOfPosition))
	}
	assert.ElementsMatch(t, []string{"K3F-old", "k3f-a", "k3f-B"}, got(ListedIDs(tx, "k3F", 0)))
	assert.Empty(t, got(ListedIDs(tx, "k_f", 0)))
	assert.Equal(t, []*Settlement{{Position{now, "k3f-B"}, now - 10, pb.Reason_REASON_USER}}, got(Settlements(tx, now-1, Position{now, "k3f-a"}, 9)))
	assert.Equal(t, 1, got(CountSettledBefore(tx, now)))
}

func checkSearch(t *testing.T, tx *ledger.Tx) {
	allow(tx, "a", now-1)
	allow(tx, "b", now)
	entry := &SearchEntry{Seq: 1, Position: Position{now - 1, "a"}, Labels: "exec", Text: awkward}
	do(InsertSearchEntry(tx, entry))
	do(InsertSearchEntry(tx, &SearchEntry{Seq: 2, Position: Position{now, "pruned"}}))
	assert.Equal(t, []string{"b"}, each(got(OldestUnindexed(tx, 9)), idOfPosition))
	assert.Equal(t, []*SearchEntry{entry}, got(SearchEntries(tx, 1, 1<<40)))
	assert.Equal(t, []string{"exec"}, got(LatestSearchLabels(tx, 9)))
	do(SetSearchWatermark(tx, 64, 1))
	do(SetSearchWatermark(tx, 64, 65))
	assert.Equal(t, map[int64]int64{64: 65}, got(SearchWatermarks(tx)))

	filter := &SearchFilter{Span: 64, First: 1, Oldest: now - 1, Newest: now, Pages: 2}
	do(SaveSearchFilter(tx, filter))
	for page := range 2 {
		do(SaveSearchFilterPage(tx, filter, page, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, byte(page), 10}))
	}
	assert.Equal(t, []*SearchFilter{filter}, got(SearchFilters(tx, 64, 0, 1<<40)))
	assert.Equal(t, []FilterWord{{1, []byte{2, 3, 4, 5, 6, 7, 8, 1}}}, got(SearchFilterWords(tx, 64, 0, 1<<40, 7, 2)))
	assert.EqualValues(t, 1, got(PruneSearchFilters(tx, now+1, 1)))
	assert.EqualValues(t, 2, got(PruneSearchFilters(tx, now+1, 9)))
	got(PruneApprovals(tx, now, 9))
	assert.Empty(t, got(SearchEntries(tx, 1, 9)), "an entry goes with its approval")
}

func checkDeliveries(t *testing.T, tx *ledger.Tx) {
	insert(tx, newRecord("a"))
	all := []*Delivery{
		{ID: "card", ApprovalID: "a", Chat: "1", State: "shown", MessageKey: "m", Shared: true, Revision: 2},
		{ID: "later", ApprovalID: "a", Chat: "1", State: "finalize", MessageKey: "m", Due: clock + 2},
		{ID: "sooner", ApprovalID: "a", Chat: "1", State: "post", Due: clock + 1},
		{ID: "reminder", ApprovalID: "a", Chat: "2", State: "remind", Due: clock + 9},
		{ID: "notice", Chat: "3", State: "notify", Due: clock, Notice: &pb.Notice{}, NoticeReviewers: []string{"ana"}, Created: now},
	}
	for _, d := range append(all, all[0]) {
		d.Channel = "qq"
		do(SaveDelivery(tx, d))
	}
	id := func(d *Delivery) string { return d.ID }
	assertSame(t, all[4], got(DeliveryByID(tx, "qq", "notice")))
	assert.Nil(t, got(DeliveryByID(tx, "slack", "notice")))
	assertSame(t, all[0], got(DeliveryByMessage(tx, "qq", "m")))
	assert.Equal(t, []string{"card", "later", "sooner", "reminder"}, each(got(Deliveries(tx, "a")), id))
	assert.Equal(t, []string{"reminder"}, each(got(DeliveriesInChat(tx, "a", "qq", "2")), id))
	assert.Equal(t, []string{"notice", "sooner", "reminder"}, each(got(NextDeliveries(tx, "qq", false)), id))
	assert.Equal(t, []string{"later"}, each(got(NextDeliveries(tx, "qq", true)), id))
	assert.Equal(t, map[string]int{"qq": 3}, got(DeliveryBacklogs(tx, clock)))
	assert.EqualValues(t, 1, got(PruneNotices(tx, now+1, 9)))
	do(SaveChannelPresence(tx, "qq"))
	tx.Clock++
	do(SaveChannelPresence(tx, "qq"))
	assert.Equal(t, map[string]timestamp.Due{"qq": clock + 1}, got(ChannelPresence(tx)))
}

func checkGrants(t *testing.T, tx *ledger.Tx) {
	digests := make([]keyring.Digest, 20)
	for i, g := range []*policy.Grant{{ID: "ended", Expires: clock}, {ID: "revoked"}, {ID: "old"}, {ID: "new", Expires: clock + 1}} {
		digests[19-6*i][0] = byte(i + 1)
		g.Requester, g.Digest = "t", digests[19-6*i][:]
		do(InsertGrant(tx, g))
	}
	assert.True(t, got(RevokeGrant(tx, "revoked", "ana")))
	assert.False(t, got(RevokeGrant(tx, "revoked", "ben")))
	do(CountGrantUse(tx, "revoked"))
	stored := got(Grant(tx, "revoked"))
	assert.Equal(t, []any{now, "ana", now, int32(1)}, []any{stored.Revoked, stored.RevokedBy, stored.LastUsed, stored.Uses})
	id, live := func(g *policy.Grant) string { return g.ID }, []string{"new", "old"}
	assert.True(t, got(GrantsAreLive(tx, live)))
	assert.False(t, got(GrantsAreLive(tx, []string{"old", "ended"})))
	assert.ElementsMatch(t, live, each(got(LiveGrants(tx)), id))
	assert.Equal(t, []string{"old"}, each(got(LiveGrantsAt(tx, clock+1)), id))
	assert.Equal(t, live, each(got(LiveGrantsOf(tx, clock, "t")), id))
	assert.Equal(t, live, each(got(LiveGrantsByDigest(tx, clock, digests)), id))
	assert.Equal(t, live, each(got(GrantsBefore(tx, clock, 1<<62, false, 9)), id))
	assert.Equal(t, []string{"ended"}, each(got(GrantsBefore(tx, clock, stored.Sequence, true, 9)), id))
	assert.EqualValues(t, 2, got(PruneGrants(tx, now, 9)))
}
