// Package soak_test lets clients of every kind come and go, and then looks for what they left in approvald and edge.
package soak_test

import (
	"flag"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/approvald/approvald/test/internal/probe"
	"github.com/approvald/approvald/test/internal/teststack"
)

var length = flag.Duration("soak", 0, "go on for at least this long")

const (
	visitors     = 8
	warmUpVisits = 200
	leastVisits  = 600
	// The runtime and the maps keep room for the busiest moment, which a longer run makes a little busier.
	heapSlack = 512 << 10
	// A timer may be running its function just then.
	goroutineSlack = 2
)

func TestGoroutinesAndHeapReturnToTheirBaseline(t *testing.T) {
	stack := teststack.New(t, teststack.Options{
		Binaries: probe.Binaries(t, "approvald", "approval-edge"), Env: []string{"APPROVALD_LOG_LEVEL=error"},
		Config: "limits: {storage_mib_per_day: 1000000}",
	})
	edge := stack.StartEdge()
	processes := map[string]*teststack.Process{"approvald": stack.Approvald, "edge": edge.Process}
	crowd := newCrowd(stack, edge)
	// An idle service has no goroutine for any client, so that baseline is taken before the traffic.
	// The heap's is taken after a warm-up, which fills the caches.
	baselines := map[string]probe.Reading{}
	for name, process := range processes {
		baselines[name] = probe.Read(t, process)
	}
	crowd.visit(t, warmUpVisits, 0)
	for name, process := range processes {
		baseline := baselines[name]
		baseline.HeapBytes = settle(t, process, baseline.Goroutines, 1<<40).HeapBytes
		baselines[name] = baseline
	}

	visits := crowd.visit(t, leastVisits, *length)

	for name, process := range processes {
		before := baselines[name]
		after := settle(t, process, before.Goroutines, before.HeapBytes)
		t.Logf("%s after %d visits: goroutines %d to %d, heap %d to %d KiB", name, visits, before.Goroutines, after.Goroutines, before.HeapBytes>>10, after.HeapBytes>>10)
		assert.LessOrEqual(t, after.Goroutines, before.Goroutines+goroutineSlack, "%s:\n%s", name, after.Stacks)
		assert.LessOrEqual(t, after.HeapBytes, before.HeapBytes+heapSlack, name)
	}
}

// settle gives a process time to notice that its clients have gone.
func settle(t *testing.T, process *teststack.Process, goroutines, heapBytes int) probe.Reading {
	for giveUp := time.Now().Add(teststack.Patience); ; time.Sleep(200 * time.Millisecond) {
		r := probe.Read(t, process)
		if r.Goroutines <= goroutines+goroutineSlack && r.HeapBytes <= heapBytes+heapSlack || time.Now().After(giveUp) {
			return r
		}
	}
}

// visit sends visitors until there have been at least so many, for at least so long.
func (c *crowd) visit(t *testing.T, least int64, length time.Duration) int64 {
	var done atomic.Int64
	end := time.Now().Add(length)
	running, ctx := errgroup.WithContext(t.Context())
	for i := range visitors {
		v := &visitor{crowd: c, random: rand.New(rand.NewPCG(uint64(least), uint64(i))), device: c.devices[i], node: c.nodes[i]}
		running.Go(func() error {
			for ; done.Load() < least || time.Now().Before(end); done.Add(1) {
				if err := v.visit(ctx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, running.Wait())
	return done.Load()
}
