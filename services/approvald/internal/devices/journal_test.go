package devices

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// deviceEntries returns the type and the kind of actor of each entry about devices, oldest first.
func (r *rig) deviceEntries() (all []string) {
	page, err := r.Journal.List(r.t.Context(), &pb.ListJournalRequest{Type: "device"})
	require.NoError(r.t, err)
	for _, entry := range slices.Backward(page.Entries) {
		all = append(all, entry.Type+" by "+entry.Actor.Kind)
	}
	return all
}

func TestAskingToPairAndSigningInLeaveNoEntryButEachDecisionLeavesOne(t *testing.T) {
	r, remote, local := newRig(t), newTestDevice(), newTestDevice()
	r.admin.TokenID = "admin"
	ask := func() string {
		refused, _ := r.visit(r.withShared(remote, "192.0.2.1"))
		return refused.GetPairing().GetRequestId()
	}
	succeeds := func(_ any, err error) { require.NoError(t, err) }
	first := ask()
	assert.Empty(t, r.deviceEntries())

	succeeds(r.RejectPairing(r.admin, &pb.RejectPairingRequest{RequestId: first}))
	succeeds(r.ApprovePairing(r.admin, &pb.ApprovePairingRequest{RequestId: ask()}))
	for range 2 {
		_, caller := r.visit(r.withShared(local, ""))
		require.NotNil(t, caller)
		r.pass(time.Hour)
	}
	succeeds(r.RenameDevice(r.admin, &pb.RenameDeviceRequest{DeviceId: remote.ID, Label: "build box"}))
	succeeds(r.RotateDeviceToken(r.admin, &pb.RotateDeviceTokenRequest{DeviceId: remote.ID, Role: RoleNode}))
	for range 2 {
		succeeds(r.RevokeDeviceToken(r.admin, &pb.RevokeDeviceTokenRequest{DeviceId: remote.ID, Role: RoleNode}))
	}
	succeeds(r.RemoveDevice(r.admin, &pb.RemoveDeviceRequest{DeviceId: remote.ID}))
	assert.Equal(t, []string{
		"device.rejected by token", "device.paired by token", "device.paired by device", "device.renamed by token",
		"device.token-rotated by token", "device.token-revoked by token", "device.removed by token",
	}, r.deviceEntries())
}
