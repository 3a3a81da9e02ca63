package chats_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestTheTelegramGuideLeadsFromANewBotToAFirstTap(t *testing.T) {
	t.Parallel()
	telegram := faketelegram.New(t)
	tokenFile := filepath.Join(t.TempDir(), "telegram.token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(telegram.Token+"\n"), 0o600))
	guide, err := os.ReadFile(filepath.Join(teststack.Root(t), "docs", "telegram.md"))
	require.NoError(t, err)
	firstExample := regexp.MustCompile("(?s)```yaml\n(.*?) *```").FindStringSubmatch(string(guide))[1]
	stack := teststack.Prepare(t, teststack.Options{
		Config: strings.Replace(firstExample, "/home/ana/telegram.token", tokenFile, 1),
		Env:    []string{"APPROVALD_TELEGRAM_API_URL=" + telegram.URL},
	})
	for _, child := range []string{"approvald", "approval-edge", "approval-telegram"} {
		teststack.Binary(t, child)
	}
	up := stack.Ctl("up", "--listen", "127.0.0.1:0")
	defer up.Stop()
	up.AwaitLog("https://t.me/" + telegram.Username)

	ana := telegram.Newcomer(42, "Ana")
	ana.Send("/start").WaitReply()
	code := regexp.MustCompile(`\b[0-9A-Z]{4}-[0-9A-Z]{4}-[0-9A-Z]{2}\b`).FindString(stack.MustCtl("invite", "ana"))
	require.Contains(t, ana.Send(code).WaitReply().Text, "You can now answer as ana")

	run := stack.Ctl("run", "--", "echo", "hello")
	card := ana.Chat.WaitFor("echo hello")
	ana.Press(card, "Allow once")
	assert.Zero(t, run.Wait())
	assert.Equal(t, "hello\n", run.Stdout())
	assert.Contains(t, card.WaitRetired().Text, "Allowed once")
}
