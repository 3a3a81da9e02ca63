package devices

import (
	"fmt"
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

// appends returns the type and the actor of each entry that change appends, and the entries as text.
func (r *rig) appends(change func()) (added []string, text string) {
	list := func() []*pb.JournalEntry {
		page, err := r.Journal.List(r.t.Context(), &pb.ListJournalRequest{PageSize: 100})
		require.NoError(r.t, err)
		slices.Reverse(page.Entries)
		return page.Entries
	}
	before := len(list())
	change()
	entries := list()[before:]
	for _, entry := range entries {
		added = append(added, entry.Type+" by "+entry.Actor.Kind+" "+entry.Actor.Id)
	}
	return added, fmt.Sprint(entries)
}

func TestASetupCodeIsJournaledWhenMadeAndWhenRedeemedWithoutItsSecret(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	r.admin.TokenID = "admin"
	var auth *pb.GatewayCredentials
	added, text := r.appends(func() {
		_, auth = r.setupCode()
		require.Zero(t, r.code(r.request(device, "203.0.113.9", auth)))
		require.NotZero(t, r.code(r.request(newTestDevice(), "203.0.113.9", auth)))
	})
	assert.ElementsMatch(t, []string{"setup-code.created by token admin", "setup-code.redeemed by device " + device.ID, "device.paired by device " + device.ID}, added)
	assert.NotContains(t, text, auth.BootstrapToken)
}

func TestABrowserThatRedeemsAnInviteIsJournaledAsItsReviewer(t *testing.T) {
	r := newRig(t)
	invite, err := r.People.CreateInvite(r.admin, &pb.CreateInviteRequest{Reviewer: "ana"})
	require.NoError(t, err)
	b := &browser{rig: r, device: newTestDevice(), token: invite.GetCode()}
	request := b.handshake("tab")
	request.Params.Auth = &pb.GatewayCredentials{BootstrapToken: invite.GetCode()}
	added, text := r.appends(func() { require.Zero(t, r.code(request)) })
	by := " by device " + b.device.ID
	assert.Equal(t, []string{"invite.redeemed" + by, "reviewer.enrolled" + by, "device.paired" + by}, added)
	assert.NotContains(t, text, invite.GetCode())
	byName, err := r.Journal.List(t.Context(), &pb.ListJournalRequest{Actor: "ana"})
	require.NoError(t, err)
	assert.Len(t, byName.Entries, len(added))
}

func TestSigningOutIsJournaledOnceAsTheBrowsersOwnChange(t *testing.T) {
	r := newRig(t)
	b := r.browser()
	added, text := r.appends(func() {
		for _, token := range []string{"wrong", b.token, b.token} {
			b.signOut(token)
		}
	})
	assert.Equal(t, []string{"device.signed-out by device " + b.device.ID}, added)
	assert.NotContains(t, text, b.token)
}
