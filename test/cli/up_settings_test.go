package cli_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestReplacedTokensHoldUnderUp(t *testing.T) { checkReplacedTokens(t, "") }

func TestMovedTokenFilesHoldUnderUp(t *testing.T) { checkReplacedTokens(t, "_FILE") }

func checkReplacedTokens(t *testing.T, suffix string) {
	dir := t.TempDir()
	env := []string{"APPROVALD_CHANNEL_MINE_TOKEN_FILE=" + filepath.Join(dir, "channel")}
	for _, name := range settings.BuiltInTokens {
		value := strings.Repeat(name, 10)
		if suffix != "" {
			value = filepath.Join(dir, name)
		}
		env = append(env, settings.TokenVariable(name)+suffix+"="+value)
	}
	w := prepare(t, teststack.Options{Env: env})
	w.WriteConfig("channels:\n" + w.worker("mine", `test -s "$APPROVALD_TOKEN_FILE" && echo "found $APPROVALD_TOKEN_FILE"; exec sleep 600`))
	up, page := w.up()
	assert.Regexp(t, `Sign in +\w{4}-\w{4}-\w+`, up.Stdout())
	assert.Equal(t, http.StatusOK, statusOf(page+"readyz"))
	up.AwaitLog("found " + filepath.Join(dir, "channel"))
	assert.NoDirExists(t, w.State.Path("tokens"), "no token is generated beside the chosen ones")
	if suffix == "" {
		_, err := w.Dial(strings.Repeat("admin", 10)).Admin().ListInvites(t.Context(), &approvaldv1.ListInvitesRequest{})
		require.NoError(t, err)
	}

	run := w.gate("--id", "first")
	run.AwaitLog("approve/first")
	w.MustCtl("allow", "first")
	ends(t, run, 0)
}
