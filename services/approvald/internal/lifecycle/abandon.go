package lifecycle

import (
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	// abandonAfter leaves a requester time to reconnect, and to go from one wait to the next.
	abandonAfter = 5 * time.Second
	// A requester that has waited out an outage tries less often.
	abandonAfterRestart = time.Minute
)

var abandoned = approval.Cancel{Reason: pb.Reason_REASON_RUN_ABORTED, Note: "The requester stopped waiting for an answer."}

// waiters counts a requester's open waits, and calls abandon once there has been none for a while.
// A nil *waiters does nothing.
type waiters struct {
	abandon func()

	mu    sync.Mutex
	count int
	timer *time.Timer
}

func (w *waiters) start(grace time.Duration) { w.add(0, grace) }
func (w *waiters) enter()                    { w.add(1, abandonAfter) }
func (w *waiters) leave()                    { w.add(-1, abandonAfter) }

func (w *waiters) add(delta int, grace time.Duration) {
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
		w.timer = time.AfterFunc(grace, w.abandon)
	}
}

func (s *Service) abandon(e *entry) {
	if e.record().Status != approval.Pending {
		return
	}
	err := s.Ledger.Write(func(tx *ledger.Tx) error {
		// A stop ends every wait, which is not the requester's doing.
		if s.closed || e.record().Status != approval.Pending {
			return nil
		}
		_, _, err := s.apply(tx, e.record(), abandoned)
		return err
	})
	if err != nil && !errors.Is(err, fault.ErrShuttingDown) {
		s.Log.Warn("cannot withdraw an abandoned request; its deadline will end it", zap.String("id", e.record().ID), zap.Error(err))
	}
}
