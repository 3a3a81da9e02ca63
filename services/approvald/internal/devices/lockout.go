package devices

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	maxFailures   = 10
	failureWindow = time.Minute
	lockoutTime   = 5 * time.Minute
	// maxCounters bounds memory. An attacker with more addresses than this is beyond any limit by address.
	maxCounters = 20_000
)

// failureKind is what a source can be locked out of. Each is counted by itself.
type failureKind int

const (
	wrongSharedToken failureKind = iota
	wrongDeviceToken
	wrongSetupCode
	anonymousRequest
)

// sourceOf names who is counted: an address, or on loopback an origin. It is empty for a local program,
// which could otherwise lock out every other.
func sourceOf(handshake *pb.Handshake) string {
	if handshake.GetLocal() {
		return shown(handshake.GetOrigin())
	}
	addr, _ := netip.ParseAddr(handshake.GetClientIp())
	if addr.Is6() {
		// One subscriber has a whole /64.
		network, _ := addr.Prefix(64)
		return network.String()
	}
	return addr.String()
}

type counterKey struct {
	source      string
	failureKind failureKind
}

type failures struct {
	times       []timestamp.Due
	lockedUntil timestamp.Due
}

type lockout struct {
	now func() timestamp.Due

	mu       sync.Mutex
	counters map[counterKey]*failures
}

// remaining returns how much longer who is locked out, or 0.
func (l *lockout) remaining(who counterKey) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if record := l.counters[who]; record != nil {
		return max(0, record.lockedUntil.Sub(l.now()))
	}
	return 0
}

func (l *lockout) countFailure(who counterKey) {
	if who.source == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, record := l.now(), l.counters[who]
	if record == nil {
		l.makeRoom(now)
		record = &failures{}
		l.counters[who] = record
	}
	record.times = append(slices.DeleteFunc(record.times, func(at timestamp.Due) bool { return now.Sub(at) >= failureWindow }), now)
	if len(record.times) >= maxFailures {
		record.times, record.lockedUntil = nil, now.Add(lockoutTime)
	}
}

// makeRoom forgets one counter at the limit: one that is not locked out, if a few tries find any.
func (l *lockout) makeRoom(now timestamp.Due) {
	if len(l.counters) < maxCounters {
		return
	}
	tries := 16
	for who, record := range l.counters {
		tries--
		if tries == 0 || record.lockedUntil < now {
			delete(l.counters, who)
			return
		}
	}
}

func (l *lockout) reset(who counterKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.counters, who)
}
