//go:build linux

package deploy_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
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
