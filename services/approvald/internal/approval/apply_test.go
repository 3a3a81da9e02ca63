package approval

import (
	"errors"
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// The ledger clock is an hour ahead here, so that mixing the two clocks up shows.
func at(after time.Duration) timestamp.Reading {
	return timestamp.Reading{Now: timestamp.Millis(1e12).Add(after), Clock: timestamp.Due(1e12).Add(time.Hour + after)}
}

func pendingFor(timeout time.Duration) *Record {
	return &Record{ID: "a", Status: Pending, Epoch: 1, Expires: at(timeout).Now, Deadline: at(timeout).Clock}
}

var (
	allow  = Settle{Decision: AllowOnce, Reason: pb.Reason_REASON_USER}
	always = Settle{Decision: AllowAlways, Reason: pb.Reason_REASON_USER}
	deny   = Settle{Decision: Deny, Reason: pb.Reason_REASON_USER}
	cancel = Cancel{Reason: pb.Reason_REASON_RUN_ABORTED}
	use    = Use{Epoch: 1}
)

func after(t *testing.T, r *Record, commands ...Command) *Record {
	for _, command := range commands {
		next, _, err := Apply(r, command, at(0))
		require.NoError(t, err)
		r = next
	}
	return r
}

func TestHowAPendingRecordIsSettled(t *testing.T) {
	for _, c := range []struct {
		command Command
		at      time.Duration
		want    string
	}{
		{allow, time.Minute - time.Millisecond, "allowed user"},
		{allow, time.Minute, "expired timeout"},
		{deny, 0, "denied user"},
		{Settle{Decision: 99, Reason: pb.Reason_REASON_MALFORMED_VERDICT}, 0, "denied malformed-verdict"},
		{cancel, 0, "cancelled run-aborted"},
		{cancel, time.Hour, "expired timeout"},
		{Expire{}, time.Second, "pending "},
		{Expire{}, time.Minute, "expired timeout"},
	} {
		before := pendingFor(time.Minute)
		r, events, err := Apply(before, c.command, at(c.at))
		require.NoError(t, err)
		assert.Equal(t, c.want, words.Of(r.Status)+" "+words.Of(r.Outcome.Reason))
		assert.Equal(t, r.Status != Pending, len(events) == 1)
		assert.Equal(t, pendingFor(time.Minute), before, "the record that was given stays as it was")
	}
}

func TestWhyAnAllowCannotBeUsed(t *testing.T) {
	durable := pendingFor(time.Minute)
	durable.Durable = true
	granting := always
	granting.GrantIDs = []string{"g"}
	mismatch := (&Record{Binding: []byte("ls")}).CheckBinding([]byte("rm"))
	for name, c := range map[string]struct {
		r    *Record
		use  Use
		at   time.Duration
		want pb.ErrorReason
	}{
		"past its deadline, within the window": {after(t, pendingFor(time.Minute), allow), use, UseWindow - time.Millisecond, 0},
		"past the window, within its deadline": {after(t, pendingFor(time.Hour), allow), use, time.Hour - time.Millisecond, 0},
		"an allow-always again":                {after(t, pendingFor(time.Minute), always, use), use, 0, 0},
		"durable, after a restart":             {after(t, durable, allow), Use{Epoch: 2}, 0, 0},
		"pending":                              {pendingFor(time.Minute), use, 0, fault.NotAllowed},
		"denied":                               {after(t, pendingFor(time.Minute), deny), use, 0, fault.NotAllowed},
		"twice":                                {after(t, pendingFor(time.Minute), allow, use), use, 0, fault.AlreadyConsumed},
		"twice, where it made a grant":         {after(t, pendingFor(time.Minute), granting, use), use, 0, fault.AlreadyConsumed},
		"twice, across a restart":              {after(t, durable, allow, use), Use{Epoch: 2}, 0, fault.AlreadyConsumed},
		"after a restart":                      {after(t, pendingFor(time.Minute), allow), Use{Epoch: 2}, 0, fault.EpochEnded},
		"too late":                             {after(t, pendingFor(time.Minute), allow), use, UseWindow, fault.AllowLapsed},
		"withdrawn":                            {after(t, durable, allow, cancel), Use{Epoch: 2}, 0, fault.AllowLapsed},
		"its grant has ended":                  {after(t, pendingFor(time.Minute), granting), Use{Epoch: 1, GrantEnded: true}, 0, fault.AllowLapsed},
		"for another action":                   {after(t, pendingFor(time.Minute), allow), Use{Epoch: 1, Mismatch: mismatch}, 0, fault.BindingMismatch},
	} {
		_, events, err := Apply(c.r, c.use, at(c.at))
		assert.Equal(t, c.want, fault.ReasonOf(err), name)
		assert.Equal(t, c.want == 0, len(events) == 1, name)
	}
}

func TestNarrowingNeverAddsAReviewer(t *testing.T) {
	r := pendingFor(time.Minute)
	r.Consent = access.Consent{Reviewers: []string{"ana", "ben"}, Channels: []string{"qq"}}
	r = after(t, r, Narrow{People: access.Roster{}, To: access.Consent{Reviewers: []string{"ben", "cy"}, Channels: []string{"qq", "telegram"}}})
	assert.Equal(t, access.Consent{Reviewers: []string{"ben"}, Channels: []string{"qq"}}, r.Consent)

	_, events, err := Apply(r, Narrow{People: access.Roster{}, To: access.Consent{Reviewers: []string{"ana", "ben"}, Channels: []string{"qq"}}}, at(0))
	require.NoError(t, err)
	assert.Empty(t, events)
}

func TestInAnyOrderOfCommandsThereIsOneOutcomeAndAtMostOneRun(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		r := pendingFor(time.Minute)
		r.Durable = rapid.Bool().Draw(t, "durable")
		var elapsed time.Duration
		epoch, seen := int64(1), map[Event]int{}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			elapsed += rapid.SampledFrom([]time.Duration{0, 0, 30 * time.Second, UseWindow}).Draw(t, "pause")
			epoch += rapid.SampledFrom([]int64{0, 0, 0, 1}).Draw(t, "restart")
			command := rapid.SampledFrom([]Command{
				allow, deny, cancel, Cancel{Reason: pb.Reason_REASON_GATEWAY_RESTART}, Expire{},
				Use{Epoch: epoch}, Use{Epoch: epoch, Mismatch: errors.New("another action")}, Replace{SuccessorID: "b", Epoch: epoch},
			}).Draw(t, "command")
			next, events, _ := Apply(r, command, at(elapsed))
			for _, event := range events {
				seen[event]++
			}
			if r.Status != Pending {
				require.Equal(t, r.Outcome, next.Outcome, "a settled record keeps its outcome")
			}
			r = next
		}
		require.LessOrEqual(t, seen[Settled], 1)
		require.LessOrEqual(t, seen[Used]+seen[Withdrawn]+seen[Replaced], 1, "an allow is used, withdrawn or replaced, and only one of them")
		if seen[Used] > 0 {
			require.Equal(t, Allowed, r.Status)
			require.Less(t, r.Outcome.Resolved, r.Expires)
		}
	})
}
