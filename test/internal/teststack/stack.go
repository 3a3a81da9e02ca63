package teststack

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/testdb"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Options shape a Stack. The zero value is a first start with no configuration.
type Options struct {
	// Config is the text of config.yaml.
	Config string
	// Env holds NAME=VALUE pairs for approvald and for every other process started through the Stack.
	Env []string
	// Binaries holds, by a program's name, a PatchedBinary to run in its place.
	Binaries map[string]string
	// Database is the URL of a PostgreSQL database for the ledger, as testdb.New gives.
	Database string
}

// engineEnv, set to "postgres", gives every stack a database. Tests of the SQLite file itself then fail.
const engineEnv = "APPROVALD_TEST_ENGINE"

// Stack is a temporary state directory and the approvald that runs on it.
type Stack struct {
	// State is the state directory.
	State settings.State
	// Addr is approvald's socket, in the form of APPROVALD_ADDR.
	Addr string
	// Approvald is the process that Start started last.
	Approvald *Process

	t        testing.TB
	env      []string
	binaries map[string]string
	database string
}

// New starts approvald on a new state directory and waits until it serves.
func New(t testing.TB, options Options) *Stack {
	t.Helper()
	s := Prepare(t, options)
	s.Start()
	return s
}

// Prepare makes the state directory but starts nothing.
func Prepare(t testing.TB, options Options) *Stack {
	t.Helper()
	// t.TempDir holds the test's name, which can make a socket's path too long.
	dir, err := os.MkdirTemp("", "approvald")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Stack{
		State:    settings.State(dir),
		Addr:     "unix:" + filepath.Join(dir, "approvald.sock"),
		t:        t,
		env:      append([]string{"APPROVALD_STATE_DIR=" + dir}, options.Env...),
		binaries: options.Binaries,
	}
	if options.Database == "" && os.Getenv(engineEnv) == "postgres" {
		options.Database = testdb.New(t)
	}
	if options.Database != "" {
		s.database = options.Database
		s.env = append(s.env, settings.DatabaseVariable+"="+options.Database)
	}
	if options.Config != "" {
		s.WriteConfig(options.Config)
	}
	return s
}

// Env returns the settings that lead a process to this stack, followed by extra.
func (s *Stack) Env(extra ...string) []string { return slices.Concat(s.env, extra) }

// Stored returns the ledger's bytes, on either engine.
func (s *Stack) Stored() (all string) {
	s.t.Helper()
	if s.database != "" {
		all = testdb.Dump(s.t, s.database)
	}
	files, err := filepath.Glob(s.State.Ledger() + "*")
	require.NoError(s.t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(s.t, err)
		all += string(content)
	}
	require.NotEmpty(s.t, all)
	return all
}

// Start starts approvald and waits until it serves.
func (s *Stack) Start() {
	s.t.Helper()
	s.Approvald = s.StartProcess("approvald", nil, "serve")
	s.AwaitServing(s.Approvald)
}

// AwaitServing waits until approvald answers, and fails the test if owner, which is or runs it, exits first.
func (s *Stack) AwaitServing(owner *Process) {
	s.t.Helper()
	Await(s.t, "approvald to serve", func() bool {
		require.False(s.t, owner.Exited(), "%s exited while starting", owner)
		// A new client each time, to skip the reconnect back-off.
		client, err := sdk.Dial(sdk.Config{Addr: s.Addr})
		require.NoError(s.t, err)
		defer client.Close()
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		reply, err := grpc_health_v1.NewHealthClient(client.Conn()).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		return !sdk.IsUnreachable(err) && reply.GetStatus() != grpc_health_v1.HealthCheckResponse_NOT_SERVING
	})
}

// Stop shuts approvald down gracefully, and fails the test unless it exits with 0.
func (s *Stack) Stop() {
	s.t.Helper()
	require.Zero(s.t, s.Approvald.Stop(), "approvald's exit status")
}

// Kill crashes approvald.
func (s *Stack) Kill() { s.Approvald.Kill() }

// Restart is Stop and then Start.
func (s *Stack) Restart() {
	s.t.Helper()
	s.Stop()
	s.Start()
}

// WriteConfig replaces config.yaml without telling approvald.
func (s *Stack) WriteConfig(text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(s.State.Path("config.yaml"), []byte(text), 0o600))
}

// Reload replaces config.yaml, sends SIGHUP and waits until approvald has taken or refused the file.
func (s *Stack) Reload(config string) {
	s.t.Helper()
	s.WriteConfig(config)
	seen := len(s.Approvald.Logs())
	s.Approvald.Signal(syscall.SIGHUP)
	Await(s.t, "approvald to reload", func() bool { return strings.Contains(s.Approvald.Logs()[seen:], "reload") })
}

// Token returns a generated token: "admin", "agent", "edge", "gateway", "runtime" or "channel-<name>".
func (s *Stack) Token(name string) string {
	s.t.Helper()
	token, err := settings.ReadSecret(s.State.TokenFile(name))
	require.NoError(s.t, err)
	return token
}

// NewAgentToken creates an agent token whose name and agent id are name.
func (s *Stack) NewAgentToken(name string) string {
	s.t.Helper()
	resp, err := s.Client("admin").Admin().CreateToken(s.t.Context(),
		&approvaldv1.CreateTokenRequest{Name: name, Role: approvaldv1.TokenRole_TOKEN_ROLE_AGENT})
	require.NoError(s.t, err)
	return resp.GetSecret()
}

// Client opens a new connection with the generated Token of this name.
func (s *Stack) Client(name string) *sdk.Client {
	s.t.Helper()
	return s.Dial(s.Token(name))
}

// Dial opens a new connection with any token, or none. It is closed when the test ends.
func (s *Stack) Dial(token string) *sdk.Client {
	s.t.Helper()
	client, err := sdk.Dial(sdk.Config{Addr: s.Addr, Token: token})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { client.Close() })
	return client
}

// StartProcess starts one of the project's binaries with the stack's Env followed by env.
func (s *Stack) StartProcess(name string, env []string, args ...string) *Process {
	s.t.Helper()
	cmd := Command(s.t, name, s.Env(env...), args...)
	cmd.Path = cmp.Or(s.binaries[name], cmd.Path)
	return Launch(s.t, cmd)
}

// Ctl starts approvalctl against the stack. Wait gives its exit status.
func (s *Stack) Ctl(args ...string) *Process {
	s.t.Helper()
	return s.StartProcess("approvalctl", nil, args...)
}

// MustCtl runs approvalctl to its end, fails the test unless it exits with 0, and returns its standard output.
func (s *Stack) MustCtl(args ...string) string {
	s.t.Helper()
	p := s.Ctl(args...)
	require.Zero(s.t, p.Wait(), "exit status of %s", p)
	return p.Stdout()
}

// Open asks for an action with the agent token, waiving the need for a route, and does not wait.
func (s *Stack) Open(action *approvaldv1.Action) *approvaldv1.Approval {
	s.t.Helper()
	resp, err := s.Client("agent").Approvals().RequestApproval(s.t.Context(), &approvaldv1.RequestApprovalRequest{
		Id: sdk.NewID(), Action: action, UseGrants: true, Delivery: &approvaldv1.DeliveryOptions{WaiveRoute: true},
	})
	require.NoError(s.t, err)
	return resp.GetApproval()
}

// Get reads an approval as the admin.
func (s *Stack) Get(id string) *approvaldv1.Approval {
	s.t.Helper()
	client := s.Client("admin")
	defer client.Close()
	resp, err := client.Approvals().GetApproval(s.t.Context(), &approvaldv1.GetApprovalRequest{Id: id})
	require.NoError(s.t, err)
	return resp.GetApproval()
}

// Resolve answers an approval as the admin, and fails the test unless that settles it.
func (s *Stack) Resolve(approval *approvaldv1.Approval, decision approvaldv1.Decision, note string) {
	s.t.Helper()
	resp, err := s.Client("admin").Resolve(s.t.Context(),
		&approvaldv1.ResolveApprovalRequest{Id: approval.GetId(), Kind: approval.GetKind(), Decision: decision, Note: note})
	require.NoError(s.t, err)
	require.True(s.t, resp.GetApplied(), "%s was already settled", approval.GetId())
}

// AwaitPending waits until exactly n approvals are pending, and returns them oldest first.
func (s *Stack) AwaitPending(n int) []*approvaldv1.Approval {
	s.t.Helper()
	client := s.Client("admin")
	var pending []*approvaldv1.Approval
	Await(s.t, "pending approvals", func() bool {
		pending = nil
		for approval, err := range client.ListPending(s.t.Context(), nil) {
			require.NoError(s.t, err)
			pending = append(pending, approval)
		}
		return len(pending) == n
	})
	return pending
}
