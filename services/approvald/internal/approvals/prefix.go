package approvals

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	prefixMemoryTime  = 10 * time.Minute
	maxPrefixMemories = 10_000
)

// lookUp returns the record with exactly this id or, only if there is none at all, the one pending record whose id
// begins with it. Either way visible must accept it.
func (s *Service) lookUp(ctx context.Context, caller *access.Caller, text string, visible func(*Record) bool) (*Record, error) {
	record, _, err := s.current(ctx, text)
	if err == nil && record == nil && text != "" {
		var id string
		if id, err = s.complete(caller, text, visible); err == nil {
			record, _, err = s.current(ctx, id)
		}
	}
	if err == nil && (record == nil || !visible(record)) {
		return nil, errNotFound
	}
	return record, err
}

func (s *Service) complete(caller *access.Caller, prefix string, visible func(*Record) bool) (string, error) {
	now := s.now()
	matches := s.pending.matching(func(e *entry) bool {
		id := e.record.ID
		return len(id) >= len(prefix) && strings.EqualFold(id[:len(prefix)], prefix) && !e.deadline.passed(now) && visible(e.record)
	})
	if len(matches) > 1 {
		return "", fault.New(fault.AmbiguousID, fmt.Sprintf("ambiguous approval id prefix: %d pending approvals begin with it", len(matches)), "Use the full id.")
	}
	var id string
	if len(matches) == 1 {
		id = matches[0].record.ID
	}
	// Clients without a device open a connection for each call, so only the client's id recurs.
	who := cmp.Or(caller.TokenID, caller.DeviceID, caller.ClientID)
	return s.prefixes.pin(typed{who, caller.Sender, strings.ToLower(prefix)}, id, now), nil
}

// prefixMemory keeps a prefix meaning the same approval for a while. Otherwise a repeated verdict
// would move on to whichever request matched the prefix next.
type prefixMemory struct {
	mu     sync.Mutex
	pinned map[typed]pin
}

// typed is a prefix, and who used it.
type typed struct {
	caller string
	sender access.Identity
	prefix string
}

type pin struct {
	id    string
	until deadline
}

// pin returns the id that key stood for before, or else remembers id.
func (m *prefixMemory) pin(key typed, id string, now deadline) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if earlier, known := m.pinned[key]; known {
		return earlier.id
	}
	if id == "" || len(m.pinned) >= maxPrefixMemories {
		return ""
	}
	if m.pinned == nil {
		m.pinned = map[typed]pin{}
	}
	m.pinned[key] = pin{id, newDeadline(now.wall.Add(prefixMemoryTime), now.wall)}
	return id
}

func (m *prefixMemory) forgetOld(now deadline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.pinned, func(_ typed, p pin) bool { return p.until.passed(now) })
}
