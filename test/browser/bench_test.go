package browser_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first of these must listen before the page does, and the second after it. Between them lie a key's
// handlers, the rendering that they cause, and its layout.
const (
	startTimingKeys = `addEventListener("keydown", () => { window.pressed = performance.now(); }, true)`
	stopTimingKeys  = `window.times = [], addEventListener("keydown", async () => {
		for (let i = 0; i < 10; i++) await null;
		document.body.offsetHeight;
		times.push(performance.now() - pressed);
	})`
)

// Two inboxes of ten sessions each take turns. The figures are medians.
func BenchmarkKeysInALargeInbox(t *testing.B) {
	needBrowser(t)
	const rounds = 31
	s := startSite(t, siteOptions{config: "routes: [{match: {agents: small}, reviewers: ana}, {reviewers: ben}]\nlimits: {requests_per_second: 10000}"})
	var tabs []*tab
	for _, inbox := range []struct {
		agent, reviewer string
		size            int
	}{{"small", "ana", 100}, {"large", "ben", 1000}} {
		s.agent = s.Dial(s.NewAgentToken(inbox.agent))
		for i := range inbox.size {
			s.ask(shell(fmt.Sprint("rm part", i)), inSession(fmt.Sprint("s", i%10)))
		}
		b := s.reviewer(inbox.reviewer, "/")
		b.desktop()
		b.beforeLoad(startTimingKeys)
		b.reload()
		b.await(`document.title.startsWith(%s)`, fmt.Sprintf("(%d)", inbox.size))
		eval[any](b, stopTimingKeys)
		tabs = append(tabs, b)
	}
	times := map[string][2][]float64{}
	for round := range rounds {
		for i, b := range tabs {
			record := func(name, key string) {
				b.press(key)
				both := times[name]
				both[i] = append(both[i], eval[float64](b, `times.pop()`))
				times[name] = both
			}
			eval[any](b, `$$(".run")[%s].querySelector("article").focus()`, round%10)
			record("pick", "j")
			b.await(`document.activeElement.querySelector(".deny").ariaDisabled === "false"`)
			card := fmt.Sprintf("article[data-id=%q]", eval[string](b, `document.activeElement.dataset.id`))
			b.press("d")
			eval[any](b, `addEventListener("keydown", async () => {
				for (let i = 0; i < 10; i++) await null;
				window.shown = $(%s).dataset.state;
			}, {once: true})`, card)
			record("deny", confirm)
			require.Equal(t, "resolving", eval[string](b, `shown`), "the time must include the rendering")
			b.awaitCount(card, 0)
		}
	}
	for name, both := range times {
		small, large := slices.Sorted(slices.Values(both[0]))[rounds/2], slices.Sorted(slices.Values(both[1]))[rounds/2]
		t.ReportMetric(small, name+"-among-100-ms")
		t.ReportMetric(large, name+"-among-1000-ms")
		assert.Less(t, large, 2*small, name)
	}
	t.ReportMetric(0, "ns/op")
}
