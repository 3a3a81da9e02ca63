package channel

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/teststack"
)

func (r *rig) failWith(fail func(Outgoing) (Receipt, error)) { r.locked(func() { r.fail = fail }) }

func TestAFailureReachesTheAdminWithoutItsSecret(t *testing.T) {
	r := newRig(t, English)
	r.env.Conceal("12:s3cret")
	r.failWith(func(Outgoing) (Receipt, error) {
		return Receipt{}, Permanent(errors.New("POST /bot12:s3cret/send?t=12%3As3cret: blocked"))
	})
	r.ask()
	r.awaitIdle()
	assert.Equal(t, "post in chat a1: POST /bot***/send?t=***: blocked", r.status().GetLastError())
}

func TestAPanicOrARateLimitIsRetriedUnderTheSameKey(t *testing.T) {
	r := newRig(t, English)
	attempts := 0
	r.failWith(func(Outgoing) (Receipt, error) {
		switch attempts++; attempts {
		case 1:
			panic("a bug")
		case 2:
			return Receipt{}, RetryAfter(time.Millisecond, errors.New("slow down"))
		}
		return Receipt{}, nil
	})
	r.ask()
	r.awaitIdle()
	r.locked(func() {
		require.Len(t, r.posted, 3)
		assert.Equal(t, r.posted[0].Key, r.posted[2].Key)
	})
}

func TestAReceiptThatApprovaldRefusesDoesNotRepeatTheCard(t *testing.T) {
	r := newRig(t, English)
	r.failWith(func(Outgoing) (Receipt, error) { return Receipt{MessageKey: strings.Repeat("k", 300)}, nil })
	r.ask()
	r.awaitIdle()
	assert.Contains(t, r.status().GetLastError(), "message_key is over the limit")
	r.locked(func() { assert.Len(t, r.posted, 1) })
}

func TestACardOnItsWayAcrossACrashOfApprovaldIsFinalizedAndNotRepeated(t *testing.T) {
	r := newRig(t, English)
	stall := make(chan struct{})
	release := sync.OnceFunc(func() { close(stall) })
	defer release()
	r.failWith(func(Outgoing) (Receipt, error) { <-stall; return Receipt{MessageKey: "m1"}, nil })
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
	r := newRig(t, English)
	stall, flooder := make(chan struct{}), Chat{ID: "x1"}
	r.failWith(func(o Outgoing) (Receipt, error) {
		if o.Chat == flooder {
			<-stall
		}
		return Receipt{}, nil
	})
	for range 5000 {
		r.inbox.Message(t.Context(), Message{Chat: flooder, SenderID: "x1", Text: "/help"})
	}
	assert.Contains(t, r.say(Message{Chat: ana, SenderID: "a1", Text: "/pending"}), "Nothing is waiting")
	close(stall)
	replies := &r.inbox.(inbox).replies
	teststack.Await(t, "the replies", func() bool { return replies.Load() == 0 })
	r.locked(func() { assert.LessOrEqual(t, len(r.posted), maxRepliesPerChat+3) })
}
