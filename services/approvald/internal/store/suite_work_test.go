package store

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

func checkNodes(t *testing.T, tx *ledger.Tx) {
	pair(tx, "n")
	node := got(NodeByID(tx, "n"))
	assert.Equal(t, []any{"", now, (*pb.Surface)(nil)}, []any{node.Name, node.Created, node.Approved}, "before it has connected")
	node.Name, node.Approved, node.ApprovedAt, node.Request = awkward, &pb.Surface{}, now, &pb.SurfaceRequest{Id: "r"}
	do(SaveNode(tx, node))
	do(TouchNode(tx, "n", new("2.0")))
	do(TouchNode(tx, "n", nil))
	do(SaveWorkRevision(tx, "n", 1<<33))
	node.Version, node.LastSeen, node.WorkRevision = "2.0", now, 1<<33
	assertSame(t, []*Node{node}, got(Nodes(tx)))

	normal, high := &Work{NodeID: "n", ID: "1", Type: "a", Priority: "normal", Expires: clock}, &Work{NodeID: "n", ID: "2", Type: "b", Priority: "high", Expires: clock + 1}
	do(InsertWork(tx, normal))
	do(InsertWork(tx, high))
	assert.Equal(t, []*Work{high, normal}, got(NodeWork(tx, "n")))
	assert.True(t, got(DeleteExpiredWork(tx, "n")))
	do(DeleteWork(tx, "n", "2"))
	assert.Empty(t, got(NodeWork(tx, "n")))

	var actions []*NodeAction
	for i := range 3 {
		actions = append(actions, &NodeAction{NodeID: "n", KeyDigest: []byte{byte(i)}, SealedParams: []byte{0}, Created: now, Expires: clock + timestamp.Due(i)})
		do(InsertNodeAction(tx, actions[i]))
	}
	do(DeleteExpiredNodeActions(tx))
	do(DeleteNodeAction(tx, actions[1]))
	assert.Equal(t, actions[2:], got(NodeActions(tx, "n")))

	assert.Nil(t, got(HostPolicy(tx)))
	do(InitHostPolicy(tx, []byte{1}))
	do(SaveHostPolicy(tx, []byte{2}))
	do(InitHostPolicy(tx, []byte{3}))
	assert.Equal(t, []byte{2}, got(HostPolicy(tx)))
}

func checkJobs(t *testing.T, tx *ledger.Tx) {
	job := &Job{ID: "j", Key: "nightly", SealedDefinition: []byte{0}, Enabled: true, Title: awkward, Created: now}
	for _, j := range []*Job{job, job, {ID: "k", SealedDefinition: []byte{1}}, {ID: "l", SealedDefinition: []byte{2}}} {
		do(SaveJob(tx, j))
	}
	do(UsePastSlots(tx))
	job.UsedSlot = now
	assertSame(t, job, got(JobByKey(tx, "nightly")))
	assert.Nil(t, got(JobByKey(tx, "")))
	assert.Len(t, got(Jobs(tx)), 3)
	do(DeleteJob(tx, "j"))
	assert.Nil(t, got(JobByID(tx, "j")))
	assert.Equal(t, 2, got(CountJobs(tx)))

	const status = pb.JobRunStatus_JOB_RUN_STATUS_OK
	for i, summary := range []string{"dropped", "100% ÄRGER", "100 x ärger", "calm"} {
		do(InsertJobRun(tx, &pb.JobRun{Id: fmt.Sprint(i), JobId: "j", Status: status, Summary: summary, EndTime: (now + timestamp.Millis(i)).Proto()}, "ci", int64(i+1), 3))
	}
	for _, c := range []struct {
		request *pb.ListJobRunsRequest
		page    []string
		total   int32
	}{
		{&pb.ListJobRunsRequest{}, []string{"3", "2"}, 3},
		{&pb.ListJobRunsRequest{JobId: "j", AgentId: "ci", Statuses: []pb.JobRunStatus{status}, OldestFirst: true, Offset: 1}, []string{"2", "3"}, 3},
		{&pb.ListJobRunsRequest{Query: "0% Ärger"}, []string{"1"}, 1},
		{&pb.ListJobRunsRequest{RunId: "0"}, nil, 0},
	} {
		runs, total, err := JobRuns(tx, c.request, 2)
		assert.Equal(t, []any{c.page, c.total, nil}, []any{each(runs, (*pb.JobRun).GetId), total, err}, "%v", c.request)
	}
	assert.EqualValues(t, 2, got(PruneJobRuns(tx, now+3, 9)))
	assert.True(t, got(HasJobRuns(tx, "j")))
	assert.False(t, got(HasJobRuns(tx, "k")))
}

func checkInboxes(t *testing.T, tx *ledger.Tx) {
	all := []*InboxMessage{{"z", "ci", now, []byte{0}}, {"a", "ci", now + 1, []byte{1}}, {"b", "other", now + 1, []byte{2}}}
	for _, m := range all {
		do(InsertInboxMessage(tx, m))
	}
	assert.Equal(t, all[:2], got(InboxMessages(tx, "ci", 9)))
	assert.Equal(t, all[:1], got(InboxMessagesBefore(tx, now+1, 9)))
	assert.False(t, got(DeleteInboxMessage(tx, "ci", "b")))
	assert.True(t, got(DeleteInboxMessage(tx, "ci", "a")))
	assert.EqualValues(t, 1, got(CountInbox(tx, "ci")))
	assert.EqualValues(t, 2, got(CountInboxes(tx)))
}

func checkJournal(t *testing.T, tx *ledger.Tx) {
	var rows []*JournalRow
	for i := range int64(4) {
		rows = append(rows, &JournalRow{Seq: i + 1, Latest: now, Line: awkward, Seal: []byte{0}})
		do(AppendJournal(tx, rows[i]))
	}
	do(DeleteJournalThrough(tx, 1))
	assert.Equal(t, rows[1:3], got(JournalFrom(tx, 0, 2)))
	assert.Equal(t, rows[3:], got(JournalBefore(tx, math.MaxInt64, 1)))

	do(InsertWebhookCursor(tx, &WebhookCursor{"a", 1}))
	do(InsertWebhookCursor(tx, &WebhookCursor{"b", 2}))
	do(AdvanceWebhookCursor(tx, "a", 1<<33))
	do(AdvanceWebhookCursor(tx, "b", 1))
	assert.Equal(t, []*WebhookCursor{{"b", 2}, {"a", 1 << 33}}, got(WebhookCursors(tx)))
	do(DeleteWebhookCursor(tx, "a"))
	assert.Nil(t, got(WebhookCursorOf(tx, "a")))
}

func checkService(t *testing.T, tx *ledger.Tx) {
	assert.Nil(t, got(KeyFingerprint(tx)))
	first := got(BeginEpoch(tx, []byte{1}))
	assert.Greater(t, got(BeginEpoch(tx, []byte{2})), first)
	do(Probe(tx))
	assert.Equal(t, []byte{2}, got(KeyFingerprint(tx)))

	outline, digests := config.Outline{Channels: []string{"qq"}}, config.Digests{File: "f", Sections: map[string]string{"routes": "r"}}
	do(SaveConfig(tx, config.Outline{}, config.Digests{}))
	do(SaveConfig(tx, outline, digests))
	assert.Equal(t, outline, got(ConfigOutline(tx)))
	assert.Equal(t, digests, got(ConfigDigests(tx)))

	insert(tx, newRecord("a"))
	pair(tx, "phone")
	do(InsertEnrolment(tx, &Enrolment{Reviewer: "ana"}))
	got(InsertToken(tx, &Token{ID: "1", Name: "1", Digest: []byte{1}, Role: pb.TokenRole_TOKEN_ROLE_REVIEWER, Owner: "ben"}))
	known := got(KnownNames(tx, got(config.Parse([]byte(`routes: [{match: {agents: [ci, c]}, reviewers: ana}]`)))))
	assert.Equal(t, [][]string{{"ana", "ben"}, {"phone"}, {"ci"}}, [][]string{known.Reviewers, known.Devices, known.Agents})
}

func checkSessionsAndTimers(t *testing.T, tx *ledger.Tx) {
	session := &SessionOwners{Key: awkward, Parent: "p", ReportedBy: "operator"}
	for _, s := range []*SessionOwners{{Key: awkward}, session, {Key: "idle"}} {
		do(SaveSession(tx, s))
	}
	do(TouchSession(tx, awkward))
	session.Updated = now
	assert.EqualValues(t, 1, got(PruneSessions(tx, now, 9)))
	assert.Equal(t, session, got(Session(tx, awkward)))

	for _, timer := range []*Timer{{"job", "a", 1}, {"job", "a", clock}, {"job", "b", 1}, {"other", "a", 1}} {
		do(SaveTimer(tx, timer))
	}
	do(DeleteTimer(tx, "job", "b"))
	assert.Equal(t, []*Timer{{"job", "a", clock}}, got(Timers(tx, "job")))

	reading := &ClockReading{Reading: tx.Reading, Boot: "boot", Uptime: time.Hour}
	do(SaveClockReading(tx, &ClockReading{}))
	do(SaveClockReading(tx, reading))
	assert.Equal(t, reading, got(LastClockReading(tx)))
}
