package daemon

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/approvald/internal/identity"
)

func (s *served) create(req *pb.CreateTokenRequest) string {
	response, err := s.admin().CreateToken(s.as("admin"), req)
	require.NoError(s.t, err)
	return response.Secret
}

func TestAWrongTokenIsRefusedClearlyAndNeverLogged(t *testing.T) {
	s := serve(t, Options{})
	for _, ctx := range []context.Context{t.Context(), s.bearing("wrong-secret"), s.bearing(""), s.as("gateway")} {
		_, err := s.ask(ctx)
		assert.Equal(t, codes.Unauthenticated, status.Code(err))
		assert.NotEmpty(t, sdk.NextStep(err))
	}
	assert.Equal(t, 4, s.logs.FilterMessage("call refused").Len())
	assert.NotContains(t, fmt.Sprint(s.logs.All()), "wrong-secret")
}

func TestAReadOnlyTokenIsToldTheMissingScopeAndACommandThatFixesIt(t *testing.T) {
	s := serve(t, Options{})
	_, err := s.ask(s.bearing(s.create(&pb.CreateTokenRequest{Name: "viewer", Role: pb.TokenRole_TOKEN_ROLE_READER})))
	assert.ErrorContains(t, err, "missing scope: operator.approvals")
	assert.Contains(t, sdk.NextStep(err), "approvalctl token create NAME --role agent")

	approval, err := s.ask(s.bearing(s.create(&pb.CreateTokenRequest{Name: "ci", Role: pb.TokenRole_TOKEN_ROLE_AGENT})))
	require.NoError(t, err)
	assert.Equal(t, "ci", approval.Presentation.AgentId)
}

func TestAnAgentCannotAllowItsOwnRequestButCanCancelIt(t *testing.T) {
	s := serve(t, Options{})
	id := s.mustAsk().Id
	assert.Equal(t, codes.PermissionDenied, status.Code(s.allow(s.as("agent"), id)))
	s.conn = dial(t, s.Addresses()[0], insecure.NewCredentials())
	assert.Equal(t, codes.PermissionDenied, status.Code(s.allow(s.as("agent"), id)))
	assert.Equal(t, 2, s.logs.FilterMessage("call refused").FilterField(zap.String("id", id)).Len())

	cancelled, err := s.api().CancelApproval(s.as("agent"), &pb.CancelApprovalRequest{Id: id})
	require.NoError(t, err)
	assert.True(t, cancelled.Applied)
}

func TestRevokingATokenEndsItsStreamAndOutlivesARestart(t *testing.T) {
	s := serve(t, Options{})
	secret := s.create(&pb.CreateTokenRequest{Name: "laptop", Role: pb.TokenRole_TOKEN_ROLE_ADMIN})
	stream, err := s.api().SubscribeApprovals(s.bearing(secret), &pb.SubscribeApprovalsRequest{})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)
	for _, step := range []struct {
		name    string
		applied bool
	}{{"laptop", true}, {"laptop", false}, {"agent", true}} {
		response, err := s.admin().RevokeToken(s.as("admin"), &pb.RevokeTokenRequest{Token: step.name})
		require.NoError(t, err)
		assert.Equal(t, step.applied, response.Applied)
	}
	_, err = stream.Recv()
	assert.Equal(t, codes.Unauthenticated, status.Code(err))

	require.NoError(t, s.Close())
	stored, err := os.ReadFile(s.State.Ledger())
	require.NoError(t, err)
	assert.False(t, bytes.Contains(stored, []byte(identity.TokenPrefix)), "no token is stored in the clear")

	s = serve(t, Options{State: s.State})
	for _, revoked := range []string{secret, s.token("agent")} {
		_, err = s.ask(s.bearing(revoked))
		assert.Equal(t, codes.Unauthenticated, status.Code(err))
	}
	require.NoError(t, os.Remove(s.State.TokenFile("agent")))
	require.NoError(t, s.Reload())
	s.mustAsk()
}

func TestASettingReplacesAGeneratedTokenWhileItIsSet(t *testing.T) {
	s := serve(t, Options{})
	works := func(token string) bool {
		_, err := s.ask(s.bearing(token))
		return err == nil
	}
	s.TokenVariables = map[string]string{"APPROVALD_RUNTIME_TOKEN": "from-the-environment\n"}
	require.NoError(t, s.Reload())
	assert.True(t, works("from-the-environment"))
	assert.False(t, works(s.token("runtime")))

	s.TokenVariables = nil
	require.NoError(t, s.Reload())
	assert.False(t, works("from-the-environment"))
	assert.True(t, works(s.token("runtime")))
}

func TestATokenThatMakesNoSenseIsNotCreated(t *testing.T) {
	s := serve(t, Options{})
	agent := pb.TokenRole_TOKEN_ROLE_AGENT
	s.create(&pb.CreateTokenRequest{Name: "ci", Role: agent})
	for want, req := range map[string]*pb.CreateTokenRequest{
		"already is a token": {Name: "ci", Role: agent},
		"is not a name":      {Name: "C I", Role: agent},
		"is kept for":        {Name: "channel-qq", Role: agent},
		"role must be":       {Name: "x"},
		"needs a channel":    {Name: "x", Role: pb.TokenRole_TOKEN_ROLE_CHANNEL},
		"only an agent":      {Name: "x", Role: pb.TokenRole_TOKEN_ROLE_ADMIN, AgentId: "a"},
	} {
		_, err := s.admin().CreateToken(s.as("admin"), req)
		assert.ErrorContains(t, err, want)
	}
}

func TestATokensGrantsEndWithIt(t *testing.T) {
	s := serve(t, Options{})
	ask := func(ctx context.Context, command string) string {
		response, err := s.api().RequestApproval(ctx, &pb.RequestApprovalRequest{
			Action: sdk.Command("/", command), UseGrants: true, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
		})
		require.NoError(t, err)
		return response.Approval.Id
	}
	always := func(id string) {
		_, err := s.api().ResolveApproval(s.as("admin"), &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ALWAYS})
		require.NoError(t, err)
	}
	ci := s.bearing(s.create(&pb.CreateTokenRequest{Name: "ci", Role: pb.TokenRole_TOKEN_ROLE_AGENT}))
	always(ask(s.bearing(s.create(&pb.CreateTokenRequest{Name: "other", Role: pb.TokenRole_TOKEN_ROLE_AGENT})), "kept"))
	always(ask(s.as("agent"), "rotated"))
	always(ask(ci, "revoked"))
	late := ask(ci, "late")

	_, err := s.admin().RevokeToken(s.as("admin"), &pb.RevokeTokenRequest{Token: "ci"})
	require.NoError(t, err)
	always(late)
	require.NoError(t, os.Remove(s.State.TokenFile("agent")))
	require.NoError(t, s.Reload())

	list, err := pb.NewGrantServiceClient(s.conn).ListGrants(s.as("admin"), &pb.ListGrantsRequest{IncludeEnded: true})
	require.NoError(t, err)
	live := map[string]bool{}
	for _, grant := range list.Grants {
		live[grant.Subject] = grant.Live
	}
	assert.Equal(t, map[string]bool{"kept": true, "rotated": false, "revoked": false}, live)
}
