package sdk_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func allowing(approval *approvaldv1.Approval) *approvaldv1.ResolveApprovalRequest {
	return &approvaldv1.ResolveApprovalRequest{Id: approval.GetId(), Kind: approval.GetKind(), Decision: allowOnce}
}

func TestAnAnswerWhoseReplyIsLostIsReadBack(t *testing.T) {
	stack := newStack(t)

	t.Run("by id", func(t *testing.T) {
		resp, err := meddling(t, stack, "admin", "ResolveApproval", loseReply).Resolve(t.Context(), allowing(stack.Open(uptime())))
		require.NoError(t, err)
		assert.Equal(t, approvaldv1.Status_STATUS_ALLOWED, resp.GetApproval().GetStatus())
	})
	t.Run("by ref", func(t *testing.T) {
		ask(t.Context(), t, stack.Client("agent"), sdk.Request{ID: "deploy-42"}).pending()
		resp, err := meddling(t, stack, "admin", "ResolveApproval", loseReply).Resolve(t.Context(), &approvaldv1.ResolveApprovalRequest{
			Id: "YxKQDaksbnJn4Sw8Ab5kEpt25khpTK5KDJf4jlcFpp8", Kind: approvaldv1.Kind_KIND_EXEC, Decision: deny,
		})
		require.NoError(t, err)
		assert.Equal(t, approvaldv1.Status_STATUS_DENIED, resp.GetApproval().GetStatus())
	})
	t.Run("a rival has won", func(t *testing.T) {
		approval := stack.Open(uptime())
		client := meddling(t, stack, "admin", "ResolveApproval", func(func() error) error {
			stack.Resolve(approval, deny, "")
			return errLost
		})
		resp, err := client.Resolve(t.Context(), allowing(approval))
		require.NoError(t, err)
		assert.False(t, resp.GetApplied())
		assert.Equal(t, approvaldv1.Status_STATUS_DENIED, resp.GetApproval().GetStatus())
	})
	t.Run("one that never arrived is unconfirmed", func(t *testing.T) {
		approval := stack.Open(uptime())
		client := meddling(t, stack, "admin", "ResolveApproval", func(func() error) error { return errLost })
		var unconfirmed *sdk.UnconfirmedError

		_, err := client.Resolve(t.Context(), allowing(approval))
		require.ErrorAs(t, err, &unconfirmed)
		assert.Equal(t, approvaldv1.Status_STATUS_PENDING, unconfirmed.Approval.GetStatus())

		stack.Kill()
		_, err = client.Resolve(t.Context(), allowing(approval))
		require.ErrorAs(t, err, &unconfirmed)
		assert.Nil(t, unconfirmed.Approval)
	})
}

func TestListsFollowEveryPage(t *testing.T) {
	stack := newStack(t)
	admin := stack.Client("admin")
	for i := range 5 {
		stack.Open(sdk.Command("/srv", "echo", strconv.Itoa(i)))
	}
	pending, grants := 0, 0
	for approval, err := range admin.ListPending(t.Context(), &approvaldv1.ListApprovalsRequest{PageSize: 2}) {
		require.NoError(t, err)
		stack.Resolve(approval, approvaldv1.Decision_DECISION_ALLOW_ALWAYS, "")
		pending++
	}
	for _, err := range admin.ListGrants(t.Context(), &approvaldv1.ListGrantsRequest{PageSize: 2}) {
		require.NoError(t, err)
		grants++
	}
	assert.Equal(t, []int{5, 5, 5}, []int{pending, grants, len(history(t, stack))})
}

// step is what a subscriber holds after an update.
type step struct {
	update sdk.Update
	ids    []string
	err    error
}

func subscribe(t *testing.T, client *sdk.Client) <-chan step {
	steps := make(chan step, 64)
	go func() {
		var inbox sdk.Inbox
		for update, err := range client.Subscribe(t.Context(), &approvaldv1.SubscribeApprovalsRequest{}) {
			inbox.Apply(update)
			steps <- step{update, ids(inbox.Pending()), err}
		}
	}()
	return steps
}

func ids(approvals []*approvaldv1.Approval) (list []string) {
	for _, approval := range approvals {
		list = append(list, approval.GetId())
	}
	return list
}

func TestASubscriptionResynchronizesAfterACrash(t *testing.T) {
	stack := newStack(t)
	before := stack.Open(uptime())
	steps := subscribe(t, stack.Client("admin"))
	assert.Equal(t, []string{before.GetId()}, receive(t, steps).ids)

	stack.Kill()
	require.Error(t, receive(t, steps).update.Outage)
	stack.Start()
	replayed := receive(t, steps)
	assert.NotNil(t, replayed.update.Replay)
	assert.Empty(t, replayed.ids)

	after := stack.Open(uptime())
	assert.Equal(t, []string{after.GetId()}, receive(t, steps).ids)
	stack.Resolve(after, deny, "")
	assert.Empty(t, receive(t, steps).ids)
}

func TestASubscriptionEndsWhenItsTokenIsRevoked(t *testing.T) {
	stack := newStack(t)
	admin := stack.Client("admin").Admin()
	created, err := admin.CreateToken(t.Context(), &approvaldv1.CreateTokenRequest{Name: "ops", Role: approvaldv1.TokenRole_TOKEN_ROLE_ADMIN})
	require.NoError(t, err)
	steps := subscribe(t, stack.Dial(created.GetSecret()))
	receive(t, steps)

	_, err = admin.RevokeToken(t.Context(), &approvaldv1.RevokeTokenRequest{Token: "ops"})
	require.NoError(t, err)
	assert.Equal(t, approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED, sdk.Reason(receive(t, steps).err))
}

func TestATruncatedReplayAddsToTheInboxAndAWholeOneReplacesIt(t *testing.T) {
	replay := func(id string, truncated bool) sdk.Update {
		event := &approvaldv1.ApprovalEvent{Approval: &approvaldv1.Approval{Id: id, Status: approvaldv1.Status_STATUS_PENDING}}
		return sdk.Update{Replay: &approvaldv1.Replay{Pending: []*approvaldv1.ApprovalEvent{event}, Truncated: truncated}}
	}
	var inbox sdk.Inbox
	inbox.Apply(replay("a", false))
	inbox.Apply(replay("b", true))
	assert.Equal(t, []string{"a", "b"}, ids(inbox.Pending()))
	inbox.Apply(replay("c", false))
	assert.Equal(t, []string{"c"}, ids(inbox.Pending()))
}
