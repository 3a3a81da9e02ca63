package gateway_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnOversizedParamIsCalledByItsNameInTheProtocol(t *testing.T) {
	requester := start(t).Operator("approvals")
	for _, name := range []string{"warningText", "sessionKey", "agentId"} {
		fault := requester.Fails("exec.approval.request", params{"command": "ls", name: strings.Repeat("a", 20_000)})
		assert.Contains(t, fault.Message, name+" is over the limit")
	}
}
