// Package probe looks inside a running service. It adds one file to the build, so the product needs no debug port.
package probe

import (
	_ "embed"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

//go:embed testdata/probe.go
var source string

var mainPackages = map[string]string{"approvald": "services/approvald/cmd/approvald", "approval-edge": "services/edge/cmd/approval-edge"}

// Binaries builds these services with the probe, for teststack.Options.
func Binaries(t testing.TB, names ...string) map[string]string {
	binaries := map[string]string{}
	for _, name := range names {
		binaries[name] = teststack.PatchedBinary(t, name, map[string]string{mainPackages[name] + "/probe.go": source})
	}
	return binaries
}

// Reading is a process just after a garbage collection.
type Reading struct {
	Goroutines, HeapBytes int
	// Stacks is the goroutine profile, as text.
	Stacks string
}

// Read asks a process that was built by Binaries.
func Read(t testing.TB, process *teststack.Process) (r Reading) {
	t.Helper()
	seen := len(process.Stdout())
	process.Signal(syscall.SIGUSR1)
	teststack.Await(t, "the probe's answer", func() bool { return strings.HasSuffix(process.Stdout()[seen:], "\n") })
	_, err := fmt.Sscanf(process.Stdout()[seen:], "%d %d %q", &r.Goroutines, &r.HeapBytes, &r.Stacks)
	require.NoError(t, err)
	return r
}

// Inside counts the goroutines whose stack holds a function.
func (r Reading) Inside(function string) (total int) {
	_, groups, _ := strings.Cut(r.Stacks, "\n")
	for group := range strings.SplitSeq(groups, "\n\n") {
		var count int
		if _, err := fmt.Sscanf(group, "%d @", &count); err == nil && strings.Contains(group, function) {
			total += count
		}
	}
	return total
}
