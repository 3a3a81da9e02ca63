package limits

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// Each notice makes somebody's phone ring, so the rate is one that a person can bear.
const (
	noticeBurst    = 10
	noticeInterval = 6 * time.Second
)

var errTooManyNotices = fault.New(fault.LimitReached, "this requester is sending more than 10 notices a minute", "Wait a few seconds, and send fewer.").With("limit", "notices")

// AdmitNotice counts one notice of a requester.
func (l *Limiter) AdmitNotice(caller *access.Caller) error {
	key := "notices " + quotaKey(caller)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rates[key] == nil {
		l.rates[key] = rate.NewLimiter(rate.Every(noticeInterval), noticeBurst)
	}
	if !l.rates[key].Allow() {
		return errTooManyNotices
	}
	return nil
}
