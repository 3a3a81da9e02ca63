package approvals

import (
	"cmp"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

// throttle limits each requester's rate of requests, and how much it stores.
type throttle struct {
	storage quota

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
	t.storage.forgetIdle()
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.limiters, func(_ string, limiter *rate.Limiter) bool { return limiter.Tokens() >= float64(limiter.Burst()) })
}

// ReportSession stores who owns a session, within the limits of a request. Reports have a rate of their own,
// so that one before each request does not halve the requests.
func (s *Service) ReportSession(caller *access.Caller, req *pb.ReportSessionRequest) (*pb.ReportSessionResponse, error) {
	allowed := s.Config().Limits
	if err := s.throttle.admit("sessions of "+caller.Requester().Key(), allowed.RequestsPerSecond); err != nil {
		return nil, err
	}
	// Each of the five keys may be put under the agent's id, and the session's own is indexed too.
	bytes := sessionOverhead + proto.Size(req) + len(req.SessionKey) + 5*len(cmp.Or(caller.AgentID, req.AgentId))
	refund, err := s.throttle.storage.take(quotaKey(caller), bytes, allowed.StorageMiBPerDay)
	if err != nil {
		return nil, err
	}
	response, err := sessions.Report(s.Ledger, caller, req)
	if err != nil {
		refund()
	}
	return response, err
}

func limitReached(name, message, remedy string) error {
	return fault.New(fault.LimitReached, message, fmt.Sprintf("%s, or raise limits.%s in the configuration.", remedy, name)).With("limit", name)
}
