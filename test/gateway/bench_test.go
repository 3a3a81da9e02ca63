package gateway_test

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/approvald/approvald/internal/testdb"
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

func newCycler(b *testing.B, address, token string) *cycler {
	connect := func(options gw.Options) *gw.Client {
		options.Device, options.Auth = gw.NewDevice(), fields{"token": token}
		return gw.Open(b, address, options).Admitted()
	}
	c := &cycler{requester: connect(gw.Options{Scopes: gw.Scopes("approvals")})}
	c.reviewer = connect(gw.Options{Scopes: gw.Scopes("admin"), Caps: []string{"approvals", "exec-approvals"}, OnEvent: func(_ *gw.Conn, event gw.Event) {
		if shown, found := c.shown.LoadAndDelete(event.Payload.Str("id")); found {
			close(shown.(chan struct{}))
		}
	}})
	return c
}

func cyclerOn(b *testing.B, options teststack.Options) *cycler {
	if options.Binaries == nil {
		options.Config = "limits: {storage_mib_per_day: 1000000}"
	}
	stack := teststack.New(b, options)
	return newCycler(b, stack.StartEdge().SocketURL(), stack.Token("gateway"))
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

func (c *cycler) perSecond() float64 { return float64(len(c.wakes)) / max(c.spent, 1).Seconds() }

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

// compare has two gateways take turns in short rounds, so that a drift of the machine's speed meets both alike.
// A cycle is a request, its event at a reviewer, the verdict and the requester's wake-up.
func compare(b *testing.B, first, second func(*testing.B) *cycler) {
	const rounds = 10
	for _, load := range []struct{ callers, cyclesEach int }{{1, 200}, {64, 25}} {
		b.Run(fmt.Sprint("callers=", load.callers), func(b *testing.B) {
			one, other := first(b), second(b)
			for b.Loop() {
				for range rounds {
					one.round(b, load.callers, load.cyclesEach)
					// A much slower gateway gets fewer cycles, so that its turn does not take minutes.
					other.round(b, load.callers, max(2, int(float64(load.cyclesEach)*min(1, other.perSecond()/one.perSecond()))))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(one.perSecond(), "cycles/s")
			b.ReportMetric(one.medianWakeMs(), "wake-p50-ms")
			b.ReportMetric(other.perSecond(), "other-cycles/s")
			b.ReportMetric(other.medianWakeMs(), "other-wake-p50-ms")
			b.ReportMetric(one.perSecond()/other.perSecond(), "of-other")
		})
	}
}

func onSQLite(b *testing.B) *cycler { return cyclerOn(b, teststack.Options{}) }

func BenchmarkCycleAgainstTheRelease(b *testing.B) {
	compare(b, onSQLite, func(b *testing.B) *cycler { return cyclerOn(b, teststack.Options{Binaries: releaseBinaries(b)}) })
}

func BenchmarkCycleOnPostgresAgainstSQLite(b *testing.B) {
	compare(b, func(b *testing.B) *cycler { return cyclerOn(b, teststack.Options{Database: testdb.New(b)}) }, onSQLite)
}

var gateways = flag.String("gateways", "", "two running gateways for BenchmarkCycleOfTwoGateways, as ws://TOKEN@HOST:PORT,ws://TOKEN@HOST:PORT")

func BenchmarkCycleOfTwoGateways(b *testing.B) {
	first, second, given := strings.Cut(*gateways, ",")
	if !given {
		b.Skip("name two running gateways with -gateways")
	}
	at := func(address string) func(*testing.B) *cycler {
		parsed, err := url.Parse(address)
		require.NoError(b, err)
		token := parsed.User.Username()
		parsed.User = nil
		return func(b *testing.B) *cycler { return newCycler(b, parsed.String(), token) }
	}
	compare(b, at(first), at(second))
}
