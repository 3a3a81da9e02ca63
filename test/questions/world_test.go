// Package questions_test takes questions, attachments and notices through the real programs.
package questions_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

const secret = "ghp_" + "R4nd0mT0kenValu3Qx7Lm2Zp9Vb6Nc1Hs8Kd"

type world struct {
	*teststack.Stack
	t   *testing.T
	dir string
}

func start(t *testing.T, config string) *world {
	t.Parallel()
	return &world{Stack: teststack.New(t, teststack.Options{Config: config}), t: t, dir: t.TempDir()}
}

func (w *world) write(name, content string) {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o700))
}

func (w *world) ctl(args ...string) *teststack.Process {
	cmd := teststack.Command(w.t, "approvalctl", w.Env(), args...)
	cmd.Dir = w.dir
	return teststack.Launch(w.t, cmd)
}

func (w *world) allow(approval *pb.Approval, answer *pb.Answer) (*pb.ResolveApprovalResponse, error) {
	return w.Client("admin").Resolve(w.t.Context(), &pb.ResolveApprovalRequest{
		Id: approval.GetId(), Kind: approval.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ONCE, Answer: answer,
	})
}

func (w *world) assertNotStored(texts ...string) {
	files, err := filepath.Glob(w.State.Path("*.db*"))
	require.NoError(w.t, err)
	require.NotEmpty(w.t, files)
	for _, file := range files {
		stored, err := os.ReadFile(file)
		require.NoError(w.t, err)
		for _, text := range texts {
			assert.False(w.t, bytes.Contains(stored, []byte(text)), "%s holds %q", file, text)
		}
	}
}

func ends(t *testing.T, p *teststack.Process, code int, says string) {
	t.Helper()
	assert.Equal(t, code, p.Wait(), "exit status of %s", p)
	assert.Contains(t, p.Logs(), says)
}
