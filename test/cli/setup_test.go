package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

var printedCode = regexp.MustCompile(`private chat: +(\S+)\s`)

// newUser has a home directory with nothing in it, and the programs of a release.
func newUser(t *testing.T, worker string) *world {
	home := t.TempDir()
	w := prepare(t, teststack.Options{Env: []string{
		"HOME=" + home, "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME=", "APPROVALD_EDGE_LISTEN=127.0.0.1:0",
		// These keep the tests away from the service manager of whoever runs them.
		"XDG_CONFIG_HOME=", "XDG_RUNTIME_DIR=" + home, "DBUS_SESSION_BUS_ADDRESS=",
	}})
	w.dir = home
	for _, name := range []string{"approvald", "approval-edge", worker} {
		teststack.Binary(t, name)
	}
	return w
}

func awaitCode(t *testing.T, output func() string) string {
	teststack.Await(t, "an invite code", func() bool { return printedCode.MatchString(output()) })
	return printedCode.FindStringSubmatch(output())[1]
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// asClaudeCode runs the hook in Claude Code's settings as an editor would start it: by a shell, with a bare environment.
func (w *world) asClaudeCode() hookCall {
	var settings struct {
		Hooks struct {
			PermissionRequest []struct{ Hooks []struct{ Command string } }
		}
	}
	require.NoError(w.t, json.Unmarshal([]byte(readFile(w.t, filepath.Join(w.dir, ".claude", "settings.json"))), &settings))
	cmd := exec.Command("sh", "-c", settings.Hooks.PermissionRequest[0].Hooks[0].Command)
	cmd.Env, cmd.Stdin = []string{"PATH=/usr/bin:/bin"}, strings.NewReader(w.recorded("claude-PermissionRequest-push"))
	return hookCall{teststack.Launch(w.t, cmd), w.t, "claude-PermissionRequest"}
}

func liveCard(chat *faketelegram.Chat, text string) faketelegram.Message {
	return chat.WaitUntil("a live card with "+text, func(m faketelegram.Message) bool { return m.Live() && strings.Contains(m.Text, text) })
}

func TestSetupLeadsFromNothingToAPushDeniedFromTheChat(t *testing.T) {
	w, telegram := newUser(t, "approval-telegram"), faketelegram.New(t)
	ana := telegram.Newcomer(42, "Ana")
	w.write(".claude/settings.json", `{"theme": "dark"}`)

	tm := w.onTerminal("setup", "--api-url", telegram.URL)
	t.Cleanup(func() { tm.Stop() })
	answer := func(question, keys string) {
		tm.await(question)
		tm.press(keys + "\n")
	}
	answer("Answer from", "Telegram")
	answer("Your name", "Ana")
	answer("Paste the bot token", "1:mistyped")
	teststack.Await(t, "a second try", func() bool { return strings.Count(tm.screen(), "Paste the bot token") == 2 })
	tm.press(telegram.Token + "\n")
	ana.Send("/start " + awaitCode(t, tm.screen))
	card := liveCard(ana.Chat, "Test card")
	ana.Press(card, "Allow once")
	answer("Install the hook for claude?", "")
	card.WaitRetired()
	answer("Run approvald in this terminal now?", "y")
	tm.await("ana answered the test card", "approvald is up")
	teststack.Await(t, "the worker", w.workerAttached)

	hook := w.asClaudeCode()
	ana.Reply(liveCard(ana.Chat, "git push origin main"), "open a pull request instead")
	hook.denies("denied by ana: open a pull request instead")
	ana.Chat.WaitUntil("the outcome", func(m faketelegram.Message) bool { return !m.Live() && strings.Contains(m.Text, "git push") })

	hook = w.asClaudeCode()
	ana.Press(liveCard(ana.Chat, "git push origin main"), "Allow once")
	hook.allows()
	w.replay("claude-PermissionRequest", "push", "--timeout", "300ms").denies("expired")

	hook = w.replay("claude-PermissionRequest", "write")
	ana.Press(liveCard(ana.Chat, "Create b.txt"), "lways")
	ana.Press(ana.Chat.WaitUntil("the choices", func(m faketelegram.Message) bool { return slices.Contains(m.Labels(), "Exactly this") }), "Exactly this")
	hook.allows()
	assert.Contains(t, w.onlyGrant().GetSummary(), "exactly")

	tm.press("\x03")
	require.Zero(t, tm.Wait())
	w.asClaudeCode().denies("cannot reach approvald")
}

func TestSetupJoinsARunningUpAndIsSafeToRepeat(t *testing.T) {
	w, telegram := newUser(t, "approval-telegram"), faketelegram.New(t)
	ana := telegram.Newcomer(42, "Ana")
	const mine = "# Mine.\nlimits:\n  pending: 50 # enough\n"
	w.WriteConfig(mine)
	w.up()

	flags := []string{"setup", "--channel", "telegram", "--api-url", telegram.URL, "--name", "ana", "--hook", "codex", "--secret-file"}
	ends(t, w.Ctl(append(flags, w.write("token", "1:wrong"))...), 1, "Telegram settings were refused", "wrong or revoked")
	assert.Equal(t, mine, readFile(t, w.State.DefaultConfig()))
	mistake := w.Ctl(append(flags, telegram.Token)...)
	ends(t, mistake, 64, "names no file")

	flags = append(flags, w.write("token", "\ufeff"+telegram.Token+"\r\n"))
	ends(t, w.Ctl(append(flags, "--wait", "5s")...), 75, "did not get the code")
	setup := w.Ctl(flags...)
	ana.Send(awaitCode(t, setup.Stdout))
	ana.Press(liveCard(ana.Chat, "Test card"), "Deny")
	ends(t, setup, 0, "answered the test card", "Installed the Codex hook", "All set.")

	config := readFile(t, w.State.DefaultConfig())
	assert.True(t, strings.HasPrefix(config, mine), config)
	assert.NotContains(t, config+setup.Logs()+mistake.Logs(), telegram.Token)
	info, err := os.Stat(w.State.Path("secrets", "telegram.token"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	for _, again := range [][]string{flags, {"setup"}} {
		assert.NotRegexp(t, "code to|test card|Installed", w.MustCtl(again...))
		assert.Equal(t, config, readFile(t, w.State.DefaultConfig()))
	}
}

func TestSetupConnectsQQWithoutPromptsOrARunningService(t *testing.T) {
	w, qq := newUser(t, "approval-qq"), fakeqq.Start(t)
	flags := []string{"setup", "--name", "li", "--api-url", qq.URL, "--app-id", fakeqq.AppID}
	ends(t, w.Ctl(flags...), 64, "--channel")
	ends(t, w.Ctl(append(flags, "--channel", "qq")...), 64, "--secret-file")
	ends(t, w.ctl([]string{"APPROVALD_QQ_SECRET=wrong"}, flags...), 1, "QQ refused the bot's credentials")
	assert.NoFileExists(t, w.State.DefaultConfig())

	setup := w.ctl([]string{"APPROVALD_QQ_SECRET=" + fakeqq.Secret}, flags...)
	code, chat := awaitCode(t, setup.Stdout), fakeqq.Private("LI")
	qq.WaitOnline()
	qq.Say(chat, "LI", code)
	qq.Press(qq.WaitMessage(chat, "Test card"), "LI", "允许一次")
	ends(t, setup, 0, "li answered the test card", "until you start")
	ends(t, w.Ctl("pending"), 69)
}

func TestAReloadRestartsAWorkerWhoseCredentialWasReplaced(t *testing.T) {
	w := prepare(t, teststack.Options{})
	w.WriteConfig("channels:\n" + w.worker("pager", "exec sleep 600") + "    env: {PAGER_TOKEN_FILE: " + w.write("token", "old") + "}\n")
	up, _ := w.up()
	w.awaitStarts("pager", 1)
	w.write("token", "new")
	up.Signal(syscall.SIGHUP)
	w.awaitStarts("pager", 2)
}

func (w *world) workerAttached() bool {
	admin := w.Client("admin")
	defer admin.Close()
	resp, err := approvaldv1.NewChannelServiceClient(admin.Conn()).ListChannels(w.t.Context(), &approvaldv1.ListChannelsRequest{})
	require.NoError(w.t, err)
	return len(resp.GetChannels()[0].GetWorkers()) > 0
}

func TestSetupSaysWhatIsLeftToDoForAnApprovaldOutsideUp(t *testing.T) {
	w, telegram := newUser(t, "approval-telegram"), faketelegram.New(t)
	ana := telegram.Newcomer(42, "Ana")
	w.Start()
	flags := []string{"setup", "--channel", "telegram", "--api-url", telegram.URL, "--name", "ana", "--secret-file", w.write("token", telegram.Token)}
	ends(t, w.Ctl(append(flags, "--wait", "1s")...), 1, "SIGHUP", "has not connected")

	// The second run changes nothing, and the steps are still to be taken.
	setup := w.Ctl(append(flags, "--test")...)
	printed := regexp.MustCompile(`(?m)^ +env (.* )approval-telegram$`)
	teststack.Await(t, "the worker's command", func() bool { return printed.MatchString(setup.Stdout()) })
	assert.NotContains(t, setup.Logs(), telegram.Token)
	w.Reload(readFile(t, w.State.DefaultConfig()))
	worker := exec.Command("sh", "-c", "exec env "+printed.FindStringSubmatch(setup.Stdout())[1]+`"$0"`, teststack.Binary(t, "approval-telegram"))
	worker.Env = []string{"PATH=/usr/bin:/bin"}
	teststack.Launch(t, worker)
	ana.Send(awaitCode(t, setup.Stdout))
	ana.Press(liveCard(ana.Chat, "Test card"), "Deny")
	ends(t, setup, 0, "answered the test card", "All set.")
	assert.NotContains(t, w.MustCtl(flags...), "SIGHUP")
}
