package crash_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// state is one approval in a service that does one thing at a time and never forgets. The zero value does not exist yet.
type state struct {
	status   pb.Status
	by       string
	consumed bool
	// An unused allow is withdrawn by a cancel, and stale after a restart.
	withdrawn, stale bool
	// A restart does nothing to a durable approval.
	durable bool
	// votes is as in view.
	takesVotes bool
	votes      string
}

// apply returns what a call makes of the state, and its reply.
func (s state) apply(c *call) (next state, won bool, refusal pb.ErrorReason) {
	if s.status == 0 {
		if c.verb == request {
			return state{status: pending, durable: c.durable, takesVotes: c.takesVotes}, true, 0
		}
		return s, false, notFound
	}
	if c.verb == restart && s.durable {
		return s, false, 0
	}
	if c.verb == consume {
		switch {
		case s.status != allowed:
			return s, false, notAllowed
		case s.consumed:
			return s, false, alreadyConsumed
		case s.withdrawn:
			return s, false, allowLapsed
		case s.stale:
			return s, false, epochEnded
		}
		s.consumed = true
		return s, true, 0
	}
	if s.status != pending {
		s.withdrawn, s.stale = s.withdrawn || c.verb == cancel, s.stale || c.verb == restart
		return s, false, 0
	}
	if s.takesVotes && c.wants == allowed {
		return s.vote(c)
	}
	switch c.verb {
	case resolve:
		s.status, s.by = c.wants, c.tag
	case cancel:
		s.status, s.by = cancelled, "run-aborted"
	case expire:
		s.status, s.by = expired, "timeout"
	case restart:
		s.status, s.by = cancelled, "gateway-restart"
	}
	return s, s.status != pending, 0
}

func (s state) looksLike(v *view) bool {
	return v == nil || v.status == s.status && (v.brief || v.by == s.by && v.votes == s.votes && v.consumed == s.consumed)
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, _ any) (bool, any) {
		c := input.(*call)
		next, won, refusal := before.(state).apply(c)
		return c.unclear || won == c.won && refusal == c.refusal && next.looksLike(c.saw), next
	},
}

// operations returns one approval's part of the history.
func (h *history) operations(id string) (operations []porcupine.Operation) {
	add := func(c *call, began, ended moment) {
		operations = append(operations, porcupine.Operation{Input: c, Call: int64(began), Return: int64(ended)})
	}
	first, last := forever, moment(0)
	for _, c := range h.calls[id] {
		first, last = min(first, c.began), max(last, c.ended)
		if !c.unclear {
			add(c, c.began, c.ended)
		} else if c.verb != read {
			// With no end, it can also be put after the last look, which is the same as never.
			add(c, c.began, forever)
		}
	}
	// Once the calls are over, a second restart changes nothing that the last one would not.
	for i, o := range h.outages {
		if o.ended >= first && (i == 0 || h.outages[i-1].began <= last || i == len(h.outages)-1) {
			add(&call{verb: restart, unclear: true}, o.began, o.ended)
		}
	}
	look := &call{verb: read, saw: h.final[id]}
	if look.saw == nil {
		look.refusal = notFound
	} else {
		add(&call{verb: expire, unclear: true}, look.saw.deadline, forever)
	}
	add(look, forever-2, forever-1)
	return operations
}

// linearizable finds the approvals for which no order of the calls explains every reply.
func linearizable(h *history) (broken []string) {
	for id, calls := range h.calls {
		if porcupine.CheckOperations(model, h.operations(id)) {
			continue
		}
		var story strings.Builder
		for _, c := range slices.SortedFunc(slices.Values(calls), func(a, b *call) int { return cmp.Compare(a.began, b.began) }) {
			fmt.Fprintf(&story, "\n\t%s", c)
		}
		broken = append(broken, fmt.Sprintf("no order explains %s, which ended as %+v:%s", id, h.final[id], &story))
	}
	return broken
}
