// Package crash_test kills approvald, two edges and both workers at random while clients race, and then checks
// all that the clients saw against the service's promises. It does the same for a pair of approvalds on PostgreSQL.
package crash_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

var (
	rounds = flag.Int("rounds", 15, "kill at least this many times")
	seed   = flag.Uint64("seed", 1, "chooses the victims, pauses and calls; 0 takes a new one")
)

const (
	racers     = 6
	chatRacers = 2
	// A run goes on for up to this many further rounds, until every kind of race has happened.
	spareRounds = 150
)

func TestEveryPromiseHoldsThroughCrashes(t *testing.T) {
	h := recordCrashes(t, nil, func(h *history) bool { return len(h.tally().missing()) == 0 })
	counts := h.tally()
	for _, channel := range []string{telegram, qq} {
		counts["recorded cards on "+channel] = 0
	}
	unrecorded := 0
	for _, m := range h.messages {
		counts["recorded cards on "+m.channel] += count(m.recorded)
		unrecorded += count(m.live && !m.recorded)
	}
	t.Logf("%s\n%9d  cards whose receipt a kill lost", counts, unrecorded)
	assert.Empty(t, counts.missing(), "these never happened, so the run proves too little")
	reportBreaches(t, h)
}

func reportBreaches(t *testing.T, h *history) {
	for promise, broken := range breaches(h) {
		t.Errorf("%q was broken %d times, such as:\n%s", promise, len(broken), broken[0])
	}
}

func chooseSeed() uint64 { return cmp.Or(*seed, rand.Uint64()) }

// victim is what a scenario's faults befall.
type victim interface {
	// round inflicts a fault in the thick of the races, and returns once everything runs again.
	round(n int, random *rand.Rand)
	// restart and stop end approvald's turn, before and after the last look.
	restart()
	stop()
}

// scenario is one run.
type scenario struct {
	seed   uint64
	rounds int
	racers int
	// enough, if it is set, adds rounds until it is content.
	enough func(*history) bool
	// backOff is how much longer a client rests after it has not got through.
	backOff time.Duration
	start   func(*testing.T, *history) (*cluster, victim)
}

func recordCrashes(t *testing.T, binaries map[string]string, enough func(*history) bool) *history {
	return scenario{seed: chooseSeed(), rounds: *rounds, racers: racers, enough: enough, start: func(t *testing.T, h *history) (*cluster, victim) {
		c := newCluster(t, h)
		c.Stack = teststack.Prepare(t, c.options(binaries))
		for _, target := range targets {
			c.start(target)
		}
		return c, c
	}}.record(t)
}

// record runs in a subtest, so that a broken promise is not buried under the output of every process.
func (s scenario) record(t *testing.T) *history {
	h := newHistory()
	if !t.Run(fmt.Sprint("seed ", s.seed), func(t *testing.T) {
		c, v := s.start(t, h)
		listening, stopListening := context.WithCancel(t.Context())
		defer stopListening()
		all := c.connect(listening, s.backOff)
		c.clients = all
		stopRacing := all.startRacing(s.seed, s.racers)
		defer stopRacing()

		random, round := rand.New(rand.NewPCG(s.seed, 0)), 0
		for ; round < s.rounds || s.enough != nil && round < s.rounds+spareRounds && !s.enough(h); round++ {
			v.round(round, random)
		}
		t.Logf("%d rounds", round)
		stopRacing()
		stopListening()
		all.listeners.Wait()
		v.restart()
		c.readLedger()
		c.readJournal()
		c.awaitDeliveries()
		v.stop()
		c.readChats()
	}) {
		t.FailNow()
	}
	return h
}

func (c *clients) startRacing(seed uint64, racers int) (stop func()) {
	ctx, stopRacers := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for racer := range racers + chatRacers {
		random := rand.New(rand.NewPCG(seed, uint64(racer+1)))
		running.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				c.rest(ctx)
				// The ending keeps one id from being the start of another.
				r := c.newRace(random, fmt.Sprintf("race-%d-%d-end", racer, n))
				if racer >= chatRacers {
					r.run()
					continue
				}
				pace := time.After(500 * time.Millisecond)
				r.runInChats(c.chats.users[(n*chatRacers+racer)%chatReviewers])
				<-pace
			}
		})
	}
	return func() {
		stopRacers()
		running.Wait()
	}
}

// readLedger takes the last look. After a restart only durable requests are pending, and those soon expire,
// so the history has every record.
func (c *cluster) readLedger() {
	c.AwaitPending(0)
	approvals := c.Client("admin").Approvals()
	for request := (&pb.ListHistoryRequest{PageSize: 1000}); ; {
		page, err := approvals.ListHistory(c.t.Context(), request)
		require.NoError(c.t, err)
		for _, approval := range page.GetApprovals() {
			c.history.final[approval.GetId()] = viewOf(approval)
		}
		request.PageToken = page.GetNextPageToken()
		if request.GetPageToken() == "" {
			return
		}
	}
}
