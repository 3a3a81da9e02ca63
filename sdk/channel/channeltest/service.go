package channeltest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func findApprovald(named string) (string, error) {
	path, err := exec.LookPath(cmp.Or(named, filepath.Join(os.Getenv("APPROVALD_TEST_BIN"), "approvald")))
	if err != nil {
		return "", fmt.Errorf("the contract tests need the approvald program: %w. Install it with "+
			"`go install github.com/approvald/approvald/services/approvald/cmd/approvald@latest`, and put it on PATH, "+
			"or set APPROVALD_TEST_BIN to its directory, or give its path in Subject.Approvald or -approvald", err)
	}
	return path, nil
}

// foreignEnvironment keeps the tests away from any approvald or bot of the person who runs them.
func foreignEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "APPROVALD_") })
}

// service is an approvald on a temporary state directory.
type service struct {
	*process
	t       *testing.T
	program string
	state   settings.State
	admin   *sdk.Client
}

func startService(t *testing.T, program, config string) *service {
	// t.TempDir holds the test's name, which can make a socket's path too long.
	dir, err := os.MkdirTemp("", "approvald")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &service{t: t, program: program, state: settings.State(dir)}
	require.NoError(t, os.WriteFile(s.state.Path("config.yaml"), []byte(config), 0o600))
	s.start()
	return s
}

// start returns once approvald serves.
func (s *service) start() {
	s.t.Helper()
	cmd := exec.Command(s.program, "serve")
	cmd.Env = append(foreignEnvironment(), "APPROVALD_STATE_DIR="+string(s.state))
	s.process = launch(s.t, cmd)
	await(s.t, "approvald to serve", func() bool {
		require.False(s.t, s.exited(), "approvald exited while starting")
		return s.connect() == nil
	})
}

func (s *service) connect() error {
	if s.admin == nil {
		token, err := settings.ReadSecret(s.state.TokenFile("admin"))
		if err != nil {
			return err
		}
		s.admin, err = sdk.Dial(sdk.Config{Addr: "unix:" + s.state.Path("approvald.sock"), Token: token})
		require.NoError(s.t, err)
		s.t.Cleanup(func() { s.admin.Close() })
	}
	_, err := pb.NewChannelServiceClient(s.admin.Conn()).ListChannels(s.t.Context(), &pb.ListChannelsRequest{})
	return err
}

func (s *service) get(id string) *pb.Approval {
	s.t.Helper()
	resp, err := s.admin.Approvals().GetApproval(s.t.Context(), &pb.GetApprovalRequest{Id: id})
	require.NoError(s.t, err)
	return resp.GetApproval()
}

// resolve answers as the admin, and fails the test unless that settles the approval.
func (s *service) resolve(approval *pb.Approval, decision pb.Decision, note string) {
	s.t.Helper()
	resp, err := s.admin.Resolve(s.t.Context(),
		&pb.ResolveApprovalRequest{Id: approval.GetId(), Kind: approval.GetKind(), Decision: decision, Note: note})
	require.NoError(s.t, err)
	require.True(s.t, resp.GetApplied(), "%s was already settled", approval.GetId())
}
