package sdk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk"
)

func TestADurableAllowIsSpentAfterARestartWithoutAskingAgain(t *testing.T) {
	stack := newStack(t)
	client, crash := crashAround(t, stack, "ConsumeApproval", false)
	a := ask(t.Context(), t, client, sdk.Request{Durable: true})
	asked := a.pending()
	stack.Resolve(asked, allowOnce, "")
	crash()

	approval, err := a.result()
	require.NoError(t, err)
	assert.Equal(t, asked.GetId(), approval.GetId())
	assert.NotNil(t, approval.GetOutcome().GetConsumeTime())
}
