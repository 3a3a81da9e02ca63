package approvals

import (
	"fmt"
	"maps"
	"sync"

	"golang.org/x/time/rate"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// throttle limits each requester's rate of requests.
type throttle struct {
	mu       sync.Mutex
	limiters map[string]*rate.Limiter
}

func (t *throttle) admit(requester string, perSecond int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	limiter := t.limiters[requester]
	if limiter == nil || limiter.Limit() != rate.Limit(perSecond) {
		if t.limiters == nil {
			t.limiters = map[string]*rate.Limiter{}
		}
		limiter = rate.NewLimiter(rate.Limit(perSecond), 2*perSecond)
		t.limiters[requester] = limiter
	}
	if !limiter.Allow() {
		return limitReached("requests_per_second", fmt.Sprintf("this requester is asking more than %d times a second", perSecond), "Slow down")
	}
	return nil
}

// forgetIdle drops the limiters that are full again, which a new one would be too.
func (t *throttle) forgetIdle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.limiters, func(_ string, limiter *rate.Limiter) bool { return limiter.Tokens() >= float64(limiter.Burst()) })
}

func limitReached(name, message, remedy string) error {
	return fault.New(fault.LimitReached, message, fmt.Sprintf("%s, or raise limits.%s in the configuration.", remedy, name)).With("limit", name)
}
