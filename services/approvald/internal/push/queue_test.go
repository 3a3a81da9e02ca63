package push

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSettledApprovalsTakeNoRoomFromAPendingOne(t *testing.T) {
	q := newQueue()
	pending, settle := context.WithCancel(t.Context())
	for range queueLength {
		require.True(t, q.add(job{pending: pending}))
	}
	newest := job{pending: t.Context()}
	assert.False(t, q.add(newest))

	settle()

	assert.True(t, q.add(newest))
	next, _ := q.take()
	assert.Same(t, newest.pending, next.pending)
}
