package crash_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	approvald = "approvald"
	edgeA     = "edge A"
	edgeB     = "edge B"
	telegram  = "telegram"
	qq        = "qq"
	several   = "several"
)

// targets is in the order of starting.
var targets = []string{approvald, edgeA, edgeB, telegram, qq}

// cluster is the five processes. Only the test's goroutine kills and starts them.
type cluster struct {
	*teststack.Stack
	t         *testing.T
	history   *history
	chats     *chats
	clients   *clients
	processes map[string]*teststack.Process
	edges     map[string]*edgeAddr
}

// edgeAddr is where an edge listens. It is empty while that is down, since its port may then be anybody's.
type edgeAddr struct{ current atomic.Pointer[string] }

func (e *edgeAddr) get() (string, error) {
	if addr := e.current.Load(); addr != nil {
		return *addr, nil
	}
	return "", errors.New("the edge is down")
}

func newCluster(t *testing.T, h *history) *cluster {
	return &cluster{t: t, history: h, chats: newChats(t), processes: map[string]*teststack.Process{}, edges: map[string]*edgeAddr{edgeA: {}, edgeB: {}}}
}

func (c *cluster) options(binaries map[string]string) teststack.Options {
	return teststack.Options{Config: c.chats.config(), Binaries: binaries, Env: []string{"APPROVALD_CHANNEL_LANGUAGE=en", "APPROVALD_LOG_LEVEL=error"}}
}

func (c *cluster) round(_ int, random *rand.Rand) {
	c.clients.awaitRaces(c.t, racers, random)
	c.crash(chooseVictims(random)...)
}

func (c *cluster) restart() { c.crash(approvald) }
func (c *cluster) stop()    { c.Stop() }

func (c *cluster) requireRunning() {
	for target, process := range c.processes {
		require.False(c.t, process.Exited(), "%s ended by itself", target)
	}
}

func (c *cluster) start(target string) {
	switch target {
	case approvald:
		c.Start()
		c.processes[target] = c.Approvald
	case telegram:
		c.processes[target] = c.StartProcess("approval-telegram", c.chats.telegram.Env())
	case qq:
		// Kills come more often than QQ lets a new worker look up its gateway, and one without it would get no taps.
		c.chats.qq.ForgetLookups()
		c.processes[target] = c.StartProcess("approval-qq", c.chats.qq.Env())
	default:
		edge := c.LaunchEdge()
		c.processes[target] = edge.Process
		c.edges[target].current.Store(&edge.Addr)
	}
}

// chooseVictims takes approvald most often, and more than one process in about a third of the rounds.
func chooseVictims(random *rand.Rand) []string {
	first, others := pick(random, append([]string{approvald, approvald}, targets...)), random.IntN(3) == 0
	return slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return target != first && (!others || random.IntN(2) == 0) })
}

// crash kills the victims together, and starts them again.
func (c *cluster) crash(victims ...string) {
	c.requireRunning()
	began := now()
	var killing sync.WaitGroup
	for _, victim := range victims {
		if edge := c.edges[victim]; edge != nil {
			edge.current.Store(nil)
		}
		killing.Go(c.processes[victim].Kill)
	}
	killing.Wait()
	for _, victim := range victims {
		c.start(victim)
		c.history.note(func() {
			c.history.kills[victim]++
			if victim == approvald {
				c.history.outages = append(c.history.outages, outage{began, now()})
			}
		})
	}
	c.history.note(func() { c.history.kills[several] += count(len(victims) > 1) })
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }
