package approvals

import (
	"sync"
	"time"

	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// abandonAfter leaves a requester time to reconnect, and to go from one wait to the next.
const abandonAfter = 5 * time.Second

var abandoned = verdict{status: statusCancelled, reason: pb.Reason_REASON_RUN_ABORTED, note: "The requester stopped waiting for an answer."}

// waiters counts a requester's open waits, and calls abandon once there has been none for abandonAfter.
// A nil *waiters does nothing.
type waiters struct {
	abandon func()

	mu    sync.Mutex
	count int
	timer *time.Timer
}

func (w *waiters) add(delta int) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.count += delta
	if w.count == 0 {
		w.timer = time.AfterFunc(abandonAfter, w.abandon)
	}
}

func (s *Service) abandon(e *entry) {
	if s.pending.get(e.record.ID) != e {
		return
	}
	err := s.Ledger.Write(func(tx *ledger.Tx) error {
		_, _, err := s.settle(tx, e, abandoned)
		return err
	})
	if err != nil {
		s.Log.Warn("cannot withdraw an abandoned request; its deadline will end it", zap.String("id", e.record.ID), zap.Error(err))
	}
}
