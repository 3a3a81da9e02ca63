package telegram_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAWorkerStoppedTogetherWithApprovaldFinishesItsCards(t *testing.T) {
	r := start(t, config(toAna))
	answered := r.ask("rm a.tmp")
	cards := []faketelegram.Message{cardOf(r.ana.Chat, answered), cardOf(r.ana.Chat, r.ask("rm b.tmp"))}
	r.awaitQuiet()
	// An edit in hand keeps the worker there, however slowly approvald reacts to its signal.
	editing := r.telegram.Hold(faketelegram.Before, "editMessageText", 0)
	r.Resolve(answered, deny, "")
	editing.Wait()

	r.worker.Signal(syscall.SIGTERM)
	r.Approvald.Signal(syscall.SIGTERM)
	r.Approvald.AwaitLog("gateway-restart")
	editing.Release()

	assert.Zero(t, r.worker.Wait())
	assert.Contains(t, cards[0].Now().Text, "Denied")
	assert.Contains(t, cards[1].Now().Text, "Cancelled by a restart")
	assert.False(t, cards[1].Now().Live())
}

func TestAWorkerThatStartsDuringAnOutageSaysSoAndThenDeliversWhatWaited(t *testing.T) {
	r := prepare(t, config(toAna))
	defer r.finish()
	r.expectRefusals("Bad Gateway")
	lift := r.telegram.Inject(faketelegram.Fault{ProxyPage: true})
	r.launch()
	teststack.Await(t, "the worker to be listed", func() bool { return len(r.channelStatus().GetWorkers()) == 1 })
	doctor := r.Ctl("doctor")
	assert.Equal(t, 1, doctor.Wait())
	assert.Contains(t, doctor.Logs(), "cannot hear its platform")
	approval := r.ask("make deploy")

	lift()

	assert.Contains(t, r.ana.Press(cardOf(r.ana.Chat, approval), "Deny").Answer().Text, "Recorded")
	assert.Empty(t, r.channelStatus().GetWorkers()[0].GetProblem())
}
