package action

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

func TestVariablesThatANodeWouldDropAreRefused(t *testing.T) {
	read := func(env map[string]string, argv ...any) error {
		plan, err := structpb.NewStruct(map[string]any{"argv": argv, "commandText": "clean up"})
		require.NoError(t, err)
		_, err = Read(&access.Caller{}, &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Host: hostNode, NodeId: "n1", SystemRunPlan: plan, Env: env}}})
		return err
	}
	dir := map[string]string{"DIR": "build"}
	assert.ErrorContains(t, read(dir, "/bin/sh", "-c", "ls $DIR/"), "does not pass variables to a shell")
	assert.NoError(t, read(nil, "/bin/sh", "-c", "ls build/"))
	assert.NoError(t, read(dir, "/srv/clean.sh"))
}
