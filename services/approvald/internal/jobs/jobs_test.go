package jobs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func TestBadInputChangesNothingAndSaysWhy(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	job := w.create(reminder(every(day)))
	with := func(change func(*pb.JobDefinition)) *pb.JobDefinition {
		d := reminder(every(day))
		change(d)
		return d
	}
	command := func(c *pb.JobCommand) *pb.JobDefinition {
		return with(func(d *pb.JobDefinition) { d.Task = &pb.JobDefinition_Command{Command: c} })
	}
	for _, c := range []struct {
		why string
		d   *pb.JobDefinition
	}{
		{"never fires", reminder(cron("0 0 31 4 *", "UTC"))},
		{"never fires", reminder(cron("30 2 * 3 SUN#2", "America/New_York"))},
		{"cannot be read", reminder(cron("0 25 * * *", "UTC"))},
		{"cannot be read", reminder(cron("", "UTC"))},
		{"cannot hold a zone", reminder(cron("TZ=Asia/Tokyo 0 9 * * *", ""))},
		{`"Mars/Olympus" is unknown`, reminder(cron("0 9 * * *", "Mars/Olympus"))},
		{"between a second and 10 years", reminder(every(999 * time.Millisecond))},
		{"has passed", reminder(once(w.now().Add(-2 * time.Minute)))},
		{"within 10 years", reminder(once(w.now().AddDate(11, 0, 0)))},
		{"needs a schedule", reminder(nil)},
		{"needs a text or a command", with(func(d *pb.JobDefinition) { d.Task = nil })},
		{"blank", with(func(d *pb.JobDefinition) { d.GetText().Text = " \n" })},
		{"over the limit", with(func(d *pb.JobDefinition) { d.Description = strings.Repeat("x", maxDefinitionBytes) })},
		{"another agent", with(func(d *pb.JobDefinition) { d.AgentId, d.SessionKey = "ops", "agent:main:chat" })},
		{"is not a name", with(func(d *pb.JobDefinition) { d.AgentId = "two words" })},
		{"needs a program", command(&pb.JobCommand{})},
		{"any input", command(&pb.JobCommand{Argv: []string{"cat"}, Input: "x"})},
		{"variables to a shell", command(&pb.JobCommand{Argv: []string{"sh", "-lc", "ls $DIR/"}, Env: map[string]string{"DIR": "/srv"}})},
		{"variables to a shell", command(&pb.JobCommand{Argv: []string{"/bin/bash", "nightly.sh"}, Env: map[string]string{"DIR": "/srv"}})},
		{"is required", nil},
	} {
		_, err := w.Create(t.Context(), admin, &pb.CreateJobRequest{Definition: c.d})
		assert.ErrorContains(t, err, c.why)
		_, err = w.Update(t.Context(), admin, &pb.UpdateJobRequest{Id: job.Id, Definition: c.d})
		assert.ErrorContains(t, err, c.why)
	}
	_, err := w.Update(t.Context(), admin, &pb.UpdateJobRequest{Id: job.Id, Definition: reminder(every(time.Hour)), ExpectedRevision: "stale"})
	assert.Equal(t, fault.Conflict, fault.ReasonOf(err))

	_, err = w.Run(t.Context(), admin, &pb.RunJobRequest{Id: job.Id, Mode: 9})
	assert.ErrorContains(t, err, "unknown value")

	w.restart(0)
	list, err := w.List(admin, &pb.ListJobsRequest{})
	require.NoError(t, err)
	require.Len(t, list.Jobs, 1)
	assert.Equal(t, job.String(), list.Jobs[0].String())
}

func TestDeclaringAJobAgain(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	declare := func(name string, interval time.Duration) *pb.CreateJobResponse {
		d := reminder(every(interval))
		d.Key, d.Name = "plants", name
		response, err := w.Create(t.Context(), admin, &pb.CreateJobRequest{Definition: d})
		require.NoError(t, err)
		return response
	}
	first := declare("first", day)
	w.step(time.Hour)
	same := declare("second", day)
	assert.Equal(t, []bool{true, false, false}, []bool{first.Created, same.Created, same.Updated})
	assert.Equal(t, first.Job.String(), same.Job.String())

	require.NoError(t, w.enable(first.Job, false))
	other := declare("third", time.Hour)
	assert.True(t, other.Updated)
	assert.Equal(t, []any{first.Job.Id, "first", false}, []any{other.Job.Id, other.Job.Definition.Name, other.Job.Definition.GetEnabled()})
}

func TestAFullInboxFailsRunsWhichBackOffAndThenStop(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	w.inOneChange(1000, func(tx *ledger.Tx, i int) error {
		tx.Journaled()
		return store.InsertInboxMessage(tx, &store.InboxMessage{ID: fmt.Sprint(i), AgentID: "main", Created: tx.Now, Sealed: []byte{0}})
	})
	_, err := w.Inbox.Send(admin, &pb.SendMessageRequest{Text: "one more"})
	assert.Equal(t, fault.LimitReached, fault.ReasonOf(err))
	_, err = w.Inbox.Send(admin, &pb.SendMessageRequest{AgentId: "ops", Text: "another agent has room"})
	require.NoError(t, err)

	job, single := w.create(reminder(every(10*time.Second))), w.create(reminder(once(w.now().Add(time.Second))))
	w.pass(8*time.Hour, 10*time.Second)
	var waits []time.Duration
	runs := w.runs(job)
	for i, run := range runs[1:] {
		assert.Contains(t, run.Error, "already holds 1000 messages")
		waits = append(waits, run.StartTime.AsTime().Sub(runs[i].EndTime.AsTime()))
	}
	assert.Equal(t, []time.Duration{30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, time.Hour, time.Hour, time.Hour, time.Hour}, waits)
	assert.NotNil(t, w.get(job).State.AutoDisableTime)
	assert.Len(t, w.runs(single), 1+maxRetries)
	assert.False(t, w.get(single).Definition.GetEnabled())

	_, err = w.Inbox.Ack(admin, &pb.AckMessagesRequest{Ids: []string{"0"}})
	require.NoError(t, err)
	require.NoError(t, w.enable(job, true))
	w.step(10 * time.Second)
	state := w.get(job).State
	assert.Equal(t, statusOK, state.LastRun.Status)
	assert.Nil(t, state.AutoDisableTime)
}

func TestAnAgentCollectsOnlyItsOwnMessages(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	ops := &access.Caller{Role: access.Agent, AgentID: "ops", TokenID: "o", Credential: access.NewCredential()}
	other, err := w.Inbox.Send(admin, &pb.SendMessageRequest{Text: "for main"})
	require.NoError(t, err)
	_, err = w.Inbox.Send(admin, &pb.SendMessageRequest{SessionKey: "agent:OPS:chat", Text: "for ops"})
	require.NoError(t, err)

	_, err = w.Inbox.List(t.Context(), ops, &pb.ListMessagesRequest{AgentId: "main"})
	assert.Equal(t, fault.Forbidden, fault.ReasonOf(err))
	own, err := w.Inbox.List(t.Context(), ops, &pb.ListMessagesRequest{})
	require.NoError(t, err)
	require.Len(t, own.Messages, 1)
	assert.Equal(t, "for ops", own.Messages[0].Text)
	acked, err := w.Inbox.Ack(ops, &pb.AckMessagesRequest{Ids: []string{own.Messages[0].Id, other.Message.Id}})
	require.NoError(t, err)
	assert.EqualValues(t, []int32{1, 0, 1}, []int32{acked.Acknowledged, acked.Remaining, w.messages().Total})

	w.inOneChange(1, func(tx *ledger.Tx, _ int) error {
		_, err := w.Inbox.Prune(tx, tx.Now+1, 10)
		return err
	})
	assert.Zero(t, w.messages().Total)
}

func TestAListingThatIsKeptEqualsAFreshOne(t *testing.T) {
	w, random := newWorld(t, "2027-01-06T12:00:00Z"), rand.New(rand.NewPCG(1, 2))
	filters := []filter{
		{}, {descending: true}, {byEnabled: true, enabled: true}, {order: pb.JobOrder_JOB_ORDER_NAME, query: "1"},
		{order: pb.JobOrder_JOB_ORDER_UPDATE_TIME, descending: true}, {byStatus: true},
	}
	var jobs []*pb.Job
	for step := range 60 {
		switch choice := random.IntN(6); {
		case choice < 2 || len(jobs) == 0:
			d := reminder(every(time.Duration(1+random.IntN(4)) * time.Hour))
			d.Name = fmt.Sprint("job ", random.IntN(20))
			jobs = append(jobs, w.create(d))
		case choice < 4:
			require.NoError(t, w.enable(jobs[random.IntN(len(jobs))], choice == 2))
		case choice == 4:
			w.step(time.Hour)
		default:
			_, err := w.Delete(admin, &pb.DeleteJobRequest{Id: jobs[0].Id})
			require.NoError(t, err)
			jobs = jobs[1:]
		}
		// More filters than are kept, so that some listings are followed through changes and some are built anew.
		for _, f := range append(filters, filter{query: fmt.Sprint(step % 20), descending: true}) {
			fresh := &listing{filter: f}
			for _, e := range w.index.byID {
				if f.admits(e) {
					fresh.entries = append(fresh.entries, e)
					fresh.toggle(e)
				}
			}
			slices.SortFunc(fresh.entries, f.compare)
			kept := w.index.listingOf(f)
			require.True(t, slices.Equal(fresh.entries, kept.entries) && fresh.digest == kept.digest, "step %d, %+v", step, f)
		}
	}
	assert.Len(t, w.index.listings, len(standingFilters)+maxRecent)
	_, err := w.List(admin, &pb.ListJobsRequest{Order: 9})
	assert.ErrorContains(t, err, "unknown value")
}

func TestVariablesAreMaskedHoweverTheyArePrinted(t *testing.T) {
	env := map[string]string{"FROM_FILE": "ends in a break\n", "KEY": "first half\nsecond half", "PHRASE": "two  spaces", "DEBUG": "1"}
	for printed, want := range map[string]string{
		"1: ends in a break\n": "1: ***", "first half\nsecond half\n": "***", "> first half\r\n> second half": "> ***\n> ***",
	} {
		assert.Equal(t, want, outcomeOf(&pb.RunApprovedResponse{Stdout: printed}, env).summary)
	}
	assert.Equal(t, "refused: not ***", explain(fault.New(fault.NodeFailed, "refused", "").With("node_message", "not two  spaces"), env))
}

func TestAnotherStaggerDoesNotRepeatASlot(t *testing.T) {
	w := newWorld(t, "2027-01-06T11:59:00Z")
	job := w.create(reminder(cron("0 12 * * *", "UTC")))
	w.step(time.Minute)
	job.Definition.Schedule.GetCron().Stagger.Seconds = 3600
	_, err := w.Update(t.Context(), admin, &pb.UpdateJobRequest{Id: job.Id, Definition: job.Definition})
	require.NoError(t, err)
	w.step(2 * time.Hour)
	assert.Len(t, w.runs(job), 1)
	w.step(day)
	assert.Len(t, w.runs(job), 2)
}

func TestRunsAreFilteredAndTrimmed(t *testing.T) {
	w := newWorld(t, "2027-01-06T12:00:00Z")
	w.inOneChange(5, func(tx *ledger.Tx, i int) error {
		tx.Journaled()
		run := &pb.JobRun{Id: fmt.Sprint(i), JobId: "gone", Status: statusOK + pb.JobRunStatus(i%2), Summary: fmt.Sprint(i, "0% Done"), EndTime: tx.Now.Proto()}
		return store.InsertJobRun(tx, run, "main", int64(i+1), 4)
	})
	for want, req := range map[string]*pb.ListJobRunsRequest{
		"4321": {JobId: "gone"}, "23": {OldestFirst: true, Offset: 1, PageSize: 2}, "31": {Statuses: []pb.JobRunStatus{statusError}},
		"2": {Query: "20% done"}, "3": {RunId: "3", AgentId: "main"}, "": {Query: "_"},
	} {
		response, err := w.ListRuns(t.Context(), req)
		require.NoError(t, err)
		var got string
		for _, run := range response.Runs {
			got += run.Id
		}
		assert.Equal(t, want, got, "%v", req)
	}
}
