package crash_test

import (
	"fmt"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// promises holds a checker for each promise. A checker describes every breach that it finds.
var promises = map[string]func(*history) []string{
	"linearizable":       linearizable,
	"nothing lost":       nothingLost,
	"one winner":         oneWinner,
	"one consume":        oneConsume,
	"no late allow":      noLateAllow,
	"no gap":             noGap,
	"cards finished":     cardsFinished,
	"one dispatch":       oneDispatch,
	"only approved runs": onlyApprovedRuns,
	"expected errors":    expectedErrors,
	"durable kept":       durableKept,
	"enough people":      enoughPeople,
	"votes kept":         votesKept,
	"one writer":         oneWriter,
	"one entry":          oneEntry,
	"journal verifies":   journalVerifies,
}

// breaches returns what the checkers find, by promise.
func breaches(h *history) map[string][]string {
	found := map[string][]string{}
	for name, check := range promises {
		if broken := check(h); len(broken) > 0 {
			found[name] = broken
		}
	}
	return found
}

// nothingLost holds the ledger to every record, outcome and use that anybody was told of.
func nothingLost(h *history) (broken []string) {
	for id, views := range h.views() {
		final := h.final[id]
		if lost := slices.IndexFunc(views, func(v *view) bool {
			return final == nil || v.consumed && !final.consumed ||
				v.status != pending && (v.status != final.status || v.settled != final.settled || !v.brief && v.by != final.by)
		}); lost >= 0 {
			broken = append(broken, fmt.Sprintf("%+v was shown, but the ledger has %+v", views[lost], final))
		}
	}
	for id, calls := range h.calls {
		for _, c := range winners(calls, resolve, consume) {
			if final := h.final[id]; final == nil || c.verb == consume && !final.consumed || c.verb == resolve && (final.status != c.wants || final.by != c.tag) {
				broken = append(broken, fmt.Sprintf("%s was acknowledged, but the ledger has %+v", c, final))
			}
		}
	}
	return broken
}

func oneWinner(h *history) []string { return wonTwice(h, resolve, cancel) }

func oneConsume(h *history) []string { return wonTwice(h, consume) }

func wonTwice(h *history, verbs ...verb) (broken []string) {
	for id, calls := range h.calls {
		if won := winners(calls, verbs...); len(won) > 1 {
			broken = append(broken, fmt.Sprintf("%s was won %d times: %s", id, len(won), won))
		}
	}
	return broken
}

// durableKept wants no restart to end a durable request or its allow, or to move its deadline.
func durableKept(h *history) (broken []string) {
	for id, calls := range h.calls {
		final := h.final[id]
		if final == nil || !isDurable(calls) {
			continue
		}
		if final.by == "gateway-restart" || slices.ContainsFunc(calls, func(c *call) bool {
			return c.refusal == epochEnded || c.saw != nil && !c.saw.brief && c.saw.deadline != final.deadline
		}) {
			broken = append(broken, fmt.Sprintf("the durable %+v did not outlast a restart: %s", final, calls))
		}
	}
	return broken
}

// noLateAllow goes by the ledger's own time and, so as not to rest on that alone, by when the winning verdict was sent.
func noLateAllow(h *history) (broken []string) {
	for id, final := range h.final {
		if final.status != allowed {
			continue
		}
		inTime := slices.ContainsFunc(h.calls[id], func(c *call) bool { return c.wants == allowed && c.tag == final.by && c.began < final.deadline })
		if !inTime || final.settled >= final.deadline {
			broken = append(broken, fmt.Sprintf("no allow came before the deadline of %+v", final))
		}
	}
	return broken
}

// noGap compares each stream with the ledger. A kill may cut a stream short, but events come in the order
// of their commits, so all that happened between the replay and the last event must be there.
func noGap(h *history) (broken []string) {
	for _, s := range h.subscriptions {
		opened, closed, horizon := map[string]bool{}, map[string]bool{}, moment(0)
		for _, v := range s.replay {
			opened[v.id] = true
		}
		for _, v := range s.events {
			if v.status == pending {
				opened[v.id] = true
			} else {
				closed[v.id] = true
			}
			horizon = max(horizon, v.created, v.settled)
		}
		for id, final := range h.final {
			switch owed := final.settled > s.live; {
			case owed && final.created < horizon && !opened[id]:
				broken = append(broken, fmt.Sprintf("the %s stream of %s never showed %+v as pending", s.via, s.live, final))
			case final.settled < horizon && (owed || opened[id]) && !closed[id]:
				broken = append(broken, fmt.Sprintf("the %s stream of %s missed the outcome %+v", s.via, s.live, final))
			}
		}
	}
	return broken
}

// cardsFinished wants the true outcome in every chat that got a card, and no buttons left on a recorded Telegram card.
// QQ cannot edit, so there each recorded card needs a follow-up.
func cardsFinished(h *history) (broken []string) {
	type place struct{ channel, id string }
	owed, told := map[place]int{}, map[place]int{}
	for _, m := range h.messages {
		at := place{m.channel, m.id}
		if m.outcome != 0 {
			told[at]++
			if final := h.final[m.id]; final == nil || final.status != m.outcome {
				broken = append(broken, fmt.Sprintf("%+v is untrue: the ledger has %+v", m, final))
			}
		}
		if m.live && m.recorded && m.channel == telegram {
			broken = append(broken, fmt.Sprintf("%+v still has its buttons", m))
		} else if m.live {
			owed[at] += count(m.recorded)
		}
	}
	for at, cards := range owed {
		if told[at] < max(cards, 1) {
			broken = append(broken, fmt.Sprintf("%+v has %d recorded cards with buttons, and %d outcomes", at, cards, told[at]))
		}
	}
	return broken
}

func oneDispatch(h *history) (broken []string) {
	sent := map[string]bool{}
	for _, d := range h.dispatches {
		if sent[d.id] {
			broken = append(broken, d.id+" was dispatched again")
		}
		sent[d.id] = true
	}
	return broken
}

func onlyApprovedRuns(h *history) (broken []string) {
	for _, d := range h.dispatches {
		if final := h.final[d.id]; final == nil || final.status != allowed || !final.consumed || !slices.Equal(d.argv, argvOf(d.id)) {
			broken = append(broken, fmt.Sprintf("%q reached a node as approved, but the ledger has %+v", d.argv, final))
		}
	}
	return broken
}

// expectedErrors keeps a crash from showing as an internal error, a damaged ledger or a refused credential.
func expectedErrors(h *history) (broken []string) {
	for _, calls := range h.calls {
		for _, c := range calls {
			if !slices.Contains([]pb.ErrorReason{0, notFound, notAllowed, alreadyConsumed, allowLapsed, epochEnded, cannotAllow}, c.refusal) {
				broken = append(broken, c.String())
			}
		}
	}
	return append(broken, h.exits...)
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}
