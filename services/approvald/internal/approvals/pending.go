package approvals

import (
	"container/list"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

const (
	maxPendingBytes          = 512 << 20
	maxPendingBytesRequester = 128 << 20
	// Further identical requests stay pending, but send no card or push.
	maxAnnouncedRepeats = 3
)

// entry is what memory holds for a pending record.
type entry struct {
	record *Record
	bound
	deadline deadline
	// subject is set if allow-always stores a grant.
	subject *grants.Subject
	// socketCredential is set for a requester that is neither a token nor a paired device.
	socketCredential *access.Credential
	// likeness is equal for identical requests of one requester.
	likeness   keyring.Digest
	size       int
	suppressed bool
	// waiters is set if the request ends when its requester stops waiting.
	waiters *waiters

	// settled is closed once result is set.
	settled chan struct{}
	result  *Record

	// These belong to the pendingSet.
	reserved  bool
	announced bool
	sequence  uint64
	element   *list.Element
}

type usage struct{ count, bytes int }

// pendingSet mirrors the ledger's pending rows, oldest first.
type pendingSet struct {
	mu       sync.RWMutex
	byID     map[string]*entry
	order    list.List
	sequence uint64
	// opening holds the entries that are reserved, but not yet committed.
	opening map[*entry]bool
	// earliest is no later than any entry's deadline, on either clock.
	earliest deadline
	sooner   chan struct{}

	// Reservations count from before the commit, so that one batch cannot overshoot a limit.
	total       usage
	byRequester map[string]usage
	repeats     map[keyring.Digest]int
}

func newPendingSet() *pendingSet {
	return &pendingSet{
		byID: map[string]*entry{}, opening: map[*entry]bool{}, earliest: never, sooner: make(chan struct{}, 1),
		byRequester: map[string]usage{}, repeats: map[keyring.Digest]int{},
	}
}

// reserve makes room for an entry, and decides whether couriers announce it.
func (p *pendingSet) reserve(e *entry, allowed config.Limits, announce bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	const remedy = "Answer or cancel some"
	own := p.byRequester[e.requester]
	switch {
	case own.count >= allowed.PendingPerRequester:
		return limitReached("pending_per_requester", fmt.Sprintf("this requester already has %d pending approvals", own.count), remedy)
	case p.total.count >= allowed.Pending:
		return limitReached("pending", fmt.Sprintf("%d approvals are already pending", p.total.count), remedy)
	case own.bytes+e.size > maxPendingBytesRequester || p.total.bytes+e.size > maxPendingBytes:
		return fault.New(fault.LimitReached, "the pending approvals hold too much text", remedy+".").With("limit", "pending_bytes")
	}
	e.reserved, e.announced = true, announce && p.repeats[e.likeness] < maxAnnouncedRepeats
	p.opening[e] = true
	p.account(e, 1)
	return nil
}

func (p *pendingSet) account(e *entry, sign int) {
	p.total = usage{p.total.count + sign, p.total.bytes + sign*e.size}
	own := p.byRequester[e.requester]
	if p.byRequester[e.requester] = (usage{own.count + sign, own.bytes + sign*e.size}); own.count+sign == 0 {
		delete(p.byRequester, e.requester)
	}
	if e.announced {
		if p.repeats[e.likeness] += sign; p.repeats[e.likeness] == 0 {
			delete(p.repeats, e.likeness)
		}
	}
}

// add makes a reserved entry visible.
func (p *pendingSet) add(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.opening, e)
	p.sequence++
	e.sequence, e.element, p.byID[e.record.ID] = p.sequence, p.order.PushBack(e), e
	if earliest := p.earliest.min(e.deadline); earliest != p.earliest {
		p.earliest = earliest
		select {
		case p.sooner <- struct{}{}:
		default:
		}
	}
}

// remove undoes reserve and add, as far as they happened.
func (p *pendingSet) remove(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.reserved {
		p.account(e, -1)
	}
	if e.element != nil {
		p.order.Remove(e.element)
		delete(p.byID, e.record.ID)
	}
	delete(p.opening, e)
	e.reserved, e.element = false, nil
}

func (p *pendingSet) get(id string) *entry {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.byID[id]
}

func (p *pendingSet) count() int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.byID)
}

// matching returns the entries that keep accepts, oldest first. keep runs without the lock,
// so that a long list never holds up a commit.
func (p *pendingSet) matching(keep func(*entry) bool) []*entry {
	p.mu.RLock()
	all := make([]*entry, 0, len(p.byID))
	for element := p.order.Front(); element != nil; element = element.Next() {
		all = append(all, element.Value.(*entry))
	}
	p.mu.RUnlock()
	return slices.DeleteFunc(all, func(e *entry) bool { return !keep(e) })
}

// matchingInWrite is matching for a transaction, which also sees the requests that share its commit.
func (p *pendingSet) matchingInWrite(keep func(*entry) bool) []*entry {
	p.mu.RLock()
	opening := slices.Collect(maps.Keys(p.opening))
	p.mu.RUnlock()
	return append(p.matching(keep), slices.DeleteFunc(opening, func(e *entry) bool { return !keep(e) })...)
}

// overdue returns the entries whose deadline has passed, and a time before which no other will.
func (p *pendingSet) overdue(now deadline) (due []*entry, next deadline) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.earliest.passed(now) {
		return nil, p.earliest
	}
	p.earliest, next = never, never
	for element := p.order.Front(); element != nil; element = element.Next() {
		e := element.Value.(*entry)
		// The due ones still count, in case their expiry cannot be stored.
		if p.earliest = p.earliest.min(e.deadline); e.deadline.passed(now) {
			due = append(due, e)
		} else {
			next = next.min(e.deadline)
		}
	}
	return due, next
}
