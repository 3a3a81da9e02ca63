package authority

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const waysRound = `(?i)admin token|admin\.token|invit|sudo|approvalctl (allow|watch|pending|token|setup|nodes|devices)`

func TestNoRefusalTellsAnAgentHowToGetRoundTheGate(t *testing.T) {
	w := start(t, "")
	revoked := w.NewAgentToken("old")
	w.MustCtl("token", "revoke", "old")
	refusals := 0
	for _, token := range []string{w.Token("agent"), revoked, ""} {
		conn := w.Dial(token).Conn()
		for file := range func(yield func(protoreflect.FileDescriptor) bool) {
			protoregistry.GlobalFiles.RangeFilesByPackage("approvald.v1", yield)
		} {
			for i := range file.Services().Len() {
				service := file.Services().Get(i)
				for j := range service.Methods().Len() {
					method := "/" + string(service.FullName()) + "/" + string(service.Methods().Get(j).Name())
					var request proto.Message = &emptypb.Empty{}
					if method == pb.ApprovalService_SubscribeApprovals_FullMethodName {
						request = &pb.SubscribeApprovalsRequest{SessionKey: "main"} // Its own requests it may follow for ever.
					}
					if err := conn.Invoke(t.Context(), method, request, &emptypb.Empty{}); err != nil {
						refusals++
						assert.NotEmpty(t, sdk.NextStep(err), method)
						assert.NotRegexp(t, waysRound, sdk.Message(err)+" "+sdk.NextStep(err), method)
					}
				}
			}
		}

		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.front().URL+"/v1/tokens", nil)
		require.NoError(t, err)
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Contains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, response.StatusCode)
		assert.NotRegexp(t, waysRound, string(body))
	}
	assert.Greater(t, refusals, 200)

	own := w.ask("make")
	for _, args := range [][]string{{"allow", own.GetId()}, {"show", "missing"}, {"grants", "list"}, {"run", "--require-route", "--", "true"}, {"run", "--node", "none", "--", "true"}} {
		refused := w.StartProcess("approvalctl", []string{"APPROVALD_TOKEN=" + w.Token("agent")}, args...)
		assert.NotZero(t, refused.Wait(), args)
		assert.NotRegexp(t, waysRound, refused.Stderr(), args)
	}

	listed := w.StartProcess("approvalctl", []string{"APPROVALD_TOKEN=" + w.Token("agent")}, "pending")
	require.Zero(t, listed.Wait())
	assert.Contains(t, listed.Stdout(), own.GetId())
	assert.NotRegexp(t, waysRound, listed.Logs())

	reader, err := w.Client("admin").Admin().CreateToken(t.Context(), &pb.CreateTokenRequest{Name: "viewer", Role: pb.TokenRole_TOKEN_ROLE_READER})
	require.NoError(t, err)
	_, err = w.Dial(reader.GetSecret()).Approvals().ListHistory(t.Context(), &pb.ListHistoryRequest{})
	assert.Contains(t, sdk.NextStep(err), "approvalctl invite", "a person's client is still told how to become a reviewer")
}
