package devices

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// rig is a Service on a real ledger, with a clock that only the test moves.
type rig struct {
	*Service
	t       *testing.T
	elapsed atomic.Int64
	admin   *access.Caller
	shared  string
}

// nothingRests is the cascade where there are no requests or grants.
type nothingRests struct{ identity.Cascade }

func (nothingRests) DeviceTokenEnded(*ledger.Tx, string) error    { return nil }
func (nothingRests) KeepVotes(*ledger.Tx, access.Requester) error { return nil }
func (nothingRests) DeviceRevoked(*ledger.Tx, string) error       { return nil }
func (nothingRests) EnrolmentEnded(*ledger.Tx) error              { return nil }
func (nothingRests) ResyncInboxes(access.Identity)                {}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	l, err := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"), func() time.Time {
		return time.UnixMilli(1_800_000_000_000).Add(time.Duration(r.elapsed.Load()))
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	options := Options{Ledger: l, Key: keyring.New("key"), Connections: connections.New(nil), SilentPairing: true, Log: zap.NewNop()}
	directory, err := identity.OpenDirectory(l.Reader(t.Context()))
	require.NoError(t, err)
	options.Journal, err = journal.Open(t.Context(), l, options.Key, directory, filepath.Join(t.TempDir(), "head"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, options.Journal.Close()) })
	identities := identity.Options{Ledger: l, Journal: options.Journal, Key: options.Key, Cascade: nothingRests{}}
	options.People, options.Cascade = identity.NewPeople(directory, identities), nothingRests{}
	options.Tokens, err = identity.OpenTokens(t.Context(), directory, identities)
	require.NoError(t, err)
	admin := &access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}, Credential: access.NewCredential()}
	shared, err := options.Tokens.Create(admin, &pb.CreateTokenRequest{Name: "shared", Role: pb.TokenRole_TOKEN_ROLE_GATEWAY})
	require.NoError(t, err)
	r.Service, r.admin, r.shared = New(options), admin, shared.GetSecret()
	return r
}

func (r *rig) pass(d time.Duration) { r.elapsed.Add(int64(d)) }

// request returns a node's handshake from an address, or from this machine without one, signed in the v2 form.
func (r *rig) request(device *testDevice, ip string, auth *pb.GatewayCredentials) *pb.ConnectRequest {
	now := r.Ledger.Now().Time().UnixMilli()
	signature := device.Sign("v2", device.ID, "node-host", "node", "node", "", strconv.FormatInt(now, 10),
		auth.GetToken()+auth.GetDeviceToken()+auth.GetBootstrapToken(), "nonce")
	return &pb.ConnectRequest{
		Handshake: &pb.Handshake{Nonce: "nonce", ClientIp: ip, Local: ip == ""},
		Params: &pb.ConnectParams{
			Client: &pb.GatewayClient{Id: "node-host", Mode: "node", Platform: "linux"}, Role: "node", Auth: auth,
			Device: &pb.DeviceProof{Id: device.ID, PublicKey: device.PublicKey, Signature: signature, SignedAtMs: now, Nonce: "nonce"},
		},
	}
}

// visit makes a handshake and leaves again. It returns the refusal, or else the admitted caller.
func (r *rig) visit(request *pb.ConnectRequest) (refused *refusal, caller *access.Caller) {
	ctx, leave := context.WithCancel(r.t.Context())
	defer leave()
	err := r.Connect(ctx, request, func(response *pb.ConnectResponse) error {
		refused, caller = response.GetRefused(), r.Connections.Authenticate(response.GetHello().GetConnectionToken())
		leave()
		return nil
	})
	if caller == nil {
		require.NoError(r.t, err)
	}
	return refused, caller
}

func (r *rig) code(request *pb.ConnectRequest) pb.HandshakeCause {
	refused, _ := r.visit(request)
	return refused.GetCause()
}

func (r *rig) withShared(device *testDevice, ip string) *pb.ConnectRequest {
	return r.request(device, ip, &pb.GatewayCredentials{Token: r.shared})
}

func TestEachFlawInAProofHasItsOwnCode(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	for code, spoil := range map[pb.HandshakeCause]func(*pb.ConnectRequest){
		pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_DEVICE_ID: func(c *pb.ConnectRequest) { c.Params.Device.PublicKey = "short" },
		pb.HandshakeCause_HANDSHAKE_CAUSE_STALE_SIGNATURE: func(c *pb.ConnectRequest) { c.Params.Device.SignedAtMs += 120_001 },
		pb.HandshakeCause_HANDSHAKE_CAUSE_NO_NONCE:        func(c *pb.ConnectRequest) { c.Params.Device.Nonce = " " },
		pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_NONCE:     func(c *pb.ConnectRequest) { c.Handshake.Nonce = "another socket's" },
		pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_SIGNATURE: func(c *pb.ConnectRequest) { c.Params.Role = "operator" },
	} {
		request := r.withShared(device, "")
		spoil(request)
		assert.Equal(t, code, r.code(request))
	}
}

func TestAPublicKeyMayBePEMOrPlainBase64(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	raw := decodeBase64(device.PublicKey)
	der, err := x509.MarshalPKIXPublicKey(ed25519.PublicKey(raw))
	require.NoError(t, err)
	for _, form := range []string{string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), base64.StdEncoding.EncodeToString(raw)} {
		request := r.withShared(device, "")
		request.Params.Device.PublicKey = form
		assert.Zero(t, r.code(request))
	}
}

func TestALockoutCoversOneKindOfCredentialAndEnds(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	guess := func(ip string, times int) {
		for range times {
			require.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_TOKEN_WITH_DEVICE, r.code(r.request(device, ip, &pb.GatewayCredentials{Token: "guess"})))
		}
	}
	guess("", 20)
	require.Zero(t, r.code(r.withShared(device, "")), "local programs are never locked out")
	guess("2001:db8::1", 9)
	r.pass(time.Minute)
	guess("2001:db8::1", 9)
	require.Zero(t, r.code(r.withShared(device, "2001:db8::1")), "success clears the count")

	guess("2001:db8::1", 10)
	assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_RATE_LIMITED, r.code(r.withShared(device, "2001:db8::2")))
	record, err := readRecord(r.Ledger.Reader(t.Context()), device.ID)
	require.NoError(t, err)
	assert.Zero(t, r.code(r.request(device, "2001:db8::1", &pb.GatewayCredentials{Token: r.secret(device.ID, record.live(RoleNode))})))
	r.pass(lockoutTime)
	assert.Zero(t, r.code(r.withShared(device, "2001:db8::1")))
}

func TestTheLockoutsMemoryIsBounded(t *testing.T) {
	r := newRig(t)
	for i := range maxCounters + 100 {
		r.lockout.countFailure(counterKey{source: fmt.Sprint(i)})
	}
	assert.Len(t, r.lockout.counters, maxCounters)
}

func TestAPairingRequestExpires(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	first, _ := r.visit(r.withShared(device, "203.0.113.9"))
	r.pass(requestLifetime)
	_, err := r.ApprovePairing(r.admin, &pb.ApprovePairingRequest{RequestId: first.GetPairing().GetRequestId()})
	assert.Equal(t, fault.NotFound, fault.ReasonOf(err))
	second, _ := r.visit(r.withShared(device, "203.0.113.9"))
	assert.NotEqual(t, first.GetPairing().GetRequestId(), second.GetPairing().GetRequestId())
	_, err = r.ApprovePairing(r.admin, &pb.ApprovePairingRequest{RequestId: second.GetPairing().GetRequestId()})
	assert.NoError(t, err)
}

func TestARemovalStopsAWriteWhoseSocketHasClosedButTheCloseAloneDoesNot(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	_, caller := r.visit(r.withShared(device, ""))
	write := func() error { return r.Ledger.WriteFor(caller, func(*ledger.Tx) error { return nil }) }
	require.Nil(t, r.Connections.ByID(caller.ConnectionID))
	require.NoError(t, write())
	_, err := r.RemoveDevice(r.admin, &pb.RemoveDeviceRequest{DeviceId: device.ID})
	require.NoError(t, err)
	assert.ErrorIs(t, write(), fault.ErrRevoked)
}

func (r *rig) setupCode() (id string, auth *pb.GatewayCredentials) {
	setup, err := r.CreateSetupCode(r.admin, &pb.CreateSetupCodeRequest{Access: pb.SetupAccess_SETUP_ACCESS_NODE, Url: "wss://example.com"})
	require.NoError(r.t, err)
	var content struct{ BootstrapToken string }
	require.NoError(r.t, json.Unmarshal(decodeBase64(setup.GetCode()), &content))
	return setup.GetSetupId(), &pb.GatewayCredentials{BootstrapToken: content.BootstrapToken}
}

func TestASetupCodeExpires(t *testing.T) {
	r := newRig(t)
	_, auth := r.setupCode()
	r.pass(setupLifetime)
	assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_CODE, r.code(r.request(newTestDevice(), "203.0.113.9", auth)))
}

func TestAnUnconfirmedHelloSpendsTheCodeAndIsAnnouncedAsUncertain(t *testing.T) {
	r, device := newRig(t), newTestDevice()
	id, auth := r.setupCode()
	mailbox := connections.NewMailbox[*pb.WatchDevicesResponse]()
	r.watchers.Store(mailbox, r.admin)
	require.Zero(t, r.code(r.request(device, "203.0.113.9", auth)))
	assert.Equal(t, pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_CODE, r.code(r.request(device, "203.0.113.9", auth)))

	var announced *pb.SetupOutcome
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	_ = mailbox.Drain(ctx, nil, func(message *pb.WatchDevicesResponse) error {
		announced = message.GetEvent().GetSetup()
		if announced != nil {
			stop()
		}
		return nil
	})
	assert.Equal(t, []any{id, false}, []any{announced.GetSetupId(), announced.GetDelivered()})
	for _, deviceID := range []string{device.ID, ""} {
		status, err := r.GetSetupStatus(t.Context(), &pb.GetSetupStatusRequest{SetupId: id})
		require.NoError(t, err)
		assert.Equal(t, []any{deviceID, false}, []any{status.GetOutcome().GetDeviceId(), status.GetOutcome().GetDelivered()})
		r.pass(outcomeLifetime)
	}
}

func TestEveryPairingRefusalFitsACloseFrame(t *testing.T) {
	for _, text := range pairingTexts {
		assert.LessOrEqual(t, len("pairing required: "+text+" (requestId: "+strings.Repeat("x", 36)+")"), 123)
	}
}
