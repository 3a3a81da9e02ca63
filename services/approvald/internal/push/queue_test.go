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
		require.True(t, q.add(job{notice: &notice{pending: pending}}))
	}
	newest := job{notice: &notice{pending: t.Context()}}
	assert.False(t, q.add(newest))

	settle()

	assert.True(t, q.add(newest))
	next, _ := q.take()
	assert.Same(t, newest.notice, next.notice)
}
