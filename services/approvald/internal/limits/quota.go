package limits

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/access"
)

const quotaPeriod = 24 * time.Hour

// charge returns a requester's new debt: the time that it takes to earn back all that it has stored, at perDay bytes
// a day. It refuses bytes that would bring the debt above a day.
func charge(debt time.Duration, bytes int, perDay float64) (_ time.Duration, ok bool) {
	debt = max(debt, 0) + time.Duration(float64(bytes)/perDay*float64(quotaPeriod))
	return debt, debt <= quotaPeriod
}

// quota limits how fast each requester can fill the ledger.
type quota struct {
	mu sync.Mutex
	// earnedBack is when each requester will have its whole allowance again.
	earnedBack map[string]time.Time
}

// quotaKey puts connections without a device together, or reconnecting would start a new allowance.
func quotaKey(caller *access.Caller) string {
	requester := caller.Requester()
	if requester.IsConnection() {
		return fmt.Sprint("gateway, runtime: ", caller.Runtime)
	}
	return requester.Key()
}

// take returns a function that gives the bytes back.
func (q *quota) take(key string, bytes, mibPerDay int) (refund func(), _ error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	before := max(q.earnedBack[key].Sub(now), 0)
	after, ok := charge(before, bytes, float64(mibPerDay)*(1<<20))
	if !ok {
		return nil, Reached("storage_mib_per_day", fmt.Sprintf("this requester has used up the %d MiB that it may store in a day", mibPerDay),
			"Wait, send smaller requests")
	}
	if q.earnedBack == nil {
		q.earnedBack = map[string]time.Time{}
	}
	q.earnedBack[key] = now.Add(after)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.earnedBack[key] = q.earnedBack[key].Add(before - after)
	}, nil
}

func (q *quota) forgetIdle() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(q.earnedBack, func(_ string, at time.Time) bool { return at.Before(now) })
}
