package lifecycle

import (
	"container/list"
	"fmt"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

const (
	maxPendingBytes          = 512 << 20
	maxPendingBytesRequester = 128 << 20
	// Further identical requests stay pending, but send no card or push.
	maxAnnouncedRepeats = 3
)

// entry is what memory holds for a pending record.
type entry struct {
	// current is what readers see. latest is ahead of it between a change and its commit, and is for the writer.
	current, latest atomic.Pointer[approval.Record]
	// action is what new rules and routes are applied to. A durable request loses it in a restart.
	action       *pb.Action
	nodeRun      *action.NodeRun
	grantSubject *policy.GrantSubject
	duplicateKey keyring.Digest
	// connectionCredential is set for a requester that is neither a token nor a paired device.
	connectionCredential *access.Credential
	// waiters is set if the request ends when its requester stops waiting.
	waiters *waiters
	// settled is closed once the record is.
	settled chan struct{}

	// These belong to the pendingSet. The sequence is zero until the request has been committed.
	announced bool
	// revised is made for the first who waits for the record's next revision, and closed when that comes.
	revised  chan struct{}
	sequence uint64
	element  *list.Element
}

func (s *Service) newEntry(r *approval.Record, from *action.Request) *entry {
	e := &entry{nodeRun: from.NodeRun, grantSubject: from.GrantSubject, duplicateKey: from.DuplicateKey, settled: make(chan struct{})}
	if from.Call != nil {
		e.action = from.Call.Action
	}
	e.current.Store(r)
	e.latest.Store(r)
	if r.EndsIfAbandoned {
		e.waiters = &waiters{abandon: func() { s.abandon(e) }}
	}
	return e
}

func (e *entry) record() *approval.Record { return e.current.Load() }

// memoryOf returns about how many bytes a pending record takes, and no more than fits a page.
func memoryOf(r *approval.Record, from *action.Request) int {
	const overhead, bytesPerSpan = 512, 64
	shown := r.Presentation.SizeVT() + bytesPerSpan*len(r.Presentation.GetExec().GetSpans())
	if from.Call != nil {
		shown += from.Call.Action.SizeVT()
	}
	return overhead + min(shown, action.MaxPresentationBytes) + r.Source.SizeVT() + sizeOf(from.NodeRun)
}

func sizeOf(run *action.NodeRun) int {
	if run == nil {
		return 0
	}
	return proto.Size(run.Plan)
}

type usage struct{ count, bytes int }

// pendingSet is a cache of the ledger's pending rows, oldest first. A request counts towards the limits
// from before its commit, so that one commit cannot overshoot them, but readers see it only afterwards.
type pendingSet struct {
	mu       sync.RWMutex
	byID     map[string]*entry
	order    list.List
	sequence uint64

	total       usage
	byRequester map[string]usage
	repeats     map[keyring.Digest]int
}

func newPendingSet() *pendingSet {
	return &pendingSet{byID: map[string]*entry{}, byRequester: map[string]usage{}, repeats: map[keyring.Digest]int{}}
}

// reserve makes room for an entry, and decides whether couriers announce it.
func (p *pendingSet) reserve(e *entry, allowed config.Limits, announce bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	const remedy = "Answer or cancel some"
	own, size := p.byRequester[e.record().Requester.Key()], e.record().Size
	switch {
	case own.count >= allowed.PendingPerRequester:
		return limits.Reached("pending_per_requester", fmt.Sprintf("this requester already has %d pending approvals", own.count), remedy)
	case p.total.count >= allowed.Pending:
		return limits.Reached("pending", fmt.Sprintf("%d approvals are already pending", p.total.count), remedy)
	case own.bytes+size > maxPendingBytesRequester || p.total.bytes+size > maxPendingBytes:
		return fault.New(fault.LimitReached, "the pending approvals hold too much text", remedy+".").With("limit", "pending_bytes")
	}
	e.announced = announce && p.repeats[e.duplicateKey] < maxAnnouncedRepeats
	p.add(e)
	return nil
}

func (p *pendingSet) add(e *entry) {
	p.byID[e.record().ID], e.element = e, p.order.PushBack(e)
	p.account(e, 1)
}

func (p *pendingSet) account(e *entry, sign int) {
	requester, size := e.record().Requester.Key(), e.record().Size
	p.total = usage{p.total.count + sign, p.total.bytes + sign*size}
	own := p.byRequester[requester]
	p.byRequester[requester] = usage{own.count + sign, own.bytes + sign*size}
	if own.count+sign == 0 {
		delete(p.byRequester, requester)
	}
	if e.announced {
		p.repeats[e.duplicateKey] += sign
		if p.repeats[e.duplicateKey] == 0 {
			delete(p.repeats, e.duplicateKey)
		}
	}
}

// commit shows a reserved entry to readers.
func (p *pendingSet) commit(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sequence++
	e.sequence = p.sequence
}

// restore adds a request of an earlier run, whatever the limits are now.
func (p *pendingSet) restore(e *entry) {
	p.mu.Lock()
	p.add(e)
	p.mu.Unlock()
	p.commit(e)
}

func (p *pendingSet) remove(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.account(e, -1)
	p.order.Remove(e.element)
	delete(p.byID, e.record().ID)
}

// settle removes an entry, and wakes those who wait for it.
func (p *pendingSet) settle(e *entry, settled *approval.Record) {
	p.remove(e)
	e.current.Store(settled)
	close(e.settled)
}

// replace gives the writer a newer form of an entry's record, and returns the one before.
func (p *pendingSet) replace(r *approval.Record) *approval.Record {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if e := p.byID[r.ID]; e != nil {
		return e.latest.Swap(r)
	}
	return r
}

// nextRevision returns a channel that is closed once a further change to an entry has been committed.
func (p *pendingSet) nextRevision(e *entry) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.revised == nil {
		e.revised = make(chan struct{})
	}
	return e.revised
}

// commitRevision shows readers what replace was given.
func (p *pendingSet) commitRevision(r *approval.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.byID[r.ID]
	if e == nil {
		return
	}
	e.current.Store(r)
	if e.revised != nil {
		close(e.revised)
		e.revised = nil
	}
}

func (p *pendingSet) get(id string) *entry {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if e := p.byID[id]; e != nil && e.sequence > 0 {
		return e
	}
	return nil
}

// has also sees the requests that are not yet committed.
func (p *pendingSet) has(id string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.byID[id] != nil
}

func (p *pendingSet) count() int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.byID)
}

// listed is a pending record and its place in the order.
type listed struct {
	*approval.Record
	sequence uint64
}

// all returns the committed records, oldest first. Callers filter them without the lock, so that a long list never holds up a commit.
func (p *pendingSet) all() []listed {
	p.mu.RLock()
	defer p.mu.RUnlock()
	all := make([]listed, 0, len(p.byID))
	for element := p.order.Front(); element != nil; element = element.Next() {
		if e := element.Value.(*entry); e.sequence > 0 {
			all = append(all, listed{e.record(), e.sequence})
		}
	}
	return all
}

// inWrite returns the records that keep accepts, for a transaction, which also sees the requests that share its commit.
func (p *pendingSet) inWrite(keep func(*entry) bool) (records []*approval.Record) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for element := p.order.Front(); element != nil; element = element.Next() {
		if e := element.Value.(*entry); keep(e) {
			records = append(records, e.latest.Load())
		}
	}
	return records
}
