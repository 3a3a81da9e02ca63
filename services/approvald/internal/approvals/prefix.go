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
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	prefixMemoryTime  = 10 * time.Minute
	maxPrefixMemories = 10_000
	// listingLifetime is how long after a request is settled someone may still type its id from a listing.
	listingLifetime = time.Hour

	// A request that was settled at once was never listed.
	recentWithPrefix = `SELECT approval_id FROM operator_approvals WHERE resolved_at_ms > 0 AND resolved_at_ms >= ?1
		AND substr(approval_id, 1, length(?2)) = ?2 COLLATE NOCASE AND terminal_reason <> 'grant' AND terminal_reason <> 'no-route'`
)

var errCouldBeEarlier = fault.New(fault.AmbiguousID, "ambiguous approval id: it is also the start of the id of an earlier request",
	"Check which request you mean and give more of its id. If this is its whole id, end it with "+exactMark+".")

// idSource says how far to trust that an id which matches exactly was meant as a whole one.
type idSource int

const (
	// fromPerson may be the start of any id that they have seen.
	fromPerson idSource = iota
	// fromGateway is exact by that protocol, whose chat commands shorten only random ids.
	fromGateway
)

// lookUp returns the record with exactly this id or, only if there is none at all, the one pending record whose id
// begins with it. Either way visible must accept it, and the text must not stand for an earlier record as well.
func (s *Service) lookUp(ctx context.Context, caller *access.Caller, text string, source idSource, visible func(*Record) bool) (*Record, error) {
	text, whole := strings.CutSuffix(text, exactMark)
	record, _, err := s.current(ctx, text)
	if err != nil {
		return nil, err
	}
	// Clients without a device open a connection for each call, so only the client's id recurs.
	key := typed{cmp.Or(caller.TokenID, caller.DeviceID, caller.ClientID), caller.Sender, strings.ToLower(text)}
	pinned := s.prefixes.get(key)
	if record == nil && !whole {
		id := pinned
		if id == "" {
			id, err = s.complete(ctx, key, visible)
		}
		if err == nil {
			record, _, err = s.current(ctx, id)
		}
		whole = true
	}
	switch {
	case err != nil:
		return nil, err
	case record == nil || !visible(record):
		return nil, errNotFound
	case whole || source == fromGateway && !startOfRandomID.MatchString(text):
		return record, nil
	case source == fromPerson && pinned != "" && pinned != record.ID:
		return nil, errCouldBeEarlier
	}
	return record, s.checkEarlier(ctx, text, record, func(r *Record) bool {
		return visible(r) && (source == fromPerson || randomID.MatchString(r.ID))
	})
}

// complete returns the id of the one pending record that a prefix stands for, or "".
func (s *Service) complete(ctx context.Context, key typed, visible func(*Record) bool) (string, error) {
	now := s.now()
	matches := s.pending.matching(func(e *entry) bool {
		return abbreviates(key.prefix, e.record.ID) && !e.deadline.passed(now) && visible(e.record)
	})
	if len(matches) == 0 {
		return "", nil
	}
	if len(matches) > 1 {
		return "", fault.New(fault.AmbiguousID, fmt.Sprintf("ambiguous approval id prefix: %d pending approvals begin with it", len(matches)), "Use the full id.")
	}
	if err := s.checkEarlier(ctx, key.prefix, matches[0].record, visible); err != nil {
		return "", err
	}
	return s.prefixes.pin(key, matches[0].record.ID, now), nil
}

// checkEarlier refuses text if it may have been typed for another record than found. Settled ones count,
// or a requester could withdraw what was listed and ask for something else under a like id.
func (s *Service) checkEarlier(ctx context.Context, text string, found *Record, visible func(*Record) bool) error {
	rival := func(other *Record) bool { return other != nil && couldBeMeant(text, found, other) && visible(other) }
	if len(s.pending.matching(func(e *entry) bool { return rival(e.record) })) > 0 {
		return errCouldBeEarlier
	}
	reader := s.Ledger.Reader(ctx)
	ids, err := ledger.All(reader, ledger.Column[string], recentWithPrefix, s.now().wall.Add(-listingLifetime), text)
	for _, id := range ids {
		other, err := Load(reader, id)
		if err != nil {
			return err
		}
		if rival(other) {
			return errCouldBeEarlier
		}
	}
	return err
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

func (m *prefixMemory) get(key typed) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pinned[key].id
}

// pin returns the id that key stood for before, or else remembers id.
func (m *prefixMemory) pin(key typed, id string, now deadline) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if earlier, known := m.pinned[key]; known {
		return earlier.id
	}
	if len(m.pinned) >= maxPrefixMemories {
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
