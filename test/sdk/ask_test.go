package sdk_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	allowOnce = approvaldv1.Decision_DECISION_ALLOW_ONCE
	deny      = approvaldv1.Decision_DECISION_DENY
)

func uptime() *approvaldv1.Action { return sdk.Command("/srv", "uptime") }

func newStack(t *testing.T) *teststack.Stack {
	t.Parallel()
	return teststack.New(t, teststack.Options{})
}

// asking is a call of Ask in the background.
type asking struct {
	t        *testing.T
	pendings chan *approvaldv1.Approval
	outages  chan error
	done     chan struct{}
	approval *approvaldv1.Approval
	err      error
}

func ask(ctx context.Context, t *testing.T, client *sdk.Client, req sdk.Request) *asking {
	a := &asking{t: t, pendings: make(chan *approvaldv1.Approval, 16), outages: make(chan error, 16), done: make(chan struct{})}
	req.OnPending = func(approval *approvaldv1.Approval) { a.pendings <- approval }
	req.OnOutage = func(err error) { a.outages <- err }
	if req.Action == nil {
		req.Action = uptime()
	}
	if req.Delivery == nil {
		req.Delivery = &approvaldv1.DeliveryOptions{RequesterShowsLink: true}
	}
	go func() {
		defer close(a.done)
		a.approval, a.err = client.Ask(ctx, req)
	}()
	return a
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(teststack.Patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func (a *asking) pending() *approvaldv1.Approval { return receive(a.t, a.pendings) }

func (a *asking) result() (*approvaldv1.Approval, error) {
	receive(a.t, a.done)
	return a.approval, a.err
}

func (a *asking) refusal() *sdk.RefusedError {
	_, err := a.result()
	var refused *sdk.RefusedError
	require.ErrorAs(a.t, err, &refused)
	return refused
}

var errLost = status.Error(codes.Unavailable, "connection reset")

// meddling returns a client whose first call of method goes through meddle, which is handed the real call.
func meddling(t *testing.T, stack *teststack.Stack, token, method string, meddle func(call func() error) error) *sdk.Client {
	var spent atomic.Bool
	interceptor := func(ctx context.Context, name string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		call := func() error { return invoke(ctx, name, req, reply, conn, opts...) }
		if strings.HasSuffix(name, "/"+method) && spent.CompareAndSwap(false, true) {
			return meddle(call)
		}
		return call()
	}
	client, err := sdk.Dial(sdk.Config{Addr: stack.Addr, Token: stack.Token(token), DialOptions: []grpc.DialOption{grpc.WithUnaryInterceptor(interceptor)}})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func loseReply(call func() error) error {
	if err := call(); err != nil {
		return err
	}
	return errLost
}

func history(t *testing.T, stack *teststack.Stack) (all []*approvaldv1.Approval) {
	for approval, err := range stack.Client("admin").ListHistory(t.Context(), &approvaldv1.ListHistoryRequest{PageSize: 2}) {
		require.NoError(t, err)
		all = append(all, approval)
	}
	return all
}

// The scenarios that all clients share prove what Ask does. This is about the errors that it returns in Go.
func TestAsksErrorsSayWhatHappened(t *testing.T) {
	stack := newStack(t)
	client := stack.Client("agent")

	t.Run("cancelled by an admin", func(t *testing.T) {
		a := ask(t.Context(), t, client, sdk.Request{})
		_, err := stack.Client("admin").Approvals().CancelApproval(t.Context(), &approvaldv1.CancelApprovalRequest{Id: a.pending().GetId()})
		require.NoError(t, err)
		assert.Equal(t, approvaldv1.Reason_REASON_RUN_ABORTED, a.refusal().Reason())
		assert.Len(t, history(t, stack), 1, "it is not asked again")
	})
	t.Run("denied", func(t *testing.T) {
		a := ask(t.Context(), t, client, sdk.Request{})
		stack.Resolve(a.pending(), deny, "use an upsert")
		assert.Equal(t, approvaldv1.Status_STATUS_DENIED, a.refusal().Status())
		assert.Equal(t, "admin", a.refusal().By())
	})
	t.Run("no route", func(t *testing.T) {
		assert.NotEmpty(t, sdk.NextStep(ask(t.Context(), t, client, sdk.Request{Delivery: &approvaldv1.DeliveryOptions{}}).refusal()))
	})
	t.Run("expired", func(t *testing.T) {
		assert.Equal(t, approvaldv1.Status_STATUS_EXPIRED, ask(t.Context(), t, client, sdk.Request{Timeout: 20 * time.Millisecond}).refusal().Status())
	})
	t.Run("the context's cause", func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		a := ask(ctx, t, client, sdk.Request{})
		a.pending()
		cause := errors.New("the run was aborted")
		cancel(cause)
		_, err := a.result()
		require.ErrorIs(t, err, cause)
	})
	t.Run("a lost reply to the consume", func(t *testing.T) {
		a := ask(t.Context(), t, meddling(t, stack, "agent", "ConsumeApproval", loseReply), sdk.Request{})
		stack.Resolve(a.pending(), allowOnce, "")
		require.ErrorIs(t, receive(t, a.outages), errLost)
		_, err := a.result()
		assert.Equal(t, approvaldv1.ErrorReason_ERROR_REASON_ALREADY_CONSUMED, sdk.Reason(err))
	})
	t.Run("wrapped", func(t *testing.T) {
		_, err := stack.Dial("wrong").Ask(t.Context(), sdk.Request{Action: uptime()})
		err = errors.Join(errors.New("deploy"), err)
		assert.Equal(t, approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED, sdk.Reason(err))
		assert.NotEmpty(t, sdk.NextStep(err))
		assert.False(t, sdk.IsUnreachable(err))
		assert.Contains(t, sdk.Message(err), "token")
		assert.NotContains(t, sdk.Message(err), "rpc error")
	})
}
