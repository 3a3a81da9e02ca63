package grpcapi

import (
	"context"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func everyRPC() (methods []string) {
	protoregistry.GlobalFiles.RangeFilesByPackage("approvald.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				methods = append(methods, "/"+string(service.FullName())+"/"+string(service.Methods().Get(j).Name()))
			}
		}
		return true
	})
	return methods
}

type oneCaller struct{ *access.Caller }

func (o oneCaller) Authenticate(string) *access.Caller { return o.Caller }

func admit(caller *access.Caller, method string) error {
	g := guard{authenticators: []Authenticator{oneCaller{caller}}, unconfirmed: noHold, leased: leased}
	_, err := g.admit(metadata.NewIncomingContext(context.Background(), metadata.Pairs("authorization", "Bearer x")), method)
	return err
}

func operator(scope string) *access.Caller {
	return &access.Caller{Role: access.Operator, Scopes: []string{scope}}
}

// signingIn is how one gets a token.
const signingIn = "GetProvider BeginSignIn FinishSignIn "

func TestEveryRPCHasARowAndNeedsAToken(t *testing.T) {
	require.NotEmpty(t, everyRPC())
	for _, method := range everyRPC() {
		assert.Contains(t, permissions, method)
		if !slices.Contains(strings.Fields(signingIn), path.Base(method)) {
			assert.Equal(t, fault.Unauthenticated, fault.ReasonOf(admit(nil, method)), method)
		}
	}
	assert.Equal(t, fault.Forbidden, fault.ReasonOf(admit(operator(access.ScopeAdmin), "/approvald.v1.ApprovalService/Unlisted")))
}

func TestEachLesserCallerGetsExactlyTheseRPCs(t *testing.T) {
	const (
		anyone    = "WhoAmI ConfirmHello "
		asking    = "RequestApproval GetApproval WaitApproval ConsumeApproval CancelApproval CancelRun ScreenAction ReadAttachment Notify "
		reviewing = "ResolveApproval ListApprovals ListHistory SubscribeApprovals RequestLegacyApproval FindLegacyApproval ResolveLegacyApproval Multiplex " +
			"SignOut PreviewGrant ListGrants RevokeGrant GetPushKey SetPushSubscription DeletePushSubscription SendTestPush " +
			"BeginPasskeyRegistration FinishPasskeyRegistration BeginPasskeyAssertion ListPasskeys RemovePasskey WatchChanges "
		reading = "GetJob ListJobs ListJobRuns WatchJobs ListSkills ListNodes GetNode WatchNodes ListTools "
	)
	runtime := operator(access.ScopeApprovals)
	runtime.Runtime = true
	for name, c := range map[string]struct {
		caller *access.Caller
		want   string
	}{
		"edge":     {&access.Caller{Role: access.Edge}, "CheckReady Connect WhoAmI"},
		"agent":    {&access.Caller{Role: access.Agent}, anyone + asking + "ListApprovals ListHistory SubscribeApprovals ReportSession GetNode PrepareRun RunApproved ListMessages AckMessages"},
		"channel":  {&access.Caller{Role: access.Channel}, anyone + "GetApproval ReadAttachment ListApprovals ResolveApproval AttachWorker RenewLease ReportTask GetCard AdoptCard PreviewGrant ListGrants RevokeGrant ResendCards RedeemChatInvite HandleMessage HandlePress"},
		"node":     {&access.Caller{Role: access.Node, Scopes: []string{access.ScopeAdmin}}, anyone + "ReportResult ReportProgress ReportEvent PublishTools PublishSkills DrainWork PullActions AckActions"},
		"reader":   {operator(access.ScopeRead), anyone + reading},
		"writer":   {operator(access.ScopeWrite), anyone + reading + "PrepareRun RunApproved InvokeNode InvokeTool EnqueueWork SendMessage"},
		"reviewer": {operator(access.ScopeApprovals), anyone + asking + reviewing},
		"runtime":  {runtime, anyone + asking + reviewing + "ReportSession"},
		"pairer": {operator(access.ScopePairing), anyone + "ListDevices WatchDevices ApprovePairing RejectPairing RenameDevice RemoveDevice " +
			"RotateDeviceToken RevokeDeviceToken ListNodes WatchNodes ApproveSurface RejectSurface RenameNode RemoveNode"},
	} {
		var admitted []string
		for _, method := range everyRPC() {
			if admit(c.caller, method) == nil {
				admitted = append(admitted, path.Base(method))
			}
		}
		assert.ElementsMatch(t, strings.Fields(signingIn+c.want), admitted, name)
	}
}

func noHold() bool { return false }

func leased() bool { return true }
