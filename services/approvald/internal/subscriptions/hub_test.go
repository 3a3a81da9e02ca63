package subscriptions

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// stall keeps an idle dispatcher from hearing of events until resume is called.
func (m *mailbox) stall() (resume func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	ready := m.ready
	m.ready = nil
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.ready = ready
		m.signal()
	}
}

func TestASubscriberHearsNothingFromBeforeItJoined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := New(access.NewRoster(nil), settings.Site{})
		admin := &access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}, Credential: access.NewCredential()}
		synctest.Wait()
		resume := hub.events.stall()
		hub.Publish(&approval.Record{ID: "before", Status: approval.Denied})

		var heard []string
		ended := make(chan error)
		go func() {
			ended <- hub.Subscribe(t.Context(), admin, &pb.SubscribeApprovalsRequest{SkipReplay: true}, 0, nil, func(message *pb.SubscribeApprovalsResponse) error {
				if event := message.GetEvent(); event != nil {
					heard = append(heard, event.Approval.Id)
				}
				return nil
			})
		}()
		synctest.Wait()
		hub.Publish(&approval.Record{ID: "after", Status: approval.Denied})
		resume()
		hub.Close()
		assert.ErrorIs(t, <-ended, fault.ErrShuttingDown)
		assert.Equal(t, []string{"after"}, heard)
	})
}
