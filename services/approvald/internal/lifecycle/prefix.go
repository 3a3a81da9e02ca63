package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	prefixMemoryTime  = 10 * time.Minute
	maxPrefixMemories = 10_000
	// listingLifetime is how long after a request is settled someone may still type its id from a listing.
	listingLifetime = time.Hour
)

var errCouldBeEarlier = fault.New(fault.AmbiguousID, "ambiguous approval id: it is also the start of the id of an earlier request",
	"Check which request you mean and give more of its id. If this is its whole id, end it with "+approval.ExactMark+".")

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
func (s *Service) lookUp(ctx context.Context, caller *access.Caller, text string, source idSource, visible func(*approval.Record) bool) (*approval.Record, error) {
	text, whole := strings.CutSuffix(text, approval.ExactMark)
	record, err := s.current(ctx, text)
	if err != nil {
		return nil, err
	}
	// Clients without a device open a connection for each call, so only the client's id recurs.
	key := typed{cmp.Or(caller.TokenID, caller.DeviceID, caller.ClientID), caller.Sender, strings.ToLower(text)}
	pinned := s.prefixes.get(key)
	if record == nil && !whole {
		id := pinned
		if id == "" {
			id, err = s.complete(ctx, caller, key, visible)
		}
		if err == nil {
			record, err = s.current(ctx, id)
		}
		whole = true
	}
	switch {
	case err != nil:
		return nil, err
	case record == nil || !visible(record):
		return nil, errNotFound
	case whole || source == fromGateway && !approval.StartsRandomID(text):
		return record, nil
	case source == fromPerson && pinned != "" && pinned != record.ID:
		return nil, errCouldBeEarlier
	}
	return record, s.checkEarlier(ctx, caller, text, record, func(r *approval.Record) bool {
		return visible(r) && (source == fromPerson || approval.IsRandomID(r.ID))
	})
}

// complete returns the id of the one pending record that a prefix stands for, or "".
func (s *Service) complete(ctx context.Context, caller *access.Caller, key typed, visible func(*approval.Record) bool) (string, error) {
	now := s.Ledger.Clock()
	matches := slices.DeleteFunc(s.pending.all(), func(r listed) bool {
		return !approval.Abbreviates(key.prefix, r.ID) || r.Overdue(now) || !visible(r.Record)
	})
	if len(matches) == 0 {
		return "", nil
	}
	if len(matches) > 1 {
		return "", fault.New(fault.AmbiguousID, fmt.Sprintf("ambiguous approval id prefix: %d pending approvals begin with it", len(matches)), "Use the full id.")
	}
	if err := s.checkEarlier(ctx, caller, key.prefix, matches[0].Record, visible); err != nil {
		return "", err
	}
	return s.prefixes.pin(key, matches[0].ID, now), nil
}

// checkEarlier refuses text if it may have been typed for another record than found. Settled ones count,
// or a requester could withdraw what was listed and ask for something else under a like id.
func (s *Service) checkEarlier(ctx context.Context, caller *access.Caller, text string, found *approval.Record, visible func(*approval.Record) bool) error {
	typist := approval.ResolverFor(caller, s.Names)
	rival := func(other *approval.Record) bool {
		return other != nil && approval.CouldBeMeant(text, found, other, typist) && visible(other)
	}
	if slices.ContainsFunc(s.pending.all(), func(r listed) bool { return rival(r.Record) }) {
		return errCouldBeEarlier
	}
	reader := s.Ledger.Reader(ctx)
	ids, err := store.ListedIDs(reader, text, s.Ledger.Now().Add(-listingLifetime))
	for _, id := range ids {
		other, err := store.Approval(reader, id)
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
	until timestamp.Due
}

func (m *prefixMemory) get(key typed) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pinned[key].id
}

// pin returns the id that key stood for before, or else remembers id.
func (m *prefixMemory) pin(key typed, id string, now timestamp.Due) string {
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
	m.pinned[key] = pin{id, now.Add(prefixMemoryTime)}
	return id
}

func (m *prefixMemory) forgetOld(now timestamp.Due) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.pinned, func(_ typed, p pin) bool { return now >= p.until })
}
