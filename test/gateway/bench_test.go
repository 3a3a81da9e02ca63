package gateway_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// cycler is a requester and a reviewer, each on one socket.
type cycler struct {
	requester, reviewer *gw.Client
	// shown maps an id to the channel that is closed when the reviewer has been told of it.
	shown sync.Map
}

// cycle returns the time from sending the verdict until both sides have their replies.
func (c *cycler) cycle(ctx context.Context, id string) (time.Duration, error) {
	shown := make(chan struct{})
	c.shown.Store(id, shown)
	outcome := c.requester.Start(ctx, "exec.approval.request", params{
		"id": id, "command": "kubectl -n shop rollout restart deploy/web-" + id, "cwd": "/srv/shop", "twoPhase": true,
	})
	if _, err := outcome.Next(ctx); err != nil {
		return 0, err
	}
	select {
	case <-shown:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	start := time.Now()
	if _, err := c.reviewer.Call(ctx, "approval.resolve", verdict(id, "allow-once")); err != nil {
		return 0, err
	}
	final, err := outcome.Next(ctx)
	if final.Str("decision") != "allow-once" {
		return 0, errors.Join(err, fmt.Errorf("the requester was told %s", final))
	}
	return time.Since(start), nil
}

// BenchmarkCycleThroughEdge times a request, its event at a reviewer, the verdict and the requester's wake-up.
func BenchmarkCycleThroughEdge(b *testing.B) {
	for _, load := range []struct{ callers, cyclesEach int }{{1, 2000}, {64, 200}} {
		b.Run(fmt.Sprint("callers=", load.callers), func(b *testing.B) {
			edge := teststack.New(b, teststack.Options{Config: "limits: {storage_mib_per_day: 1000000}"}).StartEdge()
			c := &cycler{requester: edge.Operator("approvals")}
			c.reviewer = edge.Connect(gw.Options{Scopes: gw.Scopes("admin"), Caps: []string{"approvals"}, OnEvent: func(_ *gw.Conn, event gw.Event) {
				if shown, found := c.shown.LoadAndDelete(event.Payload.Str("id")); found {
					close(shown.(chan struct{}))
				}
			}})
			wakes := make([]time.Duration, load.callers*load.cyclesEach)
			running, ctx := errgroup.WithContext(b.Context())
			start := time.Now()
			for caller := range load.callers {
				running.Go(func() (err error) {
					for i := caller; i < len(wakes) && err == nil; i += load.callers {
						wakes[i], err = c.cycle(ctx, rand.Text())
					}
					return err
				})
			}
			require.NoError(b, running.Wait())
			b.ReportMetric(float64(len(wakes))/time.Since(start).Seconds(), "cycles/s")
			slices.Sort(wakes)
			b.ReportMetric(wakes[len(wakes)/2].Seconds()*1000, "wake-p50-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
