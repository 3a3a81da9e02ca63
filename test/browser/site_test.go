package browser_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	allowOnce = pb.Decision_DECISION_ALLOW_ONCE
	deny      = pb.Decision_DECISION_DENY
	pending   = pb.Status_STATUS_PENDING
	allowed   = pb.Status_STATUS_ALLOWED
	denied    = pb.Status_STATUS_DENIED
)

// site is approvald and edge, which the browser reaches through a relay.
type site struct {
	*teststack.Stack
	t        testing.TB
	edge     *teststack.Edge
	network  *relay
	basePath string
	// issuer is the sign-in provider, if any: the one other place that a tab may go.
	issuer string
	admin  *sdk.Client
	agent  *sdk.Client
	// visited is set once a device has been made for it.
	visited bool
}

type siteOptions struct {
	basePath string
	config   string
}

func newSite(t *testing.T, options siteOptions) *site {
	t.Helper()
	needBrowser(t)
	t.Parallel()
	return startSite(t, options)
}

func startSite(t testing.TB, options siteOptions) *site {
	t.Helper()
	stack := teststack.New(t, teststack.Options{Config: options.config, Env: []string{"APPROVALD_BASE_PATH=" + options.basePath}})
	edge := stack.StartEdge()
	return &site{
		Stack: stack, t: t, edge: edge, network: newRelay(t, edge.Addr), basePath: options.basePath,
		admin: stack.Client("admin"), agent: stack.Dial(stack.NewAgentToken("claude-code")),
	}
}

func (s *site) origin() string { return "http://" + s.network.addr }

func (s *site) invite(reviewer string, admin bool) string {
	s.t.Helper()
	response, err := s.admin.Admin().CreateInvite(s.t.Context(), &pb.CreateInviteRequest{Reviewer: reviewer, Admin: admin})
	require.NoError(s.t, err)
	return response.GetCode()
}

// reviewer opens path in a new browser profile and signs in.
func (s *site) reviewer(name, path string) *tab {
	s.t.Helper()
	return s.visit(path).signIn(s.invite(name, false))
}

func (s *site) administrator(path string) *tab {
	s.t.Helper()
	return s.visit(path).signIn(s.invite("ana", true))
}

type requestOption func(*pb.RequestApprovalRequest)

func withID(id string) requestOption {
	return func(r *pb.RequestApprovalRequest) { r.Id = id }
}

func withTimeout(timeout time.Duration) requestOption {
	return func(r *pb.RequestApprovalRequest) { r.Timeout = durationpb.New(timeout) }
}

func inSession(key string) requestOption {
	return func(r *pb.RequestApprovalRequest) { r.Action.SessionKey = key }
}

func (s *site) ask(action *pb.Action, options ...requestOption) *pb.Approval {
	s.t.Helper()
	request := &pb.RequestApprovalRequest{Id: sdk.NewID(), Action: action, UseGrants: true, Delivery: &pb.DeliveryOptions{WaiveRoute: true}}
	for _, option := range options {
		option(request)
	}
	response, err := s.agent.Approvals().RequestApproval(s.t.Context(), request)
	require.NoError(s.t, err)
	return response.GetApproval()
}

func (s *site) status(approval *pb.Approval) pb.Status { return s.Get(approval.GetId()).GetStatus() }

func (s *site) awaitStatus(approval *pb.Approval, want pb.Status) *pb.Outcome {
	s.t.Helper()
	teststack.Await(s.t, want.String(), func() bool { return s.status(approval) == want })
	return s.Get(approval.GetId()).GetOutcome()
}

func command(action *pb.ExecAction) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Exec{Exec: action}}
}

func plugin(action *pb.PluginAction) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Plugin{Plugin: action}}
}

func shell(text string) *pb.Action {
	return command(&pb.ExecAction{Command: text, Cwd: "/srv/shop"})
}

func script(lines int) *pb.Action {
	var text strings.Builder
	for line := 1; line < lines; line++ {
		fmt.Fprintf(&text, "echo \"step %d\"\n", line)
	}
	return shell(text.String() + "echo the-last-line")
}

// pathOf is the approval's path below the base path.
func (s *site) pathOf(approval *pb.Approval) string {
	return strings.TrimPrefix(approval.GetUrlPath(), s.basePath)
}

// cardOf selects an approval's card.
func cardOf(approval *pb.Approval) string {
	return fmt.Sprintf("article[data-id=%q]", approval.GetId())
}
