package sdk_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// BenchmarkCoveredCall compares a call that a rule allows with the same two requests made by the bare HTTP library.
func BenchmarkCoveredCall(b *testing.B) {
	for name, prepare := range restClients {
		b.Run(name, func(b *testing.B) {
			cmd := prepare(b)
			stack := teststack.New(b, teststack.Options{Config: clientRules})
			url := stack.StartEdge().URL
			d := launchDriver(b, pointAt(cmd, stack, url))
			times := map[string][]float64{}
			for b.Loop() {
				d.start(order{Op: "compare", URL: url, Headers: map[string]string{"Authorization": "Bearer " + stack.Token("agent")}, Rounds: 500})
				done := <-d.events
				require.Equal(b, "done", done.Event, done.Message)
				for way, samples := range done.Times {
					times[way] = append(times[way], samples...)
				}
			}
			median := func(way string) float64 { return slices.Sorted(slices.Values(times[way]))[len(times[way])/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median("bare"), "bare-ms")
			b.ReportMetric(median("client")/median("bare"), "client/bare")
			b.ReportMetric(median("one-call")/median("bare"), "one-call/bare")
			require.LessOrEqual(b, median("client"), 2*median("bare"))
		})
	}
}
