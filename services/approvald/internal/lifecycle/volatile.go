package lifecycle

import (
	"container/list"
	"sync"

	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	// Past this the oldest are forgotten, and the allows that need them lapse.
	maxVolatileBytes = 64 << 20
	volatileOverhead = 320
)

// volatile is what a settled record still needs but the ledger must not hold: the raw plan of a run on a node,
// and the connection of a requester that is known by nothing else. Neither outlasts a restart.
type volatile struct {
	id           string
	connectionID string
	nodeRun      *action.NodeRun
	until        timestamp.Due
}

func (v volatile) size() int { return volatileOverhead + sizeOf(v.nodeRun) }

type volatileSet struct {
	mu    sync.RWMutex
	byID  map[string]*list.Element
	order list.List
	bytes int
}

func newVolatileSet() *volatileSet { return &volatileSet{byID: map[string]*list.Element{}} }

// keep stores what a record that has just been settled needs, if anything.
func (m *volatileSet) keep(settled *approval.Record, run *action.NodeRun, now timestamp.Due) {
	kept := volatile{id: settled.ID, until: max(settled.UsableUntil, now.Add(approval.UseWindow))}
	if settled.Requester.IsConnection() {
		kept.connectionID = settled.Requester.ConnectionID
	}
	if settled.Status == approval.Allowed {
		kept.nodeRun = run
	}
	if kept.connectionID == "" && kept.nodeRun == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.byID[kept.id] = m.order.PushBack(kept)
	m.bytes += kept.size()
	for m.bytes > maxVolatileBytes {
		m.remove(m.order.Front())
	}
}

func (m *volatileSet) remove(element *list.Element) {
	kept := m.order.Remove(element).(volatile)
	m.bytes -= kept.size()
	delete(m.byID, kept.id)
}

// get returns the zero value if nothing is kept for an id.
func (m *volatileSet) get(id string) volatile {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if element := m.byID[id]; element != nil {
		return element.Value.(volatile)
	}
	return volatile{}
}

// dropNodeRun forgets the plan of an allow that can no longer be used.
func (m *volatileSet) dropNodeRun(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	element := m.byID[id]
	if element == nil {
		return
	}
	kept := element.Value.(volatile)
	if kept.connectionID == "" {
		m.remove(element)
		return
	}
	m.bytes -= sizeOf(kept.nodeRun)
	kept.nodeRun = nil
	element.Value = kept
}

func (m *volatileSet) forgetOld(now timestamp.Due) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, element := range m.byID {
		if now >= element.Value.(volatile).until {
			m.remove(element)
		}
	}
}
