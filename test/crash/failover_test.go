package crash_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/testdb"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

var (
	failovers = flag.Int("failovers", 0, "fail over this many times, in every way; 0 takes a few quick ways once each")
	pairs     = flag.Int("pairs", 1, "share the failovers among this many installations, side by side")
)

const (
	killed          = "the active one killed"
	frozen          = "the active one frozen"
	cutOff          = "its connections cut"
	silenced        = "its network silent"
	lockLost        = "its lock lost without its knowing"
	restarted       = "PostgreSQL restarted"
	recovered       = "PostgreSQL crashed"
	promoted        = "the replica promoted"
	commitCancelled = "a waiting commit cancelled, and lost with the primary"
)

// faults each end the active approvald's turn. Of every 25 rounds, each takes its share.
var faults = map[string]struct {
	share   int
	inflict func(*pair)
}{
	killed: {6, func(p *pair) {
		p.active.Kill()
		p.active.launch()
	}},
	frozen: {2, func(p *pair) {
		p.active.Approvald.Signal(syscall.SIGSTOP)
		p.awaitTakeover()
		p.standby.AwaitServing(p.standby.Approvald)
		p.active.Approvald.Signal(syscall.SIGCONT)
		assert.False(p.t, p.active.passes(""), "it serves after its lease")
	}},
	cutOff: {4, func(p *pair) { p.active.onLinks((*link).cut) }},
	silenced: {1, func(p *pair) {
		p.active.onLinks((*link).silence)
		p.awaitTakeover()
		assert.False(p.t, p.active.passes(""), "it serves after its lease")
		p.active.onLinks((*link).cut)
	}},
	lockLost: {4, func(p *pair) {
		p.active.onLinks((*link).dropLock)
		p.awaitTakeover()
		// This makes it try a write, whether or not a client does.
		ctx, stop := context.WithTimeout(context.Background(), teststack.Patience)
		defer stop()
		client := p.active.Client("admin")
		defer client.Close()
		_, _ = pb.NewMaintenanceServiceClient(client.Conn()).GetStatus(ctx, &pb.GetStatusRequest{})
	}},
	restarted: {2, func(p *pair) { p.postgres.restart(syscall.SIGINT) }},
	recovered: {2, func(p *pair) { p.postgres.restart(syscall.SIGQUIT) }},
	promoted:  {2, func(p *pair) { p.postgres.promote() }},
	commitCancelled: {2, func(p *pair) {
		const waiting = ` FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND state_change < now() - interval '100 ms'`
		p.postgres.primary.replication.silence()
		// The second is the successor's, or a standby's. By then everybody has had time to read the first.
		for range 2 {
			p.postgres.await("a commit to wait for the replica", `SELECT count(pg_cancel_backend(pid)) > 0`+waiting)
			time.Sleep(300 * time.Millisecond)
		}
		p.postgres.promote()
	}},
}

// planFailovers shuffles whole sets of the shares.
func planFailovers(random *rand.Rand, n int) (plan []string) {
	for len(plan) < n {
		for _, name := range slices.Sorted(maps.Keys(faults)) {
			plan = append(plan, slices.Repeat([]string{name}, faults[name].share)...)
		}
	}
	random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	return plan[:n]
}

// failingOver is a cluster whose approvald is a pair.
type failingOver struct {
	*cluster
	pair *pair
	plan []string
}

func recordFailovers(t *testing.T, seed uint64, binaries map[string]string, plan []string) *history {
	return scenario{seed: seed, rounds: len(plan), racers: 3, backOff: 300 * time.Millisecond, start: func(t *testing.T, h *history) (*cluster, victim) {
		c := newCluster(t, h)
		f := &failingOver{cluster: c, pair: startPair(t, c.options(binaries)), plan: plan}
		c.Stack = f.pair.front
		for _, target := range targets[1:] {
			c.start(target)
		}
		return c, f
	}}.record(t)
}

func (f *failingOver) round(n int, random *rand.Rand) {
	f.clients.calm()
	finish := f.clients.leaveHalfDone(random, n)
	f.clients.stir()
	f.clients.awaitRaces(f.t, 1, random)
	// Races that begin during a long wait would cost more than all the rest, and meet no fault.
	time.AfterFunc(200*time.Millisecond, f.clients.calm)
	f.inflict(f.plan[n])
	finish()
	f.history.note(func() { f.history.kills[f.plan[n]]++ })
}

func (f *failingOver) inflict(fault string) {
	f.requireRunning()
	began := now()
	faults[fault].inflict(f.pair)
	f.pair.settle()
	if *failovers > 0 {
		f.t.Logf("%s, for %s", fault, (now() - began).Round(time.Millisecond))
	}
	f.history.note(func() { f.history.outages = append(f.history.outages, outage{began, now()}) })
}

func (f *failingOver) restart() {
	f.inflict(killed)
	f.Stack = f.pair.active.Stack
}

func (f *failingOver) stop() {
	f.pair.standby.Stop()
	f.pair.active.Stop()
	f.history.writers, f.history.exits = f.pair.writers(), f.pair.exits
}

func oneWriter(h *history) (broken []string) {
	for epoch, sessions := range h.writers {
		if len(sessions) > 1 {
			broken = append(broken, fmt.Sprintf("in epoch %d, commits came from %s", epoch, strings.Join(sessions, " and ")))
		}
	}
	return broken
}

func TestEveryPromiseHoldsThroughFailovers(t *testing.T) {
	testdb.NeedPrograms(t)
	chosen := chooseSeed()
	plan := []string{killed, cutOff, lockLost, commitCancelled}
	if *failovers > 0 {
		plan = planFailovers(rand.New(rand.NewPCG(chosen, 0)), *failovers)
	}
	var running sync.WaitGroup
	var counting sync.Mutex
	counts := tally{}
	for i, part := range slices.Collect(slices.Chunk(plan, (len(plan)+*pairs-1) / *pairs)) {
		running.Go(func() {
			t.Run(fmt.Sprint("pair ", i), func(t *testing.T) {
				h := recordFailovers(t, chosen+uint64(i), nil, part)
				assert.Greater(t, len(h.writers), len(part), "each round has an epoch with a writer")
				reportBreaches(t, h)
				counting.Lock()
				defer counting.Unlock()
				for name, n := range h.tally() {
					if !strings.HasPrefix(name, "kills of") {
						counts[name] += n
					}
				}
				for name, n := range h.kills {
					counts["rounds with "+name] += n
				}
				counts["epochs"] += len(h.writers)
			})
		})
	}
	running.Wait()
	t.Log(counts)
	if *failovers >= 500 {
		assert.Empty(t, counts.missing(), "these never happened, so the run proves too little")
	}
}

// BenchmarkFailover times how long a client with both addresses goes without a stored request.
// Its calls have no short timeout, so one that a frozen approvald has taken waits until the client gives that one up.
func BenchmarkFailover(b *testing.B) {
	for _, fault := range []struct {
		name   string
		signal syscall.Signal
		limit  time.Duration
	}{{"kill", syscall.SIGKILL, 5 * time.Second}, {"freeze", syscall.SIGSTOP, 15 * time.Second}} {
		b.Run(fault.name, func(b *testing.B) {
			p := startPair(b, teststack.Options{})
			client := p.front.Client("agent")
			request := func() bool {
				_, err := client.Approvals().RequestApproval(b.Context(), &pb.RequestApprovalRequest{
					Id: sdk.NewID(), Action: sdk.Command("", "deploy"), Delivery: &pb.DeliveryOptions{WaiveRoute: true},
				})
				require.True(b, err == nil || sdk.IsUnreachable(err), "%v", err)
				return err == nil
			}
			var total, worst time.Duration
			for b.Loop() {
				teststack.Await(b, "a request to be stored", request)
				time.Sleep(rand.N(time.Second)) // anywhere between two heartbeats
				began := time.Now()
				p.active.Approvald.Signal(fault.signal)
				// A signal takes a moment to arrive.
				time.Sleep(50 * time.Millisecond)
				teststack.Await(b, "the standby to answer", request)
				total, worst = total+time.Since(began), max(worst, time.Since(began))
				require.True(b, p.standby.passes(""), "it was the standby that answered")
				faults[killed].inflict(p)
				p.settle()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total.Seconds()/float64(b.N), "mean-s")
			b.ReportMetric(worst.Seconds(), "worst-s")
			assert.Less(b, worst, fault.limit)
		})
	}
}
