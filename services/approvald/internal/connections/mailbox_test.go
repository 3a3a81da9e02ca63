package connections

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestAReaderThatFallsBehindIsCutOffRatherThanSkipped(t *testing.T) {
	mailbox := NewMailbox[*pb.GatewayEvent]()
	for range maxQueued {
		require.True(t, mailbox.Put(&pb.GatewayEvent{}))
	}
	assert.False(t, mailbox.Put(&pb.GatewayEvent{}))
	assert.False(t, mailbox.Put(&pb.GatewayEvent{}), "nothing may follow a gap")
	err := mailbox.Drain(t.Context(), nil, func(*pb.GatewayEvent) error {
		t.Error("a message was sent")
		return nil
	})
	assert.Equal(t, fault.Resync, fault.ReasonOf(err))
}
