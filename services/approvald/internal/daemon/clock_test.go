package daemon

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// knock is a remote node's handshake.
func (s *served) knock(device *testDevice, auth *pb.GatewayCredentials) *pb.ConnectResponse {
	now := s.Now().UnixMilli()
	signature := device.Sign("v2", device.ID, "node-host", "node", "node", "", strconv.FormatInt(now, 10), auth.GetToken()+auth.GetBootstrapToken(), "nonce")
	stream, err := pb.NewGatewayServiceClient(s.conn).Connect(s.as("edge"), &pb.ConnectRequest{
		Handshake: &pb.Handshake{Nonce: "nonce", ClientIp: "192.0.2.1"},
		Params: &pb.ConnectParams{
			Client: &pb.GatewayClient{Id: "node-host", Mode: "node", Platform: "linux"}, Role: "node", Auth: auth,
			Device: &pb.DeviceProof{Id: device.ID, PublicKey: device.PublicKey, Signature: signature, SignedAtMs: now, Nonce: "nonce"},
		},
	})
	require.NoError(s.t, err)
	response, err := stream.Recv()
	require.NoError(s.t, err)
	return response
}

// timed makes things that last between 5 minutes and an hour. Each returns a way to try whether it still holds.
var timed = map[string]func(s *served) (holds func() bool){
	"a grant": func(s *served) func() bool {
		ask := func() *pb.Approval {
			response, err := s.api().RequestApproval(s.as("agent"), &pb.RequestApprovalRequest{
				Action: sdk.Command("/srv", "make"), UseGrants: true, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
			})
			require.NoError(s.t, err)
			return response.GetApproval()
		}
		_, err := s.api().ResolveApproval(s.as("admin"), &pb.ResolveApprovalRequest{
			Id: ask().GetId(), Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ALWAYS, Grant: &pb.GrantTerms{Lifetime: durationpb.New(time.Hour)},
		})
		require.NoError(s.t, err)
		return func() bool { return ask().GetStatus() == pb.Status_STATUS_ALLOWED }
	},
	"an invite": func(s *served) func() bool {
		_, err := s.admin().CreateInvite(s.as("admin"), &pb.CreateInviteRequest{Reviewer: "ana"})
		require.NoError(s.t, err)
		return func() bool {
			list, err := s.admin().ListInvites(s.as("admin"), &pb.ListInvitesRequest{})
			require.NoError(s.t, err)
			return len(list.GetInvites()) > 0
		}
	},
	"a pairing request": func(s *served) func() bool {
		refusal := s.knock(newTestDevice(), &pb.GatewayCredentials{Token: s.token("gateway")}).GetRefused()
		id := refusal.GetPairing().GetRequestId()
		return func() bool {
			_, err := pb.NewDeviceServiceClient(s.conn).ApprovePairing(s.as("admin"), &pb.ApprovePairingRequest{RequestId: id})
			return err == nil
		}
	},
	"a setup code": func(s *served) func() bool {
		code, err := pb.NewDeviceServiceClient(s.conn).CreateSetupCode(s.as("admin"), &pb.CreateSetupCodeRequest{
			Access: pb.SetupAccess_SETUP_ACCESS_NODE, Url: "wss://approvals.example",
		})
		require.NoError(s.t, err)
		text, err := base64.RawURLEncoding.DecodeString(code.GetCode())
		require.NoError(s.t, err)
		var content struct{ BootstrapToken string }
		require.NoError(s.t, json.Unmarshal(text, &content))
		return func() bool {
			return s.knock(newTestDevice(), &pb.GatewayCredentials{BootstrapToken: content.BootstrapToken}).GetHello() != nil
		}
	},
}

func TestSettingTheClockGivesNothingMoreTime(t *testing.T) {
	const day = 24 * time.Hour
	// A step is measured between two clocks, and a busy machine can pause between their readings.
	const margin = time.Minute
	for thing, create := range timed {
		for name, c := range map[string]struct {
			steps []time.Duration
			holds bool
		}{
			"survives a clock set back":             {[]time.Duration{-day}, true},
			"ends on time after that":               {[]time.Duration{-day, time.Hour + margin}, false},
			"ends with a clock set forward":         {[]time.Duration{day}, false},
			"stays ended once that is put to right": {[]time.Duration{day, -day}, false},
		} {
			t.Run(thing+" "+name, func(t *testing.T) {
				var offset atomic.Int64
				s := serve(t, Options{Now: func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }})
				holds := create(s)
				for _, step := range c.steps {
					offset.Add(int64(step))
					require.NoError(t, s.Healthy(), "any write")
				}
				assert.Equal(t, c.holds, holds())
			})
		}
	}
}

func TestAnIdleDaemonNoticesAClockSetBack(t *testing.T) {
	var offset atomic.Int64
	s := serve(t, Options{Now: func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }})
	offset.Store(int64(-time.Hour))
	require.Eventually(t, func() bool { return s.logs.FilterMessageSnippet("set back").Len() == 1 }, time.Minute, 10*time.Millisecond, "the warning")
}
