package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func (f *fixture) report(owners ...*pb.ReportSessionRequest) {
	for _, req := range owners {
		_, err := f.ReportSession(f.admin, req)
		require.NoError(f.t, err)
	}
}

func TestTheAudienceIsWalkedOnceAndServesBothEvents(t *testing.T) {
	type owner = pb.ReportSessionRequest
	var chain []*owner
	var first64 []string
	for i := range 70 {
		chain = append(chain, &owner{SessionKey: fmt.Sprint("s", i), Parent: fmt.Sprint("s", i+1)})
		first64 = append(first64, fmt.Sprint("s", i))
	}
	for name, c := range map[string]struct {
		owners []*owner
		want   []string
	}{
		"no owner":       {nil, []string{"s0"}},
		"a direct child": {[]*owner{{SessionKey: "s0", Controller: "a", Requester: " A "}}, []string{"s0", "a"}},
		"split owners":   {[]*owner{{SessionKey: "s0", Controller: "a", Requester: "b", Parent: "c"}}, []string{"s0", "a", "b"}},
		"nesting, breadth first": {
			[]*owner{{SessionKey: "s0", Controller: "a", Requester: "b"}, {SessionKey: "a", Requester: "c"}, {SessionKey: "b", Controller: "d"}},
			[]string{"s0", "a", "b", "c", "d"},
		},
		"reassignment": {[]*owner{{SessionKey: "s0", Controller: "a"}, {SessionKey: "s0", Controller: "b"}}, []string{"s0", "b"}},
		"the parent fallback": {
			[]*owner{{SessionKey: "s0", Parent: "a", SpawnedBy: "b"}, {SessionKey: "a", SpawnedBy: "c"}}, []string{"s0", "a", "c"},
		},
		"a cycle": {[]*owner{{SessionKey: "s0", Parent: "a"}, {SessionKey: "a", Parent: "agent:main:S0"}}, []string{"s0", "a"}},
		"the cap": {chain, first64[:64]},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fixture) {
				f.report(c.owners...)
				subs := map[string]*subscription{}
				for _, key := range append([]string{"a", "b", "c", "d", "s64", "new"}, c.want...) {
					subs[key] = f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{SessionKey: key})
				}
				approval := f.ask(f.agent, inSession("s0", command("ls")), withID("x"))
				f.report(&owner{SessionKey: "s0", Controller: "new"})
				f.decide(approval, deny)

				stored, err := store.Approval(f.Ledger.Reader(t.Context()), "x")
				require.NoError(t, err)
				assert.Equal(t, "agent:main:"+strings.Join(c.want, " agent:main:"), strings.Join(stored.Audience, " "))
				for key, sub := range subs {
					if slices.Contains(c.want, key) {
						assert.Equal(t, []string{"x pending", "x denied"}, sub.drain(), key)
					} else {
						assert.Empty(t, sub.drain(), key)
					}
				}
			})
		})
	}
}

func TestASessionStreamWidensNothingAndNamesNoResolver(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.report(&pb.ReportSessionRequest{SessionKey: "child", Parent: "parent"})
		parent := &pb.SubscribeApprovalsRequest{SessionKey: "parent"}
		admin, stranger := f.subscribe(f.admin, parent), f.subscribe(connection("stranger"), parent)
		inbox := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{Passive: true})
		f.ask(connection("desk"), inSession("child", command("ls")), withID("x"), needingRoute)

		pending, terminal := <-admin.events, <-admin.events
		requireOutcome(t, "pending", pending.Approval)
		requireOutcome(t, "denied no-route", terminal.Approval)
		assert.Equal(t, "agent:main:child", terminal.SourceSessionKey)
		assert.Nil(t, terminal.Approval.Source)
		assert.Nil(t, terminal.Approval.Outcome.Resolver)
		assert.Empty(t, stranger.drain())
		assert.Equal(t, []string{"x denied"}, inbox.drain(), "an inbox never sees it as pending")
	})
}

func TestAnAgentCannotReassignAnotherAgentsSessions(t *testing.T) {
	f := newFixture(t)
	for _, req := range []*pb.ReportSessionRequest{{SessionKey: "agent:billing:x", Parent: "mine"}, {SessionKey: "mine", Parent: "agent:billing:x"}} {
		_, err := f.ReportSession(f.agent, req)
		requireFault(t, fault.Forbidden, err)
	}
}

func TestSubscribingDuringChangesLeavesNoGap(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		var group sync.WaitGroup
		subs := make([]*subscription, 40)
		for worker := range 8 {
			group.Go(func() {
				for i := range 25 {
					if approval := f.ask(f.agent, command("ls")); i%2 == 0 {
						f.decide(approval, deny)
					}
					if i%5 == 0 {
						subs[worker*5+i/5] = f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
					}
				}
			})
		}
		group.Wait()
		for _, sub := range subs {
			held := sub.replayed()
			for _, event := range sub.drain() {
				id, state, _ := strings.Cut(event, " ")
				held = slices.DeleteFunc(held, func(other string) bool { return other == id })
				if state == "pending" {
					held = append(held, id)
				}
			}
			assert.ElementsMatch(t, f.listed(f.admin), held)
		}
	})
}

func (f *fixture) askMany(count int, action *pb.Action) {
	var group errgroup.Group
	group.SetLimit(64)
	for range count {
		group.Go(func() error {
			_, err := f.Request(f.t.Context(), f.agent, request(action))
			return err
		})
	}
	require.NoError(f.t, group.Wait())
}

func TestAReplayIsCutAtAThousandAndTheListPagesOn(t *testing.T) {
	f := newFixture(t)
	f.askMany(maxReplay, command("ls"))
	whole := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
	assert.Len(t, whole.replay.Pending, maxReplay)
	assert.False(t, whole.replay.Truncated)

	newest := f.ask(f.agent, command("ls"))
	cut := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
	assert.Equal(t, whole.replayed(), cut.replayed())
	assert.True(t, cut.replay.Truncated)

	first, err := f.List(f.admin, &pb.ListApprovalsRequest{PageSize: 1000})
	require.NoError(t, err)
	f.decide(first.Approvals[0], deny)
	second, err := f.List(f.admin, &pb.ListApprovalsRequest{PageToken: first.NextPageToken})
	require.NoError(t, err)
	assert.Equal(t, []string{newest.Id}, idsOf(second.Approvals))
	assert.Empty(t, second.NextPageToken)
}

func TestOverdueRecordsAreAnnouncedBeforeAReplay(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		earlier := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
		f.ask(f.agent, command("ls"), withID("a"), withTimeout(time.Second))
		earlier.drain()
		f.advance(time.Second)
		assert.Empty(t, f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{}).replayed())
		assert.Equal(t, []string{"a expired"}, earlier.drain())
	})
}

func TestLargeRecordsFitAMessageAndASubscriberThatNeverReadsIsDropped(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		stuck, ended := make(chan struct{}), make(chan error, 1)
		go func() {
			ended <- f.Subscribe(t.Context(), f.admin, &pb.SubscribeApprovalsRequest{}, func(*pb.SubscribeApprovalsResponse) error {
				<-stuck
				return nil
			})
		}()
		synctest.Wait()
		// Escaping makes each of these five times as large.
		f.askMany(14, pluginAction(&pb.PluginAction{Detail: strings.Repeat("\x01", maxDetailBytes/2)}))
		synctest.Wait()
		requireOutcome(t, "denied no-route", f.ask(f.agent, command("ls"), needingRoute))
		close(stuck)
		requireFault(t, fault.Resync, <-ended)

		again := f.subscribe(f.admin, &pb.SubscribeApprovalsRequest{})
		assert.True(t, again.replay.Truncated)
		assert.NotEmpty(t, again.replay.Pending)
		assert.Less(t, proto.Size(again.replay), 4<<20)
	})
}
