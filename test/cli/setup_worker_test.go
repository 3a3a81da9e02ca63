package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

const acmeDescription = `{"platform": "acme", "title": "Acme Chat", "instructions": "Make an app from this:\n  name: approvald", "settings": [
	{"name": "APPROVALD_ACME_SITE", "title": "site", "required": true},
	{"name": "APPROVALD_ACME_BOT_TOKEN", "title": "bot token", "secret": true, "required": true},
	{"name": "APPROVALD_ACME_APP_TOKEN", "title": "app token", "secret": true, "required": true}]}`

// acme is a third party's worker. It gives its secrets away in errors, and serves by noting what it was given.
const acme = `#!/bin/sh
case $1 in
describe) cat "$HOME/description" ;;
check)
  [ "$APPROVALD_ACME_SITE" != down ] || { echo "no route for $APPROVALD_ACME_APP_TOKEN" >&2; exit 1; }
  [ "$APPROVALD_ACME_BOT_TOKEN $APPROVALD_ACME_APP_TOKEN$APPROVALD_QQ_SECRET" = "s3cret-bot s3cret-app" ] || { echo "who is $APPROVALD_ACME_BOT_TOKEN?" >&2; exit 78; }
  echo '{"name": "@acme"}' ;;
*) echo "$APPROVALD_ACME_SITE" $(cat "$APPROVALD_ACME_BOT_TOKEN_FILE" "$APPROVALD_ACME_APP_TOKEN_FILE") > "$HOME/served"; exit 78 ;;
esac
`

func withAcme(t *testing.T) (w *world, env []string) {
	w = newUser(t, "approvalctl")
	program := w.write("bin/approval-acme", acme)
	require.NoError(t, os.Chmod(program, 0o755))
	w.write("description", acmeDescription)
	return w, []string{"PATH=" + filepath.Dir(program) + ":/usr/bin:/bin", "APPROVALD_QQ_SECRET=another-bots"}
}

func TestSetupKnowsAThirdPartysWorkerByItsOwnDescription(t *testing.T) {
	w, env := withAcme(t)
	bot, app := w.write("bot", "s3cret-bot\r\n"), w.write("app", "s3cret-app")
	setup := func(flags string) *teststack.Process {
		flags = strings.NewReplacer("BOT ", "--secret-file "+bot+" ", "APP ", "--secret-file "+app+" ").Replace(flags)
		return w.ctl(env, append([]string{"setup", "--channel", "acme", "--name", "ana"}, strings.Fields(flags)...)...)
	}
	for _, c := range []struct {
		flags string
		exit  int
		says  string
	}{
		{"--channel nothing", 64, "with acme"},
		{"BOT ", 64, "no site; give --set APPROVALD_ACME_SITE=VALUE; and no app token"},
		{"BOT APP APP ", 64, "takes 2"},
		{"--set APPROVALD_ACME_BOT_TOKEN=s3cret-bot", 64, "is a secret or no setting"},
		{"APP BOT --set APPROVALD_ACME_SITE=hq", 1, "settings were refused: who is ***?"},
		{"BOT APP --set APPROVALD_ACME_SITE=down", 1, "cannot reach Acme Chat: no route for ***"},
	} {
		run := setup(c.flags)
		ends(t, run, c.exit, c.says)
		assert.NotContains(t, run.Logs(), "s3cret")
	}
	assert.NoFileExists(t, w.State.DefaultConfig())
	assert.NoDirExists(t, w.State.Path("secrets"))

	ends(t, setup("BOT APP --set APPROVALD_ACME_SITE=hq"), 78, "accepts the credential of @acme", "acme.bot-token", "acme.app-token")
	assert.Equal(t, "hq s3cret-bot s3cret-app\n", readFile(t, filepath.Join(w.dir, "served")))
	assert.NotContains(t, readFile(t, w.State.DefaultConfig()), "s3cret")
}

func TestDeploymentFilesFollowADescriptionThatIsSound(t *testing.T) {
	w, env := withAcme(t)
	generate := func(flags ...string) *teststack.Process {
		return w.ctl(env, append([]string{"deployment", "--dir", "out", "acme"}, flags...)...)
	}
	for old, wrong := range map[string]string{
		`"acme"`: `"other"`, "Acme Chat": `Acme\nExecStartPre=/bin/true`, "ACME_SITE": "ADMIN_FILE", "ACME_BOT_TOKEN": "ACME_PASSWORD", "{": "[",
	} {
		w.write("description", strings.Replace(acmeDescription, old, wrong, 1))
		ends(t, generate(), 1, "did not describe itself")
	}
	assert.NoDirExists(t, filepath.Join(w.dir, "out"))

	w.write("description", acmeDescription)
	ends(t, generate(), 0)
	assert.Contains(t, readFile(t, filepath.Join(w.dir, "out/systemd/approval-acme.service")),
		"LoadCredential=acme.app-token:/etc/approvald/secrets/acme.app-token\nEnvironment=APPROVALD_ACME_APP_TOKEN_FILE=%d/acme.app-token\n")
	compose, settings := w.write("out/compose.yaml", "mine"), w.write("out/env/acme.env", "mine")
	ends(t, generate(), 1, "--force")
	assert.Equal(t, "mine", readFile(t, compose))
	ends(t, generate("--force"), 0)
	assert.Contains(t, readFile(t, compose), "secrets: [acme.bot-token, acme.app-token]")
	assert.Equal(t, "mine", readFile(t, settings))
}
