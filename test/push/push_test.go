package push_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/fakepush"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

type world struct {
	*teststack.Stack
	t       *testing.T
	edge    *teststack.Edge
	service *fakepush.Server
}

func newWorld(t *testing.T, routes string) *world {
	t.Parallel()
	w := &world{t: t, service: fakepush.New(t)}
	w.Stack = teststack.New(t, teststack.Options{Config: w.config(routes)})
	w.edge = w.StartEdge()
	return w
}

func (w *world) config(routes string) string {
	return fmt.Sprintf("push: {allowed_hosts: [%q]}\nroutes: [%s]\n", w.service.Host, routes)
}

// browser is a signed-in page with notifications on. It follows no inbox, so only push makes it a route.
type browser struct {
	*gatewaytest.Client
	*fakepush.Subscription
	t *testing.T
}

func (w *world) browser(reviewer string) *browser {
	w.t.Helper()
	invite, err := w.Client("admin").Admin().CreateInvite(w.t.Context(), &pb.CreateInviteRequest{Reviewer: reviewer})
	require.NoError(w.t, err)
	page := w.edge.Connect(gatewaytest.Page(gatewaytest.NewDevice(), w.edge.URL, map[string]string{"bootstrapToken": invite.GetCode()}))
	key, err := base64.StdEncoding.DecodeString(page.Bridge("PushService/GetPushKey", nil).Str("publicKey"))
	require.NoError(w.t, err)
	b := &browser{Client: page, Subscription: w.service.Subscribe(key), t: w.t}
	b.Bridge("PushService/SetPushSubscription", b.params())
	return b
}

func (b *browser) params() gatewaytest.Params {
	return gatewaytest.Params{"endpoint": b.Endpoint, "p256dh": b.P256DH, "auth": b.Auth}
}

func (b *browser) refusal(method string, request gatewaytest.Params) *gatewaytest.Error {
	b.t.Helper()
	return b.Fails("approvald.call", gatewaytest.Params{"method": "approvald.v1.PushService/" + method, "request": request})
}

type message struct{ ID, Title, Body string }

// await waits for n messages, and returns all so far. They come in order, so none from before the last can be missing.
func (b *browser) await(n int) (messages []message) {
	b.t.Helper()
	teststack.Await(b.t, "pushes", func() bool { return len(b.Messages()) >= n })
	for _, pushed := range b.Messages() {
		var m message
		require.NoError(b.t, json.Unmarshal([]byte(pushed.Text), &m))
		messages = append(messages, m)
	}
	return messages
}

func (b *browser) awaitIDs(n int) (ids []string) {
	b.t.Helper()
	for _, m := range b.await(n) {
		ids = append(ids, m.ID)
	}
	return ids
}

// ask needs a route. Each id makes a different command.
func (w *world) ask(token, id string) *pb.RequestApprovalResponse {
	w.t.Helper()
	return w.request(token, &pb.RequestApprovalRequest{Id: id, Action: sdk.Command("/srv", "echo", id)})
}

func (w *world) request(token string, request *pb.RequestApprovalRequest) *pb.RequestApprovalResponse {
	w.t.Helper()
	response, err := w.Dial(token).Approvals().RequestApproval(w.t.Context(), request)
	require.NoError(w.t, err)
	return response
}

func (w *world) hasRoute() bool {
	w.t.Helper()
	return w.ask(w.Token("agent"), sdk.NewID()).GetApproval().GetOutcome().GetReason() != pb.Reason_REASON_NO_ROUTE
}

func TestPushIsARouteAndCarriesNothingOfTheRequest(t *testing.T) {
	w := newWorld(t, "")
	require.False(t, w.hasRoute())
	ana, agent := w.browser("ana"), w.NewAgentToken("deployer")

	response := w.request(agent, &pb.RequestApprovalRequest{Id: "a", Action: sdk.Command("/srv/payroll", "rm", "-rf", "salaries")})
	assert.Equal(t, pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER, response.GetRoute())
	w.request(agent, &pb.RequestApprovalRequest{Id: "b", Action: sdk.ToolCall("send_mail", "Mail the salaries", []byte(`{"to":"all"}`))})

	ana.await(2)
	pushed := ana.Messages()
	assert.JSONEq(t, `{"id": "a", "title": "Approval needed", "body": "deployer wants to run a command. It is flagged as risky.",
		"title_zh": "需要审批", "body_zh": "deployer 请求运行命令。该请求被标记为有风险。"}`, pushed[0].Text)
	assert.JSONEq(t, `{"id": "b", "title": "Approval needed", "body": "deployer asks for approval.", "title_zh": "需要审批", "body_zh": "deployer 请求批准。"}`, pushed[1].Text)
	assert.Equal(t, "high", pushed[0].Urgency)
	assert.InDelta(t, 9*time.Minute, pushed[0].TTL, float64(time.Minute))
}

func TestPushGoesOnlyToThoseWhoMayReview(t *testing.T) {
	w := newWorld(t, "{match: {agents: [billing]}, reviewers: [ana]}, {match: {agents: [blog]}, reviewers: [ben]}, {reviewers: [cy]}")
	ana, ben := w.browser("ana"), w.browser("ben")
	billing, blog := w.NewAgentToken("billing"), w.NewAgentToken("blog")
	assert.False(t, w.hasRoute(), "cy has no subscription")

	w.ask(billing, "for-ana")
	w.ask(blog, "for-ben")
	w.ask(billing, "for-ana-again")
	assert.Equal(t, []string{"for-ana", "for-ana-again"}, ana.awaitIDs(2))
	assert.Equal(t, []string{"for-ben"}, ben.awaitIDs(1))
}

func TestQuietAndRepeatedRequestsAreNotPushed(t *testing.T) {
	w := newWorld(t, "")
	ana, agent := w.browser("ana"), w.Token("agent")
	for _, options := range []*pb.DeliveryOptions{{Suppress: true, WaiveRoute: true}, {InboxOnly: true, WaiveRoute: true}} {
		w.request(agent, &pb.RequestApprovalRequest{Action: sdk.Command("/", "uptime"), Delivery: options})
	}
	for i := range 10 {
		w.request(agent, &pb.RequestApprovalRequest{Id: fmt.Sprint("df-", i), Action: sdk.Command("/", "df", "-h")})
	}
	w.ask(agent, "last")
	assert.Equal(t, []string{"df-0", "df-1", "df-2", "last"}, ana.awaitIDs(4))
}

func TestRouteRemindsByPush(t *testing.T) {
	w := newWorld(t, "{reviewers: [ana], remind_after: 1s}")
	ana := w.browser("ana")
	w.ask(w.Token("agent"), "a")
	reminder := ana.await(2)[1]
	assert.Equal(t, "a", reminder.ID)
	assert.Equal(t, "Still waiting for approval", reminder.Title)
}

func TestSubscriptionAndKeySurviveARestart(t *testing.T) {
	w := newWorld(t, "")
	ana := w.browser("ana")
	w.Restart()
	w.ask(w.Token("agent"), "after")
	assert.Equal(t, []string{"after"}, ana.awaitIDs(1))
}

func TestSubscriptionStopsBeingARoute(t *testing.T) {
	devices := func(w *world) pb.DeviceServiceClient { return pb.NewDeviceServiceClient(w.Client("admin").Conn()) }
	for name, end := range map[string]func(*world, *browser) error{
		"when it is deleted": func(_ *world, b *browser) error {
			b.Bridge("PushService/DeletePushSubscription", nil)
			return nil
		},
		"with its device": func(w *world, b *browser) error {
			_, err := devices(w).RemoveDevice(w.t.Context(), &pb.RemoveDeviceRequest{DeviceId: b.Device().ID})
			return err
		},
		"with its device's token": func(w *world, b *browser) error {
			_, err := devices(w).RevokeDeviceToken(w.t.Context(), &pb.RevokeDeviceTokenRequest{DeviceId: b.Device().ID, Role: "operator"})
			return err
		},
		"with its reviewer": func(w *world, _ *browser) error {
			_, err := w.Client("admin").Admin().RemoveReviewer(w.t.Context(), &pb.RemoveReviewerRequest{Name: "ana"})
			return err
		},
		"when its host is no longer allowed": func(w *world, _ *browser) error {
			w.Reload("routes: []\n")
			return nil
		},
		"when the push service says that it is gone": func(w *world, b *browser) error {
			b.FailNext(http.StatusGone)
			teststack.Await(w.t, "the subscription to end", func() bool { return !w.hasRoute() })
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			ana := w.browser("ana")
			require.True(t, w.hasRoute())
			ana.await(1)
			require.NoError(t, end(w, ana))
			assert.False(t, w.hasRoute())
			w.Restart()
			assert.False(t, w.hasRoute())
			assert.Len(t, ana.Messages(), 1)
		})
	}
}

func TestBusyPushServiceIsTriedAgain(t *testing.T) {
	w := newWorld(t, "")
	ana := w.browser("ana")
	ana.FailNext(http.StatusTooManyRequests)
	w.ask(w.Token("agent"), "a")
	assert.Equal(t, []string{"a"}, ana.awaitIDs(1))
	assert.Equal(t, 2, ana.Requests())
}

func TestStalledPushServiceDelaysNobodyElseAndSettledApprovalsAreNotPushed(t *testing.T) {
	w := newWorld(t, "")
	ana, ben, agent := w.browser("ana"), w.browser("ben"), w.Token("agent")
	stall := make(chan struct{})
	ana.AnswerNext(func(http.ResponseWriter, *http.Request) {
		select {
		case <-stall:
		case <-t.Context().Done():
		}
	})
	w.ask(agent, "stalled")
	answered := w.ask(agent, "answered").GetApproval()
	w.ask(agent, "waiting")
	assert.Equal(t, []string{"stalled", "answered", "waiting"}, ben.awaitIDs(3))

	w.Resolve(answered, pb.Decision_DECISION_DENY, "")
	close(stall)
	assert.Equal(t, []string{"waiting"}, ana.awaitIDs(1))
}

func TestRedirectIsNotFollowed(t *testing.T) {
	w := newWorld(t, "")
	ana, elsewhere := w.browser("ana"), fakepush.New(t).Subscribe(nil)
	ana.AnswerNext(http.RedirectHandler(elsewhere.Endpoint, http.StatusTemporaryRedirect).ServeHTTP)
	w.ask(w.Token("agent"), "redirected")
	w.ask(w.Token("agent"), "next")
	assert.Equal(t, []string{"next"}, ana.awaitIDs(1))
	assert.Zero(t, elsewhere.Requests())
	w.Approvald.AwaitLog("HTTP 307")
	assert.NotContains(t, w.Approvald.Logs(), ana.Endpoint)
}

func TestBadSubscriptionIsRefusedAndTheOldOneStays(t *testing.T) {
	w := newWorld(t, "")
	ana := w.browser("ana")
	unlisted := fakepush.New(t).Subscribe(nil)
	for _, bad := range []struct {
		field string
		value any
		want  string
	}{
		{"endpoint", unlisted.Endpoint, "known push service"},
		{"endpoint", ana.Endpoint + strings.Repeat("a", 2048), "limit of 2048"},
		{"p256dh", make([]byte, 65), "P-256"},
		{"auth", []byte("short"), "16 bytes"},
	} {
		params := ana.params()
		params[bad.field] = bad.value
		assert.Contains(t, ana.refusal("SetPushSubscription", params).Message, bad.want)
	}

	ana.Bridge("PushService/SendTestPush", nil)
	assert.Equal(t, "Notifications work", ana.await(1)[0].Title)
	ana.RefuseNext(http.StatusForbidden, "BadJwtToken")
	assert.Contains(t, ana.refusal("SendTestPush", nil).Message, `HTTP 403, "BadJwtToken"`)
	assert.Zero(t, unlisted.Requests())
}

func TestOnlyDevicesSubscribe(t *testing.T) {
	w := newWorld(t, "")
	mailbox := w.service.Subscribe(nil)
	for _, token := range []string{"admin", "agent"} {
		_, err := pb.NewPushServiceClient(w.Client(token).Conn()).SetPushSubscription(t.Context(),
			&pb.SetPushSubscriptionRequest{Endpoint: mailbox.Endpoint, P256Dh: mailbox.P256DH, Auth: mailbox.Auth})
		assert.Equal(t, pb.ErrorReason_ERROR_REASON_FORBIDDEN, sdk.Reason(err), token)
	}
}

func TestAllowedHostThatIsAURLIsRefusedWithItsLine(t *testing.T) {
	w := newWorld(t, "")
	w.Reload("push:\n  allowed_hosts:\n    - https://push.example.com/\n")
	w.Approvald.AwaitLog("is not a host")
	assert.Contains(t, w.Approvald.Logs(), "line 3")
}
