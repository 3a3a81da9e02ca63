// Package limits bounds how fast each requester can ask, and how much it can make the ledger store.
package limits

import (
	"fmt"
	"maps"
	"sync"

	"golang.org/x/time/rate"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Limiter counts what each requester has done lately. A restart forgets that.
type Limiter struct {
	config  func() *config.Config
	storage quota

	mu    sync.Mutex
	rates map[string]*rate.Limiter
}

// New returns a limiter for the limits of the configuration in force.
func New(current func() *config.Config) *Limiter {
	return &Limiter{config: current, rates: map[string]*rate.Limiter{}}
}

// Admit counts one call of a requester. Each sort of call has a rate of its own.
func (l *Limiter) Admit(sort string, caller *access.Caller) error {
	key, perSecond := sort+" "+caller.Requester().Key(), l.config().Limits.RequestsPerSecond
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter := l.rates[key]
	if limiter == nil || limiter.Limit() != rate.Limit(perSecond) {
		limiter = rate.NewLimiter(rate.Limit(perSecond), 2*perSecond)
		l.rates[key] = limiter
	}
	if !limiter.Allow() {
		return Reached("requests_per_second", fmt.Sprintf("this requester is asking more than %d times a second", perSecond), "Slow down")
	}
	return nil
}

// Charge counts bytes that tx stores for its caller.
func (l *Limiter) Charge(tx *ledger.Tx, bytes int) error {
	refund, err := l.storage.take(quotaKey(tx.Caller), bytes, l.config().Limits.StorageMiBPerDay)
	if err == nil {
		tx.OnRollback(refund)
	}
	return err
}

// ForgetIdle drops the requesters that have their whole allowance again, as a new one would.
func (l *Limiter) ForgetIdle() {
	l.storage.forgetIdle()
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.rates, func(_ string, limiter *rate.Limiter) bool { return limiter.Tokens() >= float64(limiter.Burst()) })
}

// Reached returns the refusal for the setting limits.<name>.
func Reached(name, message, remedy string) error {
	return fault.New(fault.LimitReached, message, fmt.Sprintf("%s, or raise limits.%s in the configuration.", remedy, name)).With("limit", name)
}
