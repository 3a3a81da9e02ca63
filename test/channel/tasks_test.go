package channel_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/test/internal/teststack"
)

func (r *rig) failWith(fail func(channel.Outgoing) (channel.Receipt, error)) {
	r.locked(func() { r.fail = fail })
}

func TestAFailureReachesTheAdminWithoutItsSecret(t *testing.T) {
	r := newRig(t, channel.English)
	r.env.Conceal("12:s3cret")
	r.failWith(func(channel.Outgoing) (channel.Receipt, error) {
		return channel.Receipt{}, channel.Permanent(errors.New("POST /bot12:s3cret/send?t=12%3As3cret: blocked"))
	})
	r.ask()
	r.awaitIdle()
	assert.Equal(t, "post in chat a1: POST /bot***/send?t=***: blocked", r.status().GetLastError())
}

func TestAPanicOrARateLimitIsRetriedUnderTheSameKey(t *testing.T) {
	r := newRig(t, channel.English)
	attempts := 0
	r.failWith(func(channel.Outgoing) (channel.Receipt, error) {
		attempts++
		switch attempts {
		case 1:
			panic("a bug")
		case 2:
			return channel.Receipt{}, channel.RetryAfter(time.Millisecond, errors.New("slow down"))
		}
		return channel.Receipt{}, nil
	})
	r.ask()
	r.awaitIdle()
	r.locked(func() {
		require.Len(t, r.posted, 3)
		assert.Equal(t, r.posted[0].Key, r.posted[2].Key)
	})
}

func TestAReceiptThatApprovaldRefusesDoesNotRepeatTheCard(t *testing.T) {
	r := newRig(t, channel.English)
	r.failWith(func(channel.Outgoing) (channel.Receipt, error) {
		return channel.Receipt{MessageKey: strings.Repeat("k", 300)}, nil
	})
	r.ask()
	r.awaitIdle()
	assert.Contains(t, r.status().GetLastError(), "message_key is over the limit")
	r.locked(func() { assert.Len(t, r.posted, 1) })
}

func TestACardOnItsWayAcrossACrashOfApprovaldIsFinalizedAndNotRepeated(t *testing.T) {
	r := newRig(t, channel.English)
	stall := make(chan struct{})
	release := sync.OnceFunc(func() { close(stall) })
	defer release()
	r.failWith(func(channel.Outgoing) (channel.Receipt, error) {
		<-stall
		return channel.Receipt{MessageKey: "m1"}, nil
	})
	r.ask()

	r.stack.Kill()
	r.stack.Start()
	teststack.Await(t, "the worker to come back", func() bool { return len(r.status().GetWorkers()) == 1 })
	release()

	r.awaitIdle()
	r.locked(func() {
		assert.Len(t, r.posted, 1)
		require.Len(t, r.edited, 1)
		assert.Contains(t, r.edited[0].Title, "restart")
	})
}

func TestAFloodOfCommandsQueuesFewReplies(t *testing.T) {
	r := newRig(t, channel.English)
	stall, flooder := make(chan struct{}), channel.Chat{ID: "x1"}
	r.failWith(func(o channel.Outgoing) (channel.Receipt, error) {
		if o.Chat == flooder {
			<-stall
		}
		return channel.Receipt{}, nil
	})
	for range 5000 {
		r.inbox.Message(t.Context(), channel.Message{Chat: flooder, SenderID: "x1", Text: "/help"})
	}
	assert.Contains(t, r.say(channel.Message{Chat: ana, SenderID: "a1", Text: "/pending"}), "Nothing is waiting")
	close(stall)

	// A chat keeps its order, so the flood's replies are all in once a later message has its own.
	marker := new(int)
	isMarked := func(o channel.Outgoing) bool { return o.Answers == marker }
	teststack.Await(t, "the replies", func() (done bool) {
		r.inbox.Message(t.Context(), channel.Message{Chat: flooder, SenderID: "x1", Text: "/id", Event: marker})
		r.locked(func() { done = slices.ContainsFunc(r.posted, isMarked) })
		return done
	})
	const maxRepliesPerChat = 16
	r.locked(func() { assert.LessOrEqual(t, slices.IndexFunc(r.posted, isMarked), maxRepliesPerChat+3) })
}
