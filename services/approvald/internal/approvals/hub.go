package approvals

import (
	"slices"
	"sync"
	"sync/atomic"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// maxBacklogBytes is how far a subscriber may fall behind, counted in the sizes of the records it has yet to get.
const maxBacklogBytes = 16 << 20

var (
	errFellBehind  = fault.New(fault.Resync, "the subscription fell too far behind", "Subscribe again, and read faster.")
	errViewChanged = fault.New(fault.Resync, "what this caller may review has changed", "Subscribe again.")
)

type subscriber struct {
	caller *access.Caller
	kinds  []pb.Kind
	// session is empty for an inbox.
	session string
	passive bool
	mailbox *mailbox
	// shelves are where the hub files it.
	shelves []string
	// joinedAfter is the serial of the last event that its replay already reflects.
	joinedAfter uint64
}

// The hub files subscribers by what they could see, so that an event costs nothing for those who cannot.
// A shelf is a viewer key, a bare connection's requester key, a session, or this one.
const seesEverything = "everything"

func sessionShelf(key string) string { return "session:" + key }

// shelvesOf holds for as long as the subscription, because a device whose reviewer changes is resynchronized.
func (s *Service) shelvesOf(sub *subscriber) []string {
	switch caller := sub.caller; {
	case sub.session != "":
		return []string{sessionShelf(sub.session)}
	case caller.IsAdmin() || caller.Runtime:
		return []string{seesEverything}
	case caller.DeviceID != "":
		return caller.ViewerKeys(s.Names.ReviewerOf(access.Identity{ID: caller.DeviceID}))
	default:
		return []string{caller.Requester().Key()}
	}
}

// inboxShelves returns the shelves of every inbox that might see a record. No subscriber is on two of them.
func inboxShelves(r *Record) []string {
	shelves := append([]string{seesEverything}, r.Viewers()...)
	if r.Requester.TokenID == "" && r.Requester.DeviceID == "" {
		shelves = append(shelves, r.Requester.Key())
	}
	slices.Sort(shelves)
	return slices.Compact(shelves)
}

// hub takes events from the ledger's writer and hands them to subscribers, so that no number of them slows a commit.
type hub struct {
	events    *mailbox
	published atomic.Uint64
	// observe sees every event, also one that comes after the subscriptions have ended. It must not block.
	observe func(*event)

	mu      sync.RWMutex
	shelves map[string]map[*subscriber]struct{}
	closed  bool
}

func newHub(observe func(*event)) *hub {
	return &hub{observe: observe, events: newMailbox(), shelves: map[string]map[*subscriber]struct{}{}}
}

// publish must follow the change to the pending set, or a subscriber that joins in between learns of it from neither.
func (h *hub) publish(ev *event) {
	ev.serial = h.published.Add(1)
	h.events.put(ev, 0)
	h.observe(ev)
}

func (s *Service) join(sub *subscriber) error {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return fault.ErrShuttingDown
	}
	sub.joinedAfter = h.published.Load()
	// Under the lock, so that a change of reviewer either shows here or finds the subscriber to drop.
	sub.shelves = s.shelvesOf(sub)
	for _, shelf := range sub.shelves {
		if h.shelves[shelf] == nil {
			h.shelves[shelf] = map[*subscriber]struct{}{}
		}
		h.shelves[shelf][sub] = struct{}{}
	}
	return nil
}

// drop ends a subscription, which from then on is no route either.
func (h *hub) drop(sub *subscriber, reason error) {
	sub.mailbox.close(reason)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, shelf := range sub.shelves {
		if delete(h.shelves[shelf], sub); len(h.shelves[shelf]) == 0 {
			delete(h.shelves, shelf)
		}
	}
}

func (h *hub) dropAll(affected func(*access.Caller) bool, reason error) {
	var found []*subscriber
	h.mu.RLock()
	for _, subs := range h.shelves {
		for sub := range subs {
			if affected(sub.caller) {
				found = append(found, sub)
			}
		}
	}
	h.mu.RUnlock()
	for _, sub := range found {
		h.drop(sub, reason)
	}
}

// Resync ends the subscriptions of the affected devices, whose reviewer or routes have changed, so that they replay.
func (s *Service) Resync(affected func(deviceID string) bool) {
	s.hub.dropAll(func(c *access.Caller) bool { return c.DeviceID != "" && !c.IsAdmin() && affected(c.DeviceID) }, errViewChanged)
}

func (s *Service) follows(sub *subscriber, r *Record) bool {
	if len(sub.kinds) > 0 && !slices.Contains(sub.kinds, r.Kind) {
		return false
	}
	if sub.session == "" {
		return s.Admits(sub.caller, r, access.Inbox)
	}
	return slices.Contains(r.Audience, sub.session) && s.Admits(sub.caller, r, access.Read)
}

func (sub *subscriber) asked(r *Record) bool {
	return r.Requester.ConnectionID != "" && r.Requester.ConnectionID == sub.caller.ConnectionID
}

func (s *Service) inboxIsWatching(r *Record) bool {
	s.hub.mu.RLock()
	defer s.hub.mu.RUnlock()
	for _, shelf := range inboxShelves(r) {
		for sub := range s.hub.shelves[shelf] {
			if !sub.passive && !sub.asked(r) && s.follows(sub, r) {
				return true
			}
		}
	}
	return false
}

// Inboxes returns how many subscriptions could count as a route for a request.
func (s *Service) Inboxes() (count int) {
	s.hub.mu.RLock()
	defer s.hub.mu.RUnlock()
	for shelf, subs := range s.hub.shelves {
		for sub := range subs {
			if sub.session == "" && !sub.passive && shelf == sub.shelves[0] {
				count++
			}
		}
	}
	return count
}

// dispatch runs until the service stops.
func (s *Service) dispatch() {
	for range s.hub.events.ready {
		events, end := s.hub.events.take()
		for _, ev := range events {
			s.fanOut(ev)
		}
		if end != nil {
			s.hub.mu.Lock()
			s.hub.closed = true
			s.hub.mu.Unlock()
			s.hub.dropAll(func(*access.Caller) bool { return true }, end)
			return
		}
	}
}

func (s *Service) fanOut(ev *event) {
	if ev.consumed {
		return
	}
	var shelves []string
	if !ev.fleeting {
		shelves = inboxShelves(ev.record)
	}
	for _, session := range ev.record.Audience {
		shelves = append(shelves, sessionShelf(session))
	}
	var slow []*subscriber
	s.hub.mu.RLock()
	for _, shelf := range shelves {
		for sub := range s.hub.shelves[shelf] {
			if ev.serial > sub.joinedAfter && s.follows(sub, ev.record) && !sub.mailbox.put(ev, maxBacklogBytes) {
				slow = append(slow, sub)
			}
		}
	}
	s.hub.mu.RUnlock()
	for _, sub := range slow {
		s.hub.drop(sub, errFellBehind)
	}
}
