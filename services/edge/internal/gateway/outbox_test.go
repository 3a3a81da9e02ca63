package gateway

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoFrameFollowsOnesThatWereDropped(t *testing.T) {
	conn, unread := net.Pipe()
	defer unread.Close()
	out := &outbox{conn: conn, limit: 100}
	assert.True(t, out.add(textFrame, make([]byte, 10)))
	assert.False(t, out.add(textFrame, make([]byte, 100)))
	assert.False(t, out.add(textFrame, make([]byte, 1)))
}
