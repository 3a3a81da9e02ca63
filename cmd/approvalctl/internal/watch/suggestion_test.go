package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestTheSuggestionIsTheFirstChoice(t *testing.T) {
	d := newDesk("r1")
	offer := d.current.GetPresentation().GetGrantOffer()
	offer.Session, offer.Suggestion = true, &approvaldv1.Suggestion{Subjects: []string{"edits in this project"}}

	d.answer("A")
	d.answer("s")
	d.answer("w")

	require.Len(t, d.previews, 3)
	assert.True(t, d.previews[0].GetSuggested() && d.previews[0].GetSessionOnly())
	assert.True(t, d.previews[1].GetSuggested() && !d.previews[1].GetSessionOnly())
	assert.Empty(t, d.previews[2].String(), "then comes the exact grant")
}

func TestACallThatTheGateDeniedStaysInTheHeading(t *testing.T) {
	d := newDesk("r1", "r2")
	for id, quiet := range map[string]bool{"first": false, "repeat": true} {
		d.apply(sdk.Update{Event: &approvaldv1.ApprovalEvent{Quiet: quiet, Approval: &approvaldv1.Approval{
			Id: id, Status: approvaldv1.Status_STATUS_DENIED, Outcome: &approvaldv1.Outcome{Rule: "self-guard"},
		}}}, d.now)
	}
	d.typeIn("j")
	assert.Contains(t, d.screen(), "first denied")
	assert.NotContains(t, d.screen(), "repeat")
}
