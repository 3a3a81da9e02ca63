// Package upgrade_test runs today's programs on ledgers from the past: those of earlier releases, and backups.
// See testdata/README.md.
package upgrade_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

type (
	params = gw.Params
	fields = map[string]string
)

// facts is facts.json.gz: what a release's clients knew when it stopped.
type facts struct {
	Written  time.Time
	PushHost string
	// Secrets holds tokens, device tokens and codes by name.
	Secrets map[string]string
	// Replies holds what the admin was told, by method.
	Replies map[string]any
	// Seen holds the history and the grants as each reviewer's browser got them.
	Seen map[string]any
	// Others holds further values that must stay as they are.
	Others map[string]string
}

// site is approvald and an edge, of a release or of today.
type site struct {
	*teststack.Stack
	facts
	t    *testing.T
	edge *teststack.Edge
}

var adminReads = map[string]string{
	"ApprovalService/ListHistory": `{"pageSize": 1000}`,
	"GrantService/ListGrants":     `{"includeEnded": true}`,
	"AdminService/ListTokens":     `{}`,
	"AdminService/ListInvites":    `{}`,
	"AdminService/ListReviewers":  `{}`,
	"DeviceService/ListDevices":   `{}`,
	"NodeService/ListNodes":       `{}`,
	"NodeService/GetHostPolicy":   `{}`,
}

// read calls a method as the admin. The reply has its empty fields too, so that one which gains a value is noticed.
func (s *site) read(method, request string) (reply any) {
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName("approvald.v1." + strings.Replace(method, "/", ".", 1)))
	require.NoError(s.t, err)
	rpc := found.(protoreflect.MethodDescriptor)
	in, out := dynamicpb.NewMessage(rpc.Input()), dynamicpb.NewMessage(rpc.Output())
	require.NoError(s.t, protojson.Unmarshal([]byte(request), in))
	require.NoError(s.t, s.Client("admin").Conn().Invoke(s.t.Context(), "/approvald.v1."+method, in, out), method)
	text, err := protojson.MarshalOptions{EmitUnpopulated: true}.Marshal(out)
	require.NoError(s.t, err)
	require.NoError(s.t, json.Unmarshal(text, &reply))
	return reply
}

func seenBy(browser *gw.Client) any {
	return map[string]any{
		"history": browser.Bridge("ApprovalService/ListHistory", nil).Get(""),
		"grants":  browser.Bridge("GrantService/ListGrants", params{"includeEnded": true}).Get(""),
	}
}

// as connects with a token that was created or generated under this name.
func (s *site) as(name string) *sdk.Client {
	if secret := s.Secrets[name]; secret != "" {
		return s.Dial(secret)
	}
	return s.Client(name)
}

func (s *site) ask(token, id string, action *pb.Action, changes ...func(*pb.RequestApprovalRequest)) *pb.Approval {
	s.t.Helper()
	request := &pb.RequestApprovalRequest{
		Id: cmp.Or(id, sdk.NewID()), Action: action, UseGrants: action.GetSystemAgent() == nil, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	}
	for _, change := range changes {
		change(request)
	}
	response, err := s.as(token).Approvals().RequestApproval(s.t.Context(), request)
	require.NoError(s.t, err, id)
	return response.GetApproval()
}

func command(line string) *pb.Action { return sdk.Command("/srv/shop", strings.Fields(line)...) }

func inSession(key string, action *pb.Action) *pb.Action {
	action.SessionKey = key
	return action
}

func tool(name, arguments string) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{
		Title: "Call " + name, Description: "Two lines\n第二行", Detail: "-old\n+new", Severity: pb.Severity_SEVERITY_CRITICAL,
		PluginId: "tracker", ToolName: name, ArgumentsJson: arguments, Cwd: "/srv/shop",
	}}}
}

// browser returns the handshake of the page on the device of this name.
func (s *site) browser(name string, auth fields) gw.Options {
	return gw.Page(gw.NamedDevice(name), s.edge.URL, auth)
}

func (s *site) ownToken(name string) fields { return fields{"deviceToken": s.Secrets["device "+name]} }

func program(name string, auth fields) gw.Options {
	return gw.Options{Device: gw.NamedDevice(name), Scopes: gw.Scopes("write", "approvals"), Auth: auth, Client: fields{"displayName": name}}
}

func node(name string, commands ...string) *gw.Node {
	n := gw.NewNode(name, commands...)
	n.Device = gw.NamedDevice(name)
	return n
}

// phone is a node that is always in the background, so that its commands are queued.
func phone() *gw.Node {
	n := node("phone", "camera.list")
	n.Client = fields{"id": "openclaw-ios", "platform": "iOS 18.4.0", "deviceFamily": "iPhone"}
	n.Script = func(gw.Invocation) gw.Answer { return gw.Failure("NODE_BACKGROUND_UNAVAILABLE") }
	return n
}

func withAuth(options gw.Options, auth fields) gw.Options {
	options.Auth = auth
	return options
}

// worker plays the worker of the channel "telegram".
type worker struct {
	pb.ChannelServiceClient
	t     *testing.T
	tasks pb.ChannelService_AttachWorkerClient
}

func (s *site) attachWorker() *worker {
	w := &worker{ChannelServiceClient: pb.NewChannelServiceClient(s.as("channel-telegram").Conn()), t: s.t}
	var err error
	w.tasks, err = w.AttachWorker(patiently(s.t), &pb.AttachWorkerRequest{WorkerId: "worker", Platform: "telegram"})
	require.NoError(s.t, err)
	_, err = w.tasks.Recv()
	require.NoError(s.t, err)
	return w
}

// work takes the next task and reports it done.
func (w *worker) work() *pb.Task {
	message, err := w.tasks.Recv()
	require.NoError(w.t, err)
	task := message.GetTask()
	report := &pb.ReportTaskRequest{WorkerId: "worker", DeliveryId: task.GetDeliveryId(), Step: task.GetStep()}
	if task.GetStep() == pb.TaskStep_TASK_STEP_FINALIZE {
		report.Result = &pb.ReportTaskRequest_Finalization{Finalization: pb.Finalization_FINALIZATION_REPLACED}
	} else {
		report.Result = &pb.ReportTaskRequest_Sent{Sent: &pb.Receipt{Locator: `"` + task.GetDeliveryId() + `"`, MessageKey: task.GetDeliveryId()}}
	}
	_, err = w.ReportTask(w.t.Context(), report)
	require.NoError(w.t, err)
	return task
}

func chatAccount(id string) *pb.ChatSender { return &pb.ChatSender{Channel: "telegram", SenderId: id} }
