package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneIDRunsOnceAcrossARestart(t *testing.T) {
	w := start(t)
	first, second := w.gate("--id", "r7"), w.gate("--id", "r7")
	first.AwaitLog("Approval needed")
	second.AwaitLog("Approval needed")
	w.Restart()
	first.AwaitLog("Asking again")
	second.AwaitLog("Asking again")
	successor := w.AwaitPending(1)[0].GetId()
	assert.Contains(t, w.MustCtl("show", "r7"), "asked again as "+successor)
	ends(t, w.ctl(nil, "allow", "r7"), 1, "not recorded")

	w.MustCtl("allow", successor, "--always")
	assert.ElementsMatch(t, []int{0, 77}, []int{first.Wait(), second.Wait()})
	ends(t, w.gate("--id", "r7"), 77, "already been used")
	w.Restart()
	ends(t, w.gate("--id", "r7"), 77, "already been used")
	assert.Equal(t, 1, w.runs())
}

func TestAShortIDNeverAllowsANewcomerOfThatName(t *testing.T) {
	w := start(t)
	for _, id := range []string{"k3f9x2abcdef", "job-10", "k3f9x2", "job-1"} {
		w.open(id, argv("ls"))
	}
	ends(t, w.ctl(nil, "allow", "k3f9x2"), 1, "earlier request", "end it with =")
	w.AwaitPending(4)
	w.MustCtl("allow", "job-1")
	w.MustCtl("deny", "k3f9x2=")
	assert.Equal(t, allowed, w.Get("job-1").GetStatus())
	assert.Equal(t, denied, w.Get("k3f9x2").GetStatus())
	w.AwaitPending(2)
}

func TestALimitIsNamedByTheFlagThatPassedIt(t *testing.T) {
	w := start(t)
	ends(t, w.gate("--reason", strings.Repeat("why ", 5000)), 64, "--reason is over the limit")
	ends(t, w.gate("--session", strings.Repeat("s", 600)), 64, "--session is over the limit")
	ends(t, w.gate("--timeout", "4 weeks"), 64, "--timeout is over the limit")
	ends(t, w.ctl(nil, "run", "--", "echo", strings.Repeat("a", 70_000)), 64, "the command is over the limit")
}

func TestHistoryReadsOrdinarySpellingsOfATime(t *testing.T) {
	w := start(t)
	w.open("recent", argv("ls"))
	w.MustCtl("deny", "recent")
	for _, when := range []string{"yesterday", "1w", "2020-01-31 09:00", "2 hours ago"} {
		require.Contains(t, w.MustCtl("history", "--since", when), "recent", when)
		require.NotContains(t, w.MustCtl("history", "--until", when), "recent", when)
	}
}
