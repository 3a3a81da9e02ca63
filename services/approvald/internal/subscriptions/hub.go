// Package subscriptions hands committed changes of approvals to the callers who follow them.
package subscriptions

import (
	"slices"
	"sync"
	"sync/atomic"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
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
	notices bool
	updates bool
	mailbox *mailbox
	// topics are what the hub sends it.
	topics []string
	// joinedAfter is the serial of the last event that its replay already reflects.
	joinedAfter uint64
	// offered is the serial of the last event that was tried on it, since several of its groups may be reviewers.
	offered uint64
}

// Subscribers are indexed by topic, so that an event costs nothing for those who cannot see it.
// A topic is a viewer key, the requester key of an agent token or a bare connection, a session, or this one.
const seesEverything = "everything"

func sessionTopic(key string) string { return "session:" + key }

// topicsOf holds for as long as the subscription, because a device whose reviewer changes is resynchronized.
func (h *Hub) topicsOf(sub *subscriber) []string {
	switch caller := sub.caller; {
	case sub.session != "":
		return []string{sessionTopic(sub.session)}
	case caller.IsAdmin() || caller.Runtime:
		return []string{seesEverything}
	case caller.HasInbox():
		return caller.ViewerKeys(h.names)
	default:
		return []string{caller.Requester().Key()}
	}
}

// inboxTopics returns the topics of every inbox that might see a record.
func inboxTopics(r *approval.Record) []string {
	topics := append([]string{seesEverything}, r.Viewers()...)
	if r.Requester.IsConnection() || r.Requester.TokenID != "" {
		topics = append(topics, r.Requester.Key())
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Hub takes events from the ledger's writer and hands them to subscribers, so that no number of them slows a commit.
type Hub struct {
	names      access.Names
	links      approval.Links
	events     *mailbox
	published  atomic.Uint64
	dispatcher sync.WaitGroup

	mu     sync.RWMutex
	topics map[string]map[*subscriber]struct{}
	closed bool
}

// New returns a running hub.
func New(names access.Names, links approval.Links) *Hub {
	h := &Hub{names: names, links: links, events: newMailbox(), topics: map[string]map[*subscriber]struct{}{}}
	h.dispatcher.Go(h.dispatch)
	return h
}

// Close hands out what has been published, and then ends every subscription.
func (h *Hub) Close() {
	h.events.close(fault.ErrShuttingDown)
	h.dispatcher.Wait()
}

// Publish announces a record that is new or has been settled. The list of pending records must already show that,
// or a subscriber that joins in between would learn of it from neither.
func (h *Hub) Publish(r *approval.Record) {
	h.events.put(&event{serial: h.published.Add(1), record: r}, 0)
}

// PublishToSessions announces a new record that is answered at once. Inboxes learn only of its outcome.
func (h *Hub) PublishToSessions(r *approval.Record) {
	h.events.put(&event{serial: h.published.Add(1), record: r, sessionsOnly: true}, 0)
}

func (h *Hub) join(sub *subscriber) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return fault.ErrShuttingDown
	}
	sub.joinedAfter = h.published.Load()
	// Under the lock, so that a change of reviewer either shows here or finds the subscriber to drop.
	sub.topics = h.topicsOf(sub)
	for _, topic := range sub.topics {
		if h.topics[topic] == nil {
			h.topics[topic] = map[*subscriber]struct{}{}
		}
		h.topics[topic][sub] = struct{}{}
	}
	return nil
}

// drop ends a subscription, which from then on is no route either.
func (h *Hub) drop(sub *subscriber, reason error) {
	sub.mailbox.close(reason)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range sub.topics {
		delete(h.topics[topic], sub)
		if len(h.topics[topic]) == 0 {
			delete(h.topics, topic)
		}
	}
}

func (h *Hub) dropAll(affected func(*access.Caller) bool, reason error) {
	var found []*subscriber
	h.mu.RLock()
	for _, subs := range h.topics {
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

// Resync ends the subscriptions of the affected devices and reviewer tokens, whose person, groups or routes have
// changed, so that they replay.
func (h *Hub) Resync(affected func(access.Identity) bool) {
	h.dropAll(func(c *access.Caller) bool { return c.HasInbox() && !c.IsAdmin() && affected(c.Identity()) }, errViewChanged)
}

func (h *Hub) follows(sub *subscriber, r *approval.Record) bool {
	if len(sub.kinds) > 0 && !slices.Contains(sub.kinds, r.Kind) {
		return false
	}
	if sub.session == "" {
		return r.Admits(sub.caller, access.Inbox, h.names) || r.AskedBy(sub.caller)
	}
	return slices.Contains(r.Audience, sub.session) && r.Admits(sub.caller, access.Read, h.names)
}

func (sub *subscriber) asked(r *approval.Record) bool {
	return r.Requester.ConnectionID != "" && r.Requester.ConnectionID == sub.caller.ConnectionID
}

// InboxIsWatching reports whether somebody who may review a record has an inbox open.
func (h *Hub) InboxIsWatching(r *approval.Record) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, topic := range inboxTopics(r) {
		for sub := range h.topics[topic] {
			if !sub.passive && !sub.asked(r) && h.follows(sub, r) {
				return true
			}
		}
	}
	return false
}

// Inboxes returns how many subscriptions could count as a route for a request.
func (h *Hub) Inboxes() (count int) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for topic, subs := range h.topics {
		for sub := range subs {
			if sub.session == "" && !sub.passive && topic == sub.topics[0] {
				count++
			}
		}
	}
	return count
}

// dispatch runs until Close.
func (h *Hub) dispatch() {
	for range h.events.ready {
		events, end := h.events.take()
		for _, ev := range events {
			h.fanOut(ev)
		}
		if end != nil {
			h.mu.Lock()
			h.closed = true
			h.mu.Unlock()
			h.dropAll(func(*access.Caller) bool { return true }, end)
			return
		}
	}
}

func (h *Hub) fanOut(ev *event) {
	var topics []string
	if !ev.sessionsOnly {
		topics = inboxTopics(ev.record)
	}
	for _, session := range ev.record.Audience {
		topics = append(topics, sessionTopic(session))
	}
	var slow []*subscriber
	h.mu.RLock()
	for _, topic := range topics {
		for sub := range h.topics[topic] {
			if sub.offered == ev.serial {
				continue
			}
			sub.offered = ev.serial
			if ev.serial > sub.joinedAfter && h.wants(sub, ev) && !sub.mailbox.put(ev, maxBacklogBytes) {
				slow = append(slow, sub)
			}
		}
	}
	h.mu.RUnlock()
	for _, sub := range slow {
		h.drop(sub, errFellBehind)
	}
}
