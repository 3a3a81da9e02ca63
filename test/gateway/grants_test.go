package gateway_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADevicesGrantsEndWithItsPairing(t *testing.T) {
	w := start(t)
	admin, device := w.localCLI("admin"), w.Reviewer()
	id := device.Bridge("ApprovalService/RequestApproval", params{
		"action": params{"exec": params{"command": "ls"}}, "useGrants": true, "delivery": params{"waiveRoute": true},
	}).Str("approval.id")
	admin.Must("approval.resolve", params{"id": id, "kind": "exec", "decision": "allow-always"})
	assert.Len(t, admin.Bridge("GrantService/ListGrants", nil).List("grants"), 1)
	admin.Must("device.pair.remove", params{"deviceId": device.Device().ID})
	assert.Empty(t, admin.Bridge("GrantService/ListGrants", nil).List("grants"))
}
