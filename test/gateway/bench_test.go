package gateway_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

	spent time.Duration
	wakes []time.Duration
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

func newCycler(b *testing.B, options teststack.Options) *cycler {
	edge := teststack.New(b, options).StartEdge()
	c := &cycler{requester: edge.Operator("approvals")}
	c.reviewer = edge.Connect(gw.Options{Scopes: gw.Scopes("admin"), Caps: []string{"approvals"}, OnEvent: func(_ *gw.Conn, event gw.Event) {
		if shown, found := c.shown.LoadAndDelete(event.Payload.Str("id")); found {
			close(shown.(chan struct{}))
		}
	}})
	return c
}

// round has some callers each go through some cycles, and adds that to the totals.
func (c *cycler) round(b *testing.B, callers, cyclesEach int) {
	wakes := make([]time.Duration, callers*cyclesEach)
	running, ctx := errgroup.WithContext(b.Context())
	start := time.Now()
	for caller := range callers {
		running.Go(func() (err error) {
			for i := caller; i < len(wakes) && err == nil; i += callers {
				wakes[i], err = c.cycle(ctx, rand.Text())
			}
			return err
		})
	}
	require.NoError(b, running.Wait())
	c.spent, c.wakes = c.spent+time.Since(start), append(c.wakes, wakes...)
}

func (c *cycler) perSecond() float64 { return float64(len(c.wakes)) / c.spent.Seconds() }

func (c *cycler) medianWakeMs() float64 {
	slices.Sort(c.wakes)
	return c.wakes[len(c.wakes)/2].Seconds() * 1000
}

// release is the commit that the cycle must not become much slower than.
const release = "5f4a2f7"

// releaseBinaries builds the release from git's history, once.
func releaseBinaries(b *testing.B) map[string]string {
	root := teststack.Root(b)
	dir := filepath.Join(root, "bin", release)
	binaries := map[string]string{"approvald": filepath.Join(dir, "approvald"), "approval-edge": filepath.Join(dir, "approval-edge")}
	if _, err := os.Stat(binaries["approvald"]); err == nil {
		return binaries
	}
	build := exec.Command("sh", "-ec", `git -C "$1" archive "$2" | tar -x
		go build -buildvcs=false -o "$3/" ./services/edge/cmd/approval-edge ./services/approvald/cmd/approvald`, "sh", root, release, dir)
	build.Dir = b.TempDir()
	output, err := build.CombinedOutput()
	require.NoError(b, err, "building %s needs a clone with its history:\n%s", release, output)
	return binaries
}

// BenchmarkCycleThroughEdge times a request, its event at a reviewer, the verdict and the requester's wake-up.
// This build and the release take turns in short rounds, so that a drift of the machine's speed meets both alike.
func BenchmarkCycleThroughEdge(b *testing.B) {
	const rounds = 10
	for _, load := range []struct{ callers, cyclesEach int }{{1, 200}, {64, 25}} {
		b.Run(fmt.Sprint("callers=", load.callers), func(b *testing.B) {
			current := newCycler(b, teststack.Options{Config: "limits: {storage_mib_per_day: 1000000}"})
			released := newCycler(b, teststack.Options{Binaries: releaseBinaries(b)})
			for b.Loop() {
				for range rounds {
					current.round(b, load.callers, load.cyclesEach)
					released.round(b, load.callers, load.cyclesEach)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(current.perSecond(), "cycles/s")
			b.ReportMetric(current.medianWakeMs(), "wake-p50-ms")
			b.ReportMetric(released.perSecond(), "release-cycles/s")
			b.ReportMetric(current.perSecond()/released.perSecond(), "of-release")
		})
	}
}
