package crash_test

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// moment is the time since the test began. approvald's timestamps are comparable, since it runs on the same machine.
type moment = time.Duration

const forever moment = math.MaxInt64

var origin = time.Now()

func now() moment { return time.Since(origin) }

type verb string

const (
	request verb = "request"
	resolve verb = "resolve"
	cancel  verb = "cancel"
	consume verb = "consume"
	read    verb = "read"
	// These two befall an approval without a call.
	expire  verb = "expire"
	restart verb = "restart"
)

const (
	pending   = pb.Status_STATUS_PENDING
	allowed   = pb.Status_STATUS_ALLOWED
	denied    = pb.Status_STATUS_DENIED
	expired   = pb.Status_STATUS_EXPIRED
	cancelled = pb.Status_STATUS_CANCELLED

	notFound        = pb.ErrorReason_ERROR_REASON_NOT_FOUND
	notAllowed      = pb.ErrorReason_ERROR_REASON_NOT_ALLOWED
	alreadyConsumed = pb.ErrorReason_ERROR_REASON_ALREADY_CONSUMED
	allowLapsed     = pb.ErrorReason_ERROR_REASON_ALLOW_LAPSED
	epochEnded      = pb.ErrorReason_ERROR_REASON_EPOCH_ENDED
)

// view is an approval as somebody was shown it.
type view struct {
	id     string
	status pb.Status
	// by is the winning verdict's tag, or the reason if no reviewer settled it.
	by       string
	consumed bool
	// votes names the voters in order, between spaces.
	votes string
	// brief marks the gateway protocol's own snapshot, which has neither by nor consumed.
	brief                      bool
	created, deadline, settled moment
}

func viewOf(approval *pb.Approval) *view {
	if approval == nil {
		return nil
	}
	v := &view{
		id: approval.GetId(), status: approval.GetStatus(),
		created: approval.GetCreateTime().AsTime().Sub(origin), deadline: approval.GetExpireTime().AsTime().Sub(origin),
	}
	if outcome := approval.GetOutcome(); outcome != nil {
		v.by, v.consumed, v.settled = words.Of(outcome.GetReason()), outcome.GetConsumeTime() != nil, outcome.GetResolveTime().AsTime().Sub(origin)
		if outcome.GetReason() == pb.Reason_REASON_USER {
			v.by = cmp.Or(outcome.GetNote(), outcome.GetResolver().GetSurface())
		}
	}
	for _, vote := range approval.GetQuorum().GetVotes() {
		v.votes = strings.TrimSpace(v.votes + " " + vote.GetPerson())
		if v.status == allowed {
			v.by = vote.GetPerson()
		}
	}
	return v
}

// call is one attempt on one approval, and what came of it.
type call struct {
	verb    verb
	id, via string
	// wants and tag are a verdict's. The tag is its note or, where notes cannot be sent, its surface. A vote's is its voter.
	wants pb.Status
	tag   string
	// durable and takesVotes are a request's.
	durable, takesVotes bool

	began, ended moment
	// unclear means that there was no clear reply, so it may have happened, may happen later, or may never.
	unclear bool
	refusal pb.ErrorReason
	problem string
	// won means that this call created, settled or spent the approval.
	won bool
	saw *view
}

func (c *call) String() string {
	result := fmt.Sprintf("won=%t %+v", c.won, c.saw)
	if c.unclear || c.refusal != 0 {
		result = fmt.Sprintf("unclear=%t %s %s", c.unclear, words.Of(c.refusal), c.problem)
	}
	return fmt.Sprintf("%s..%s %s via %s %s %s: %s", c.began, c.ended, c.verb, c.via, words.Of(c.wants), c.tag, result)
}

func (c *call) overlaps(other *call) bool { return c.began < other.ended && other.began < c.ended }

// outage lasts from just before approvald is killed until the next one serves.
type outage struct{ began, ended moment }

// subscription is what one stream delivered.
type subscription struct {
	via string
	// live is when the replay arrived.
	live           moment
	replay, events []*view
}

// dispatch is a system.run that reached a node as approved.
type dispatch struct {
	id   string
	argv []string
}

// message is what a chat shows at the end.
type message struct {
	channel, id string
	// live means that it has buttons, and recorded that the ledger has its receipt.
	live, recorded bool
	// outcome is the status that it tells, if any.
	outcome pb.Status
}

// history is all that the clients saw. The checkers take nothing else.
type history struct {
	mu            sync.Mutex
	calls         map[string][]*call
	outages       []outage
	subscriptions []*subscription
	dispatches    []dispatch
	messages      []message
	kills         map[string]int
	// final is the ledger after the last crash.
	final map[string]*view
	// journal is the export of that ledger.
	journal    string
	journalKey ed25519.PublicKey
	// On PostgreSQL, writers are the sessions that committed in each epoch, and exits the last words of approvalds that gave up.
	writers map[int64][]string
	exits   []string
}

func newHistory() *history {
	return &history{calls: map[string][]*call{}, kills: map[string]int{}, final: map[string]*view{}}
}

func (h *history) note(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *history) add(c *call) { h.note(func() { h.calls[c.id] = append(h.calls[c.id], c) }) }

// views returns every sight of an approval, by its id.
func (h *history) views() map[string][]*view {
	all := map[string][]*view{}
	for id, calls := range h.calls {
		for _, c := range calls {
			if c.saw != nil {
				all[id] = append(all[id], c.saw)
			}
		}
	}
	for _, s := range h.subscriptions {
		for _, v := range slices.Concat(s.replay, s.events) {
			all[v.id] = append(all[v.id], v)
		}
	}
	return all
}

func isDurable(calls []*call) bool {
	return slices.ContainsFunc(calls, func(c *call) bool { return c.durable })
}

// restartedBetween reports whether approvald was surely killed after one moment and before another.
func (h *history) restartedBetween(from, to moment) bool {
	return slices.ContainsFunc(h.outages, func(o outage) bool { return from < o.began && o.ended < to })
}

func winners(calls []*call, verbs ...verb) (won []*call) {
	for _, c := range calls {
		if c.won && slices.Contains(verbs, c.verb) {
			won = append(won, c)
		}
	}
	return won
}
