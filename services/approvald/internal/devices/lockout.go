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
	maxStrikes   = 10
	strikeWindow = time.Minute
	lockoutTime  = 5 * time.Minute
	// maxOffenders bounds memory. An attacker with more addresses than this is beyond any limit by address.
	maxOffenders = 20_000
)

// offence is what a source can be locked out of. Each is counted by itself.
type offence int

const (
	wrongSharedToken offence = iota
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

type offender struct {
	source  string
	offence offence
}

type strikes struct {
	times       []timestamp.Due
	lockedUntil timestamp.Due
}

type lockout struct {
	now func() timestamp.Due

	mu        sync.Mutex
	offenders map[offender]*strikes
}

// remaining returns how much longer who is locked out, or 0.
func (l *lockout) remaining(who offender) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if record := l.offenders[who]; record != nil {
		return max(0, record.lockedUntil.Sub(l.now()))
	}
	return 0
}

func (l *lockout) strike(who offender) {
	if who.source == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, record := l.now(), l.offenders[who]
	if record == nil {
		l.makeRoom(now)
		record = &strikes{}
		l.offenders[who] = record
	}
	record.times = append(slices.DeleteFunc(record.times, func(at timestamp.Due) bool { return now.Sub(at) >= strikeWindow }), now)
	if len(record.times) >= maxStrikes {
		record.times, record.lockedUntil = nil, now.Add(lockoutTime)
	}
}

// makeRoom forgets one offender at the limit: one that is not locked out, if a few tries find any.
func (l *lockout) makeRoom(now timestamp.Due) {
	if len(l.offenders) < maxOffenders {
		return
	}
	tries := 16
	for who, record := range l.offenders {
		tries--
		if tries == 0 || record.lockedUntil < now {
			delete(l.offenders, who)
			return
		}
	}
}

func (l *lockout) forgive(who offender) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.offenders, who)
}
