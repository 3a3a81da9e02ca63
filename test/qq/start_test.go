package qq_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

const exitMisconfigured = 78

func TestBadSettingsStopTheWorkerWithTheNextStep(t *testing.T) {
	t.Parallel()
	const wrong = "wrong-secret-4711"
	stack := teststack.New(t, teststack.Options{Config: onlyAna})
	fake := fakeqq.Start(t)
	fake.SetPolicy(fakeqq.Policy{NoButtonEvents: true})
	for setting, says := range map[string]string{
		"APPROVALD_QQ_SECRET=" + wrong:           "the app id or the secret is wrong",
		"APPROVALD_QQ_SECRET=":                   "APPROVALD_QQ_SECRET is not set",
		"APPROVALD_QQ_APP_ID=7":                  "there is no bot with this app id",
		"APPROVALD_QQ_APP_ID=" + wrong:           "APPROVALD_QQ_APP_ID must be the bot's AppID",
		"APPROVALD_QQ_API_URL=localhost:1":       "APPROVALD_QQ_API_URL must be an https URL",
		"APPROVALD_QQ_TOKEN_URL=ftp://127.0.0.1": "APPROVALD_QQ_TOKEN_URL must be an https URL",
		"APPROVALD_QQ_BUTTONS=maybe":             "set it to on or off",
		"APPROVALD_QQ_BUTTONS=on":                "set APPROVALD_QQ_BUTTONS=off",
	} {
		worker := stack.StartProcess("approval-qq", append(fake.Env(), setting))
		assert.Equal(t, exitMisconfigured, worker.Wait(), setting)
		assert.Contains(t, worker.Logs(), says)
		assert.NotContains(t, worker.Logs(), wrong)
		assert.NotContains(t, worker.Logs(), fakeqq.Secret)
	}
}

func TestTheWorkerStartsAloneFromATokenAndASecretFileAndOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	stack := teststack.New(t, teststack.Options{Config: onlyAna})
	fake := fakeqq.Start(t)
	fake.Inject(fakeqq.Fault{Endpoint: fakeqq.Token, Times: 1, Status: 503})
	fake.Inject(fakeqq.Fault{Endpoint: fakeqq.Gateway, Times: 1, Drop: true})
	secretFile := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secretFile, []byte("\ufeff"+fakeqq.Secret+"\r\n"), 0o600))

	worker := teststack.StartProcess(t, "approval-qq", append(fake.Env(),
		"APPROVALD_QQ_SECRET=", "APPROVALD_QQ_SECRET_FILE="+secretFile,
		"APPROVALD_STATE_DIR="+t.TempDir(), "APPROVALD_ADDR="+stack.Addr, "APPROVALD_TOKEN="+stack.Token("channel-qq"),
	))
	fake.WaitOnline()
	fake.WaitMessage(anasChat, asking, stack.Open(shell("df -h")).GetId())
	assert.Zero(t, worker.Stop())
}
