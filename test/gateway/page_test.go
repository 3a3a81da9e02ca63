package gateway_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func (w *world) invite(args ...string) fields {
	return fields{"bootstrapToken": strings.TrimSpace(w.stack.MustCtl(append([]string{"invite"}, args...)...))}
}

func (w *world) signIn(args ...string) *gw.Client {
	return w.Connect(gw.Page(gw.NewDevice(), w.URL, w.invite(args...)))
}

func subscription(label, method string) params {
	return params{"stream": label, "method": "approvald.v1." + method}
}

func TestAnInviteSignsOneBrowserInAsItsReviewer(t *testing.T) {
	w := start(t)
	code := w.invite("Ana")
	page := w.Connect(gw.Page(gw.NewDevice(), w.URL, fields{"bootstrapToken": strings.ToLower(code["bootstrapToken"]) + " "}))
	assert.Equal(t, gw.Scopes("approvals", "read"), page.Hello.Each("auth.scopes", ""))
	assertDetail(t, w.Open(gw.Page(gw.NewDevice(), w.URL, code)).Refused(), "code", "AUTH_BOOTSTRAP_TOKEN_INVALID")

	page = w.Connect(gw.Page(page.Device(), w.URL, fields{"deviceToken": page.Hello.Str("auth.deviceToken")}))
	self := page.Bridge("DeviceService/WhoAmI", nil)
	assert.Equal(t, []any{"ana", page.Device().ID, nil}, []any{self.Get("reviewer"), self.Get("deviceId"), self.Get("admin")})
	id := w.stack.Open(sdk.Command("/srv", "make")).GetId()
	resolver := page.Bridge("ApprovalService/ResolveApproval", params{"id": id, "kind": "KIND_EXEC", "decision": "DECISION_DENY"}).At("approval.outcome.resolver")
	assert.Equal(t, []string{"ana", "page"}, []string{resolver.Str("name"), resolver.Str("surface")})
	assert.Equal(t, true, w.signIn("ben", "--admin").Bridge("DeviceService/WhoAmI", nil).Get("admin"))
}

func TestGuessingInviteCodesLocksTheSourceOut(t *testing.T) {
	w := start(t)
	for range 5 {
		w.Open(gw.Page(gw.NewDevice(), w.URL, fields{"bootstrapToken": "AAAA-AAAA-AA"})).Refused()
	}
	assertDetail(t, w.Open(gw.Page(gw.NewDevice(), w.URL, w.invite("ana"))).Refused(), "code", "AUTH_RATE_LIMITED")
}

func TestRemovingAReviewerSignsTheirBrowsersOut(t *testing.T) {
	w := start(t)
	page := w.signIn("ana")
	w.stack.MustCtl("reviewers", "remove", "ana")
	assert.Equal(t, 4001, page.CloseCode())
	w.Open(gw.Page(page.Device(), w.URL, fields{"deviceToken": page.Hello.Str("auth.deviceToken")})).Refused()
}

func TestABrowserWithoutACredentialAsksAndCollectsItsTokenOnce(t *testing.T) {
	w := start(t)
	admin := w.signIn("root", "--admin")
	admin.Must("approvald.subscribe", subscription("devices", "DeviceService/WatchDevices"))
	admin.Await("approvald.stream", "stream", "devices")

	browser := gw.Page(gw.NewDevice(), w.URL, nil)
	browser.Scopes = gw.Scopes("admin")
	waiting := w.Open(browser).Refused()
	id := waiting.Details.Str("requestId")
	assertDetail(t, waiting, "recommendedNextStep", "wait_then_retry")
	assertDetail(t, w.Open(browser).Refused(), "requestId", id)
	admin.Await("approvald.stream", "message.event.requested.id", id)
	admin.Bridge("DeviceService/ApprovePairing", params{"requestId": id, "reviewer": "ben"})

	assert.Equal(t, gw.Scopes("approvals", "read"), w.Connect(browser).Hello.Each("auth.scopes", ""))
	assertDetail(t, w.Open(browser).Refused(), "code", "PAIRING_REQUIRED")
}

func TestARevokedAdminThatAsksAgainComesBackAsAReviewerOnly(t *testing.T) {
	w := start(t)
	device := w.signIn("root", "--admin").Device()
	w.stack.MustCtl("devices", "revoke", device.ID)
	w.stack.MustCtl("devices", "approve", w.Open(gw.Page(device, w.URL, nil)).Refused().Details.Str("requestId"))
	assert.Equal(t, gw.Scopes("approvals", "read"), w.Connect(gw.Page(device, w.URL, nil)).Hello.Each("auth.scopes", ""))
}

func TestThePageIsNeverPairedSilentlyAndItsRequestsAreBounded(t *testing.T) {
	w := start(t)
	assertDetail(t, w.Open(gw.Page(gw.NewDevice(), w.URL, fields{"token": w.stack.Token("gateway")})).Refused(), "code", "PAIRING_REQUIRED")
	for range 5 {
		assertDetail(t, w.Open(gw.Page(gw.NewDevice(), w.URL, nil)).Refused(), "code", "PAIRING_REQUIRED")
	}
	assertDetail(t, w.Open(gw.Page(gw.NewDevice(), w.URL, nil)).Refused(), "code", "AUTH_RATE_LIMITED")
	w.signIn("ana")
}

func TestThePageIsARouteOnlyWhileItSubscribes(t *testing.T) {
	w := start(t)
	page, requester := w.signIn("root", "--admin"), w.Operator("approvals")
	routed := func() bool {
		return requester.Must("exec.approval.request", params{"command": "ls", "twoPhase": true}).Str("status") == "accepted"
	}
	assert.False(t, routed())

	page.Must("approvald.subscribe", subscription("inbox", "ApprovalService/SubscribeApprovals"))
	page.Await("approvald.stream", "stream", "inbox")
	assert.True(t, routed())
	page.Await("approvald.stream", "message.event.approval.status", "STATUS_PENDING")
	assert.Empty(t, page.Received("exec.approval.requested"))

	page.Must("approvald.unsubscribe", params{"stream": "inbox"})
	teststack.Await(t, "the page to stop being a route", func() bool { return !routed() })
}

func TestTheBridgeReportsReasonsAndHidesInnerServices(t *testing.T) {
	w := start(t)
	page := w.signIn("ana")
	call := func(method string, request params) *gw.Error {
		return page.Fails("approvald.call", params{"method": method, "request": request})
	}
	for _, method := range []string{
		"approvald.v1.GatewayService/ConfirmHello", "approvald.v1.GatewayService/Connect", "approvald.v1.ChannelService/GetCard",
		"grpc.health.v1.Health/Check", "approvald.v1.ApprovalService/Nothing", "approvald.v1.ApprovalService", "/",
	} {
		assert.Equal(t, "unknown method: "+method, call(method, nil).Message)
	}
	missing := call("approvald.v1.ApprovalService/GetApproval", params{"id": "nothing"})
	assertDetail(t, missing, "reason", "ERROR_REASON_NOT_FOUND")
	assert.NotEmpty(t, missing.Details.Str("nextStep"))
	assert.Equal(t, "FORBIDDEN", call("approvald.v1.AdminService/CreateToken", params{"name": "mine"}).Code)
	assert.Contains(t, call("approvald.v1.ApprovalService/GetApproval", params{"idd": "x"}).Message, "idd")

	page.Must("approvald.subscribe", subscription("devices", "DeviceService/WatchDevices"))
	assert.Equal(t, true, page.Await("approvald.stream", "error.details.reason", "ERROR_REASON_FORBIDDEN").Get("end"))
}
