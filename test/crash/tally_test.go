package crash_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/approvald/approvald/test/internal/surface"
)

// tally counts what a run has to go through before its clean result means anything.
type tally map[string]int

func (h *history) tally() tally {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := tally{"node runs dispatched": len(h.dispatches)}
	for _, target := range targets {
		t["kills of "+target] = h.kills[target]
	}
	t["kills of several at once"] = h.kills[several]
	for _, via := range []string{surface.NameGRPC, surface.NameSocket, surface.NameREST} {
		t["verdicts that won over "+via], t["subscriptions with a replay and events over "+via] = 0, 0
	}
	for _, s := range h.subscriptions {
		t["subscriptions with a replay and events over "+s.via] += count(len(s.replay) > 0 && len(s.events) > 0)
		t["subscription events"] += len(s.events)
	}
	views := h.views()
	for id, calls := range h.calls {
		t.addApproval(calls, views[id])
		t.addDurable(h, calls)
		t.addVotes(h, calls)
	}
	return t
}

func (t tally) addDurable(h *history, calls []*call) {
	acrossKill := func(first, second verb) int {
		before, after := winners(calls, first), winners(calls, second)
		return count(isDurable(calls) && len(before) > 0 && len(after) > 0 && h.restartedBetween(before[0].ended, after[0].ended))
	}
	t["durable requests answered after a restart"] += acrossKill(request, resolve)
	t["durable allows spent after a restart"] += acrossKill(resolve, consume)
}

func (t tally) addApproval(calls []*call, views []*view) {
	var known view
	for _, v := range views {
		if !v.brief && (known.status == 0 || v.status != pending) {
			known = *v
		}
	}
	t["approvals"] += count(len(views) > 0)
	t["approvals cancelled by a restart"] += count(known.by == "gateway-restart")
	t["verdicts that won over Telegram"] += count(known.by == telegram)
	t["verdicts that won over QQ"] += count(known.by == qq)
	contested := func(verbs ...verb) int {
		won := winners(calls, verbs...)
		return count(len(won) > 0 && slices.ContainsFunc(calls, func(c *call) bool {
			return slices.Contains(verbs, c.verb) && !c.won && !c.unclear && c.overlaps(won[0])
		}))
	}
	t["races to request"] += contested(request)
	t["races to settle"] += contested(resolve, cancel)
	t["races to consume"] += contested(consume)
	for _, c := range calls {
		t["calls"]++
		t["calls without a clear reply"] += count(c.unclear)
		t["cancels that won"] += count(c.verb == cancel && c.won)
		t["consumes refused after a restart"] += count(c.refusal == epochEnded)
		t["node runs refused"] += count(c.via == viaNode && c.refusal != 0)
		if c.verb != resolve || c.via == telegram || c.via == qq {
			continue
		}
		t["verdicts that won over "+c.via] += count(c.won)
		t["verdicts without a clear reply that won"] += count(c.unclear && c.tag == known.by && c.tag != gatewayClient)
		atDeadline := c.wants == allowed && c.saw != nil && c.began < known.deadline && known.deadline < c.ended
		t["allows under way at the deadline that won"] += count(atDeadline && c.won)
		t["allows under way at the deadline that expired"] += count(atDeadline && c.saw.status == expired)
	}
}

// missing lists what has not happened yet.
func (t tally) missing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return t[name] > 0 })
}

func (t tally) String() string {
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&table, "\n%9d  %s", t[name], name)
	}
	return table.String()
}
