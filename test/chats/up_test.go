package chats_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestUpRunsEachAccountsWorkerAndLeavesNoLiveCardWhenItStops(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"approvald", "approval-edge", "approval-telegram"} {
		teststack.Binary(t, program)
	}
	main, ops := faketelegram.New(t), faketelegram.New(t)
	ana, anaOnOps := main.User(42, "Ana"), ops.User(42, "Ana")
	stack := teststack.Prepare(t, teststack.Options{Env: main.Env(), Config: fmt.Sprintf(`
reviewers:
  ana: {accounts: {telegram: 42, telegram/ops: 42}}
channels:
  telegram: {}
  telegram/ops: {env: {APPROVALD_TELEGRAM_API_URL: %q, APPROVALD_TELEGRAM_TOKEN: %q}}
  telegram/typo: {env: {APPROVALD_TELEGRAM_TOKEN: "1:mistyped"}}
routes:
  - {reviewers: [ana], channels: [telegram, telegram/ops]}
`, ops.URL, ops.Token)})
	up := stack.Ctl("up", "--listen", "127.0.0.1:0")
	up.AwaitLog("The rest keeps running")
	assert.NotContains(t, up.Logs(), "mistyped")
	main.WaitPolling()
	ops.WaitPolling()
	id := stack.Open(sdk.Command("/srv", "make", "deploy")).GetId()
	cards := []faketelegram.Message{cardOf(ana, id), cardOf(anaOnOps, id)}

	up.Signal(syscall.SIGINT)

	assert.Zero(t, up.Wait())
	for _, card := range cards {
		assert.Contains(t, card.WaitRetired().Text, "Cancelled by a restart")
	}
}
