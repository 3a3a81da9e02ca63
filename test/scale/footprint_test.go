package scale_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

func residentMB(b *testing.B, process *teststack.Process) float64 {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(process.PID())).Output()
	require.NoError(b, err)
	kB, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	require.NoError(b, err)
	return kB * 1024 / 1e6
}

// BenchmarkFootprint starts approvald on a new state directory and then edge, and weighs both once they have idled.
func BenchmarkFootprint(b *testing.B) {
	teststack.Binary(b, "approvald")
	teststack.Binary(b, "approval-edge")
	start := time.Now()
	stack := teststack.New(b, teststack.Options{})
	edge := stack.StartEdge()
	b.ReportMetric(time.Since(start).Seconds()*1000, "ready-ms")
	time.Sleep(5 * time.Second)
	b.ReportMetric(residentMB(b, stack.Approvald), "approvald-idle-MB")
	b.ReportMetric(residentMB(b, edge.Process), "edge-idle-MB")
	b.ReportMetric(0, "ns/op")
}
