package approvals

import (
	"container/list"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	// An allow can be used until the later of its deadline and this long after the decision.
	useWindow = 5 * time.Minute
	// Past this the oldest remnants go, and their allows lapse.
	maxRemnantBytes = 64 << 20
	remnantOverhead = 320
)

// bound is what ties an allow to its request. It never reaches the ledger.
type bound struct {
	binding   keyring.Digest
	requester string
	runID     string
	node      *nodeRun
}

// nodeRun is what a node's system.run is checked against, and then given.
type nodeRun struct {
	id   string
	plan *structpb.Struct
	env  keyring.Digest
}

func (a *action) nodeRun(key *keyring.Key) *nodeRun {
	if a.exec.GetHost() != hostNode {
		return nil
	}
	return &nodeRun{id: a.exec.NodeId, plan: a.exec.SystemRunPlan, env: key.Digest("env", envParts(a.exec.Env)...)}
}

func (b *bound) size() int {
	size := remnantOverhead + len(b.runID)
	if b.node != nil {
		size += proto.Size(b.node.plan)
	}
	return size
}

// remnant is what memory holds for a settled record: while its allow can be used,
// and for a short time if only a connection id says who asked.
type remnant struct {
	bound
	id           string
	connectionID string
	until        deadline
	// withdrawn belongs to the ledger's writer.
	withdrawn bool
}

type remnantSet struct {
	mu    sync.RWMutex
	byID  map[string]*list.Element
	order list.List
	bytes int
}

func newRemnantSet() *remnantSet { return &remnantSet{byID: map[string]*list.Element{}} }

// keep stores the remnant of an entry that has just been settled, if it needs one.
func (m *remnantSet) keep(e *entry, settled *Record, now ledger.Millis) {
	left := &remnant{id: settled.ID, until: newDeadline(now.Add(useWindow), now)}
	if requester := settled.Requester; requester.TokenID == "" && requester.DeviceID == "" {
		left.connectionID = requester.ConnectionID
	}
	if settled.Status == statusAllowed {
		left.bound, left.until = e.bound, newDeadline(max(settled.Expires, now.Add(useWindow)), now)
	} else if left.connectionID == "" {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.byID[left.id] = m.order.PushBack(left)
	for m.bytes += left.size(); m.bytes > maxRemnantBytes; {
		m.unlink(m.order.Front())
	}
}

func (m *remnantSet) unlink(element *list.Element) {
	left := m.order.Remove(element).(*remnant)
	m.bytes -= left.size()
	delete(m.byID, left.id)
}

func (m *remnantSet) get(id string) *remnant {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if element := m.byID[id]; element != nil {
		return element.Value.(*remnant)
	}
	return nil
}

// spent drops the remnant of a used allow-once, unless it is all that says who asked.
func (m *remnantSet) spent(left *remnant) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if element := m.byID[left.id]; element != nil && left.connectionID == "" {
		m.unlink(element)
	}
}

// sweep calls visit with every remnant, and drops those for which it returns true.
func (m *remnantSet) sweep(visit func(*remnant) (drop bool)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for element := m.order.Front(); element != nil; {
		next := element.Next()
		if visit(element.Value.(*remnant)) {
			m.unlink(element)
		}
		element = next
	}
}
