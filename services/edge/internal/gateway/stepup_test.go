package gateway

import (
	"testing"

	"github.com/stretchr/testify/assert"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

func TestAStepUpRequestOffersGatewayClientsTheLinkAndDeny(t *testing.T) {
	shown := asGatewayShows(&approvaldv1.Approval{StepUp: true, Url: "https://gate.example/approve/a", Presentation: &approvaldv1.Presentation{
		Kind:      &approvaldv1.Presentation_Exec{Exec: &approvaldv1.ExecPresentation{Command: "make deploy"}},
		Decisions: []approvaldv1.Decision{approvaldv1.Decision_DECISION_ALLOW_ONCE, deny},
	}}).GetPresentation()
	assert.Equal(t, []string{"deny"}, offerOf(shown).AllowedDecisions)
	assert.Contains(t, shown.GetExec().GetWarning(), "use a passkey at https://gate.example/approve/a")
}
