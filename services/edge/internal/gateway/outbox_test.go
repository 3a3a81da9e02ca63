package gateway

import (
	"net"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/services/edge/internal/unsent"
)

func TestNoFrameFollowsOnesThatWereDropped(t *testing.T) {
	conn, unread := net.Pipe()
	defer unread.Close()
	out := newOutbox(conn, 100, unsent.NewBudget(1000))
	assert.True(t, out.add(textFrame, make([]byte, 10)))
	assert.False(t, out.add(textFrame, make([]byte, 100)))
	assert.False(t, out.add(textFrame, make([]byte, 1)))
}

func TestSocketsThatNeverReadShareOneBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := unsent.NewBudget(1000)
		var clients []net.Conn
		for range 20 {
			conn, client := net.Pipe()
			clients = append(clients, client)
			assert.True(t, newOutbox(conn, 1000, budget).add(textFrame, make([]byte, 300)))
		}
		synctest.Wait()
		for i, client := range clients {
			_, err := client.Read(make([]byte, 400))
			assert.Equal(t, i < 17, err != nil, "only the newest three fit; socket %d", i)
		}
	})
}
