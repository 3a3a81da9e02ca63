//go:build linux

package deploy_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/testdb"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// The units run `approvald check` before SIGHUP, so that a reload fails where a person sees it.
func TestCheckFailsForATokenFileThatAReloadWouldRefuse(t *testing.T) {
	stack := teststack.New(t, teststack.Options{Config: chatConfig})
	file := stack.State.TokenFile("channel-qq")
	for content, complaint := range map[string]string{"": "is empty", stack.Token("edge"): "the same secret as the edge token"} {
		write(t, file, content, 0o600)
		check := stack.StartProcess("approvald", nil, "check")
		assert.Equal(t, settings.ExitBadSettings, check.Wait())
		assert.Contains(t, check.Stderr(), complaint)
	}
	require.NoError(t, os.Remove(file))
	succeed(t, stack.StartProcess("approvald", nil, "check"))
}

func TestCheckWithoutTheDatabaseSaysWhatItLeftOut(t *testing.T) {
	stack := teststack.New(t, teststack.Options{Config: chatConfig, Database: testdb.New(t)})
	// Not even root may read this file.
	hidden := []string{"APPROVALD_DATABASE_URL=", "APPROVALD_DATABASE_URL_FILE=/proc/sys/vm/compact_memory"}
	warnings := func() string {
		check := stack.StartProcess("approvald", hidden, "check")
		assert.Contains(t, succeed(t, check), "ok:")
		return check.Stderr()
	}
	assert.Regexp(t, "^warning: Names were not looked up.*approvalctl doctor", warnings())
	stack.Stop()
	assert.Contains(t, warnings(), "not compared with the ledger")
}

// The workers start before approvald, and cannot without their tokens.
func TestInitMakesTheTokenOfAChannelThatWasAddedWhileStopped(t *testing.T) {
	stack := teststack.New(t, teststack.Options{})
	stack.Stop()
	stack.WriteConfig(chatConfig)
	succeed(t, stack.StartProcess("approvald", nil, "init"))
	worker := stack.Token("channel-qq")
	stack.Start()
	_, err := pb.NewDeviceServiceClient(stack.Dial(worker).Conn()).WhoAmI(t.Context(), &pb.WhoAmIRequest{})
	assert.NoError(t, err)
}
