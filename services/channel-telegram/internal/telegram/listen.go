package telegram

import (
	"context"
	"net/http"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// pollTimeout is short enough to notice a dead connection well within the 150 seconds for which Telegram keeps a tap.
const pollTimeout = 30 * time.Second

// pollAttempts is how many polls in a row may fail before the worker reports a problem.
const pollAttempts = 4

// wantedUpdates is always sent, because Telegram otherwise keeps what an earlier user of the token chose.
var wantedUpdates = []string{models.AllowedUpdateMessage, models.AllowedUpdateCallbackQuery}

// Listen takes updates by long polling or by webhook. It finishes those in hand before it returns.
func (a *account) Listen(ctx context.Context, inbox channel.Inbox) error {
	updates := newDispatcher(a, inbox)
	defer updates.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	updates.running.Go(func() { a.setMenu(ctx) })
	if a.settings.webhook != nil {
		return a.serveWebhook(ctx, updates, webhookCheckInterval)
	}
	return a.poll(ctx, updates)
}

// poll rides out a brief fault and returns any other. The library would retry for ever, even with a revoked token.
func (a *account) poll(ctx context.Context, updates *dispatcher) error {
	if a.settings.removeWebhook {
		if _, err := a.api.DeleteWebhook(ctx, &bot.DeleteWebhookParams{}); err != nil {
			return explain(err)
		}
	}
	polling, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	client := &failureCounter{client: a.http}
	poller, err := a.newClient(
		bot.WithHTTPClient(pollTimeout, client),
		bot.WithAllowedUpdates(wantedUpdates),
		bot.WithInitialOffset(a.lastUpdate),
		// One synchronous handler sees the updates in their order.
		bot.WithNotAsyncHandlers(),
		bot.WithDefaultHandler(func(_ context.Context, _ *bot.Bot, update *models.Update) {
			a.lastUpdate = update.ID
			updates.dispatch(ctx, update)
		}),
		bot.WithErrorsHandler(func(err error) {
			switch {
			case says(err, "error decode update"):
				a.log.Warn("skipped an update that could not be read") // the error quotes the whole update
			case client.inARow == 0 || client.inARow >= pollAttempts:
				stop(explain(err))
			}
		}),
	)
	if err != nil {
		return err
	}
	poller.Start(polling)
	return context.Cause(polling)
}

// failureCounter counts the calls that the network or a server has failed since the last proper reply.
// Only the polling goroutine uses it.
type failureCounter struct {
	client *http.Client
	inARow int
}

func (c *failureCounter) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.client.Do(req)
	if c.inARow++; err == nil && resp.StatusCode < http.StatusInternalServerError {
		c.inARow = 0
	}
	return resp, err
}

// setMenu fills the list that Telegram offers when someone types a slash.
func (a *account) setMenu(ctx context.Context) {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := a.api.SetMyCommands(call, &bot.SetMyCommandsParams{Commands: []models.BotCommand{
		{Command: "pending", Description: a.say(menuPending)},
		{Command: "id", Description: a.say(menuID)},
		{Command: "help", Description: a.say(menuHelp)},
	}})
	if err != nil && ctx.Err() == nil {
		a.log.Warn("could not set the bot's command menu; the commands work all the same", zap.Error(explain(err)))
	}
}
