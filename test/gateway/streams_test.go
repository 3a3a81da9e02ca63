package gateway_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSubscriptionsAreBounded(t *testing.T) {
	const maxStreams = 256
	client := start(t).localCLI("admin")
	session := func(i int) params { return params{"key": fmt.Sprint("s", i), "includeApprovals": true} }
	for i := range maxStreams {
		client.Must("sessions.messages.subscribe", session(i))
	}
	assert.Contains(t, client.Fails("sessions.messages.subscribe", session(maxStreams)).Message, "subscriptions")
	client.Must("sessions.messages.subscribe", session(0))
}
