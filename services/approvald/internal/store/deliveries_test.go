package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheOutboxNeverReadsFinishedDeliveriesOfOtherApprovals(t *testing.T) {
	p := newPlanner(t)
	inChat, err := DeliveriesInChat(p, "a", "telegram", "1")
	p.requireSeeks(t, inChat, err)
	assert.Contains(t, p.steps[0], "by_approval")
	byMessage, err := DeliveryByMessage(p, "telegram", "m")
	p.requireSeeks(t, byMessage, err)

	_, err = DeliveryBacklogs(p, 1)
	require.NoError(t, err)
	assert.Contains(t, p.steps[0], "by_due")
	_, err = NextDeliveries(p, "telegram", false)
	require.NoError(t, err)
	for _, step := range p.steps {
		assert.NotContains(t, step, "SCAN operator_approval_deliveries")
	}
}
