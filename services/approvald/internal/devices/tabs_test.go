package devices

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

type browser struct {
	*rig
	device *testDevice
	token  string
}

func (r *rig) browser() *browser {
	b := &browser{rig: r, device: newTestDevice()}
	refused, _ := r.visit(b.handshake(""))
	_, err := r.ApprovePairing(r.admin, &pb.ApprovePairingRequest{RequestId: refused.GetPairing().GetRequestId()})
	require.NoError(r.t, err)
	record, err := readRecord(r.Ledger.Reader(r.t.Context()), b.device.ID)
	require.NoError(r.t, err)
	b.token = r.secret(record.ID, record.live(RoleOperator))
	return b
}

func (b *browser) handshake(instance string, caps ...string) *pb.ConnectRequest {
	now := b.Ledger.Now().Time().UnixMilli()
	signature := b.device.Sign("v2", b.device.ID, controlUI, "ui", RoleOperator, "", strconv.FormatInt(now, 10), b.token, "nonce")
	return &pb.ConnectRequest{
		Handshake: &pb.Handshake{Nonce: "nonce", Local: true, Origin: "http://localhost", OriginAllowed: true},
		Params: &pb.ConnectParams{
			Client: &pb.GatewayClient{Id: controlUI, Mode: "ui", Platform: "web", InstanceId: instance}, Role: RoleOperator,
			Caps: append(caps, capPage), Auth: &pb.GatewayCredentials{DeviceToken: b.token},
			Device: &pb.DeviceProof{Id: b.device.ID, PublicKey: b.device.PublicKey, Signature: signature, SignedAtMs: now, Nonce: "nonce"},
		},
	}
}

// tab returns the caller of a connection that has closed again, as a call that is still under way has it.
func (b *browser) tab(instance string, caps ...string) *access.Caller {
	refused, caller := b.visit(b.handshake(instance, caps...))
	require.NotNil(b.t, caller, "%v", refused)
	return caller
}

func (b *browser) signOut(token string) pb.HandshakeCause {
	request := b.handshake(b.device.ID, capSignOut)
	request.Params.Device, request.Params.Auth.DeviceToken = nil, token
	return b.code(request)
}

func (r *rig) writeAs(caller *access.Caller) error {
	return r.Ledger.WriteFor(caller, func(*ledger.Tx) error { return nil })
}

func TestAHandshakeShutsOutOnlyWhatItsBrowserGaveUp(t *testing.T) {
	r := newRig(t)
	ana, ben := r.browser(), r.browser()
	stalled, open, bens := ana.tab("stalled"), ana.tab("open", capKeep+"stalled"), ben.tab("stalled")
	require.NoError(t, r.writeAs(stalled), "a closed socket alone cancels nothing")

	next := ana.tab("next", capKeep+"open")
	assert.ErrorIs(t, r.writeAs(stalled), fault.ErrRevoked)
	for _, caller := range []*access.Caller{open, bens, next} {
		assert.NoError(t, r.writeAs(caller))
	}
}

func TestSigningOutTakesTheDevicesOwnToken(t *testing.T) {
	r := newRig(t)
	ana, ben := r.browser(), r.browser()
	anas, bens := ana.tab("a"), ben.tab("b")
	for _, wrong := range []string{"", ben.token} {
		assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_SIGNED_OUT, ana.signOut(wrong))
		require.NoError(t, r.writeAs(anas))
	}

	assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_SIGNED_OUT, ana.signOut(ana.token))
	assert.ErrorIs(t, r.writeAs(anas), fault.ErrRevoked)
	assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_DEVICE_TOKEN, r.code(ana.handshake("again")))
	assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_SIGNED_OUT, ana.signOut(ana.token), "a repeat after a lost reply")
	assert.NoError(t, r.writeAs(bens))
}
