package gateway

import (
	"testing"

	"github.com/stretchr/testify/assert"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

func TestEveryCauseOfANodeRefusalHasDetailsForGatewayClients(t *testing.T) {
	for number, name := range approvaldv1.NodeRefusalCause_name {
		cause := approvaldv1.NodeRefusalCause(number)
		// The protocol has no code for a reserved command, and only names it.
		if number != 0 && cause != approvaldv1.NodeRefusalCause_NODE_REFUSAL_CAUSE_COMMAND_RESERVED {
			assert.NotEmpty(t, nodeError(&approvaldv1.NodeRefusal{Cause: cause}, "refused").Details, name)
		}
	}
}
