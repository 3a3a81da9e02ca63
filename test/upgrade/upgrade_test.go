package upgrade_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// leftPending is the approval that was waiting, with a card in a chat, when the release stopped.
const leftPending = "left-pending"

var createdTokens = []struct {
	name string
	role pb.TokenRole
}{
	{"builder", pb.TokenRole_TOKEN_ROLE_AGENT},
	{"billing", pb.TokenRole_TOKEN_ROLE_AGENT},
	{"second-admin", pb.TokenRole_TOKEN_ROLE_ADMIN},
	{"second-bot", pb.TokenRole_TOKEN_ROLE_CHANNEL},
	{"second-edge", pb.TokenRole_TOKEN_ROLE_EDGE},
	{"second-runtime", pb.TokenRole_TOKEN_ROLE_RUNTIME},
	{"second-gateway", pb.TokenRole_TOKEN_ROLE_GATEWAY},
	{"dashboard", pb.TokenRole_TOKEN_ROLE_READER},
}

func eachRelease(t *testing.T, test func(s *site, dir string)) {
	t.Parallel()
	found, err := filepath.Glob("testdata/*/facts.json.gz")
	require.NoError(t, err)
	require.NotEmpty(t, found)
	for _, path := range found {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) { test(&site{Stack: teststack.Prepare(t, teststack.Options{}), t: t}, dir) })
	}
}

func TestAReleasesStateDirectoryIsWholeAndWorks(t *testing.T) {
	eachRelease(t, func(s *site, dir string) {
		unpack(s.t, filepath.Join(dir, "state.tgz"), string(s.State))
		s.check(s.start(dir))
	})
}

func TestAReleasesBackupIsWholeAndWorks(t *testing.T) {
	eachRelease(t, func(s *site, dir string) {
		unpack(s.t, filepath.Join(dir, "state.tgz"), string(s.State), "./config.yaml", "./tokens")
		s.MustCtl("restore", filepath.Join(dir, "backup.tgz"))
		pushes := s.start(dir)
		s.MustCtl("restore", "--confirm", "--yes")
		s.check(pushes)
	})
}

// start returns the Authorization header of each push that is sent.
func (s *site) start(dir string) <-chan string {
	pushes := make(chan string, 100)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pushes <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusCreated)
	}))
	s.t.Cleanup(service.Close)
	s.bringToPresent(dir, service.Listener.Addr().String())
	s.Start()
	s.edge = s.StartEdge()
	return pushes
}

func (s *site) check(pushes <-chan string) {
	for method, was := range s.Replies {
		assertKept(s.t, method, was, s.read(method, adminReads[method]))
	}
	for name, was := range s.Seen {
		assertKept(s.t, "seen by "+name, was, seenBy(s.edge.Connect(s.browser(name, s.ownToken(name)))))
	}
	s.edge.Connect(s.browser("ana", s.ownToken("ana"))).Bridge("PushService/SendTestPush", nil)
	assert.Contains(s.t, <-pushes, s.Others["push key"])
	s.checkTokens()
	s.checkApprovals()
	s.checkChat()
	s.checkGrants()
	s.checkDevices()
	s.checkNodes()
}

func (s *site) checkTokens() {
	whoIs := func(name string) (*pb.WhoAmIResponse, error) {
		return pb.NewDeviceServiceClient(s.as(name).Conn()).WhoAmI(s.t.Context(), &pb.WhoAmIRequest{})
	}
	for _, token := range createdTokens {
		if token.role == pb.TokenRole_TOKEN_ROLE_GATEWAY {
			s.edge.Connect(gw.Options{Auth: fields{"token": s.Secrets[token.name]}})
			continue
		}
		who, err := whoIs(token.name)
		require.NoError(s.t, err, token.name)
		assert.Equal(s.t, token.name, who.GetName())
		assert.Equal(s.t, token.role == pb.TokenRole_TOKEN_ROLE_ADMIN, who.GetAdmin(), token.name)
	}
	for _, revoked := range []string{"leaked", "generated runtime"} {
		_, err := whoIs(revoked)
		assert.Equal(s.t, pb.ErrorReason_ERROR_REASON_UNAUTHENTICATED, sdk.Reason(err), revoked)
	}
}

func (s *site) checkApprovals() {
	t, agent := s.t, s.as("agent").Approvals()
	assert.Equal(t, pb.Reason_REASON_GATEWAY_RESTART, s.Get(leftPending).GetOutcome().GetReason())
	_, err := agent.ConsumeApproval(t.Context(), &pb.ConsumeApprovalRequest{Id: "unused", Action: command("make unused")})
	assert.Error(t, err, "an allow does not outlive a restart")
	repeated := s.ask("agent", "tool-denied", tool("delete_issue", `{"id": 7}`))
	assert.Equal(t, pb.Status_STATUS_DENIED, repeated.GetStatus(), "a repeat gets the old record")
	_, err = s.as("builder").Approvals().GetApproval(t.Context(), &pb.GetApprovalRequest{Id: "unused"})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_FOUND, sdk.Reason(err), "another agent's record")

	session, err := s.as("agent").Sessions().ReportSession(t.Context(), &pb.ReportSessionRequest{SessionKey: "grandchild", Parent: "child"})
	require.NoError(t, err)
	assert.Equal(t, []string{"agent:main:grandchild", "agent:main:child", "agent:main:lead", "agent:main:helpdesk"}, session.GetAudience())
}

func (s *site) checkChat() {
	t, chat := s.t, s.attachWorker()
	finished := chat.work()
	assert.Equal(t, pb.TaskStep_TASK_STEP_FINALIZE, finished.GetStep())
	assert.JSONEq(t, `"`+s.Others["live card"]+`"`, finished.GetReceipt().GetLocator())

	asked := s.ask("billing", "", command("refund 14"))
	assert.Equal(t, "42", chat.work().GetChat().GetId())
	answered, err := s.as("second-bot").Approvals().ResolveApproval(t.Context(), &pb.ResolveApprovalRequest{
		Id: asked.GetId(), Kind: asked.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ONCE, Sender: chatAccount("42"),
	})
	require.NoError(t, err)
	assert.Equal(t, "ana", answered.GetApproval().GetOutcome().GetResolver().GetName())
}

func (s *site) checkGrants() {
	for _, c := range []struct {
		token  string
		action *pb.Action
		// madeBy is the approval whose grant answers, if one does.
		madeBy string
	}{
		{"builder", command("make test"), "grant-exact"},
		{"builder", command("make timed"), "grant-timed"},
		{"builder", inSession("one", command("make session")), "grant-session"},
		{"builder", command("go test ./other"), "grant-prefix"},
		{"builder", command("rm -rf build"), "grant-risky"},
		{"builder", tool("close_issue", `{"id": 1}`), "grant-call"},
		{"builder", tool("add_label", `{"id": 9}`), "grant-tool"},
		{"agent", command("make docs"), "grant-by-ana"},
		{"agent", command("make test"), ""},
		{"builder", command("make lapsed"), ""},
		{"builder", command("make revoked"), ""},
		{"builder", inSession("two", command("make session")), ""},
		{"builder", command("go vet ./cart"), ""},
		{"builder", tool("close_issue", `{"id": 2}`), ""},
	} {
		asked := s.ask(c.token, "", c.action)
		if c.madeBy == "" {
			assert.Equal(s.t, pb.Status_STATUS_PENDING, asked.GetStatus(), "%v", c.action)
			continue
		}
		assert.Equal(s.t, s.Get(c.madeBy).GetOutcome().GetGrantId(), asked.GetOutcome().GetGrantId(), c.madeBy)
		_, err := s.as(c.token).Approvals().ConsumeApproval(s.t.Context(), &pb.ConsumeApprovalRequest{Id: asked.GetId(), Action: c.action})
		assert.NoError(s.t, err, c.madeBy)
	}
}

func (s *site) checkDevices() {
	reviewerOf := func(options gw.Options) string {
		return s.edge.Connect(options).Bridge("DeviceService/WhoAmI", nil).Str("reviewer")
	}
	laptop := s.edge.Connect(program("laptop", s.ownToken("laptop")))
	assert.Equal(s.t, "allowed", laptop.Must("approval.get", params{"id": "legacy-by-device"}).Str("approval.status"))
	assert.Equal(s.t, "cy", reviewerOf(s.browser("cy", fields{"bootstrapToken": s.Secrets["invite cy"]})))
	assert.Equal(s.t, "dee", reviewerOf(s.browser("approved", nil)))
	s.MustCtl("devices", "approve", s.Others["pairing waiting"], "--reviewer", "eve")
	assert.Equal(s.t, "eve", reviewerOf(s.browser("waiting", nil)))
	s.edge.Connect(withAuth(node("new kiosk").Options(), fields{"bootstrapToken": s.Secrets["setup open"]}))
	spent := s.read("DeviceService/GetSetupStatus", `{"setupId": "`+s.Others["setup spent"]+`"}`)
	assertKept(s.t, "the spent setup code", params{"outcome": params{"deviceId": gw.NamedDevice("kiosk").ID}}, spent)

	for name, options := range map[string]gw.Options{
		"a revoked token":    program("stolen", s.ownToken("stolen")),
		"a rotated token":    program("rotated", s.ownToken("rotated")),
		"a removed reviewer": s.browser("gone", s.ownToken("gone")),
		"a spent invite":     s.browser("stranger", fields{"bootstrapToken": s.Secrets["invite ana"]}),
		"a spent setup code": withAuth(node("other kiosk").Options(), fields{"bootstrapToken": s.Secrets["setup spent"]}),
	} {
		assert.Error(s.t, s.edge.Open(options).Handshake(s.t.Context()), name)
	}
}

func (s *site) checkNodes() {
	host := node("host")
	socket := s.edge.Connect(withAuth(host.Options(), s.ownToken("host")))
	assert.Contains(s.t, socket.Must("node.pending.drain", nil).Each("items", "id"), s.Others["work"])
	s.edge.Operator("write").Must("node.invoke", params{"nodeId": host.ID, "command": "system.which", "params": params{"bins": []string{"sh"}}, "idempotencyKey": "which"})
	queued := s.edge.Connect(withAuth(phone().Options(), s.ownToken("phone"))).Must("node.pending.pull", nil)
	assert.Equal(s.t, []string{`{"facing":"back"}`}, queued.Each("actions", "paramsJSON"))
	s.edge.Connect(withAuth(node("kiosk").Options(), s.ownToken("kiosk")))
}
