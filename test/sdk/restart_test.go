package sdk_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestARestartAsksAgainWithinTheDeadlineAndWithoutARoute(t *testing.T) {
	for name, end := range map[string]func(*teststack.Stack){"crash": (*teststack.Stack).Kill, "shutdown": (*teststack.Stack).Stop} {
		t.Run(name, func(t *testing.T) {
			stack := newStack(t)
			// The only route is an inbox that does not come back.
			inbox, err := stack.Client("admin").Approvals().SubscribeApprovals(t.Context(), &approvaldv1.SubscribeApprovalsRequest{})
			require.NoError(t, err)
			_, err = inbox.Recv()
			require.NoError(t, err)
			asked := time.Now()
			a := ask(t.Context(), t, stack.Client("agent"), sdk.Request{ID: "first", Timeout: time.Hour, Delivery: &approvaldv1.DeliveryOptions{}})
			a.pending()

			end(stack)
			assert.True(t, sdk.IsUnreachable(receive(t, a.outages)))
			gone := time.Since(asked)
			stack.Start()

			second := a.pending()
			assert.NotEqual(t, "first", second.GetId())
			assert.Equal(t, approvaldv1.Reason_REASON_GATEWAY_RESTART, stack.Get("first").GetOutcome().GetReason())
			assert.Less(t, second.GetExpireTime().AsTime().Sub(second.GetCreateTime().AsTime()), time.Hour-gone/2)
			stack.Resolve(second, allowOnce, "")
			approval, err := a.result()
			require.NoError(t, err)
			assert.Equal(t, second.GetId(), approval.GetId())
		})
	}
}

// crashAround makes approvald restart while the client is at a call, which it makes first if reached is set.
func crashAround(t *testing.T, stack *teststack.Stack, method string, reached bool) (client *sdk.Client, crash func()) {
	arrived, restarted := make(chan struct{}), make(chan struct{})
	client = meddling(t, stack, "agent", method, func(call func() error) error {
		if reached {
			assert.NoError(t, call())
		}
		close(arrived)
		<-restarted
		return errLost
	})
	return client, func() {
		receive(t, arrived)
		stack.Kill()
		stack.Start()
		close(restarted)
	}
}

func TestAnAllowThatARestartKeptUnusedIsAskedAgain(t *testing.T) {
	stack := newStack(t)
	client, crash := crashAround(t, stack, "ConsumeApproval", false)
	a := ask(t.Context(), t, client, sdk.Request{})
	first := a.pending()
	stack.Resolve(first, allowOnce, "")
	crash()

	second := a.pending()
	assert.NotEqual(t, first.GetId(), second.GetId())
	stack.Resolve(second, deny, "")
	assert.Equal(t, approvaldv1.Status_STATUS_DENIED, a.refusal().Status())
}

func TestAnAllowUsedBeforeARestartIsNeverAskedAgain(t *testing.T) {
	stack := newStack(t)
	client, crash := crashAround(t, stack, "ConsumeApproval", true)
	a := ask(t.Context(), t, client, sdk.Request{})
	stack.Resolve(a.pending(), allowOnce, "")
	crash()

	_, err := a.result()
	require.Error(t, err)
	stack.AwaitPending(0)
	assert.Len(t, history(t, stack), 1)
}

func TestADenialMissedInAnOutageStands(t *testing.T) {
	stack := newStack(t)
	client, crash := crashAround(t, stack, "WaitApproval", false)
	a := ask(t.Context(), t, client, sdk.Request{})
	stack.Resolve(a.pending(), deny, "no")
	crash()

	assert.Equal(t, "no", a.refusal().Note())
}

func TestAnOutageThatOutlastsTheDeadlineIsAnError(t *testing.T) {
	stack := newStack(t)
	client := meddling(t, stack, "agent", "WaitApproval", func(call func() error) error {
		stack.Kill()
		return call()
	})
	_, err := ask(t.Context(), t, client, sdk.Request{Timeout: 3 * time.Second}).result()
	assert.True(t, sdk.IsUnreachable(err), "%v", err)
}
