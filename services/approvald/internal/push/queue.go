package push

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// A device that is this far behind has been told often enough that something waits.
const queueLength = 256

var retryDelays = []time.Duration{time.Second, 5 * time.Second, 30 * time.Second}

type job struct {
	*notice
	reminder bool
}

// message is what the page's service worker shows.
type message struct {
	ID    string `json:"id,omitempty"`
	Title string `json:"title"`
	Body  string `json:"body"`
}

var wishes = map[pb.Kind]string{
	pb.Kind_KIND_EXEC:         "wants to run a command",
	pb.Kind_KIND_PLUGIN:       "asks for approval",
	pb.Kind_KIND_SYSTEM_AGENT: "wants to change its own system",
}

func (j job) message() message {
	shown := j.record.Presentation
	m := message{ID: j.record.ID, Title: "Approval needed", Body: fmt.Sprintf("%.64s %s.", shown.RequesterName, wishes[j.record.Kind])}
	if len(shown.Risks) > 0 {
		m.Body += " It is flagged as risky."
	}
	if j.reminder {
		m.Title = "Still waiting for approval"
	}
	return m
}

// enqueue never blocks, because it runs on the ledger's writer.
func (s *Service) enqueue(j job) {
	for _, sub := range s.all() {
		if !s.mayReceive(sub, j.record) {
			continue
		}
		select {
		case sub.queue <- j:
		default:
			sub.overflow.Do(func() {
				s.Log.Warn("pushes are being dropped for a device that is far behind", zap.String("device", sub.deviceID))
			})
		}
	}
}

// work sends one subscription's messages in order. A slow push service thus delays nobody else's.
func (s *Service) work(ctx context.Context, sub *subscription) {
	for {
		select {
		case j := <-sub.queue:
			if err := s.deliver(ctx, sub, j); err != nil && ctx.Err() == nil {
				s.Log.Warn("a push was not delivered", zap.String("id", j.record.ID), zap.String("device", sub.deviceID), zap.Error(err))
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) deliver(ctx context.Context, sub *subscription, j job) (err error) {
	for attempt := 0; j.pending.Err() == nil && ctx.Err() == nil && s.mayReceive(sub, j.record); attempt++ {
		// The push service is to keep it no longer than it can be answered.
		err = s.send(ctx, sub, j.message(), j.record.Expires.Sub(ledger.At(s.Ledger.Now())))
		if !errors.Is(err, errTemporary) || attempt == len(retryDelays) {
			break
		}
		select {
		case <-time.After(retryDelays[attempt]):
		case <-j.pending.Done():
		case <-ctx.Done():
		}
	}
	return err
}

// send also forgets a subscription that the push service says is gone, so that it stops counting as a route.
func (s *Service) send(ctx context.Context, sub *subscription, m message, lifetime time.Duration) error {
	err := s.sender.send(ctx, sub, m, lifetime)
	if errors.Is(err, errGone) {
		s.Log.Info("a push subscription has ended", zap.String("device", sub.deviceID))
		return errors.Join(err, s.forgetGone(sub))
	}
	return err
}
