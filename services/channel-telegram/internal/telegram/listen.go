package telegram

import (
	"context"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// wantedUpdates is always sent, because Telegram otherwise keeps what an earlier user of the token chose.
var wantedUpdates = []string{models.AllowedUpdateMessage, models.AllowedUpdateCallbackQuery}

// Listen takes updates by long polling or by webhook. It finishes those in hand before it returns.
func (a *account) Listen(ctx context.Context, inbox channel.Inbox) error {
	defer a.connected.Store(false)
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

// Connected reports whether Listen has got through to Telegram.
func (a *account) Connected() bool { return a.connected.Load() }

// setMenu fills the list that Telegram offers when someone types a slash.
func (a *account) setMenu(ctx context.Context) {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := a.api.SetMyCommands(call, &bot.SetMyCommandsParams{Commands: []models.BotCommand{
		{Command: "pending", Description: a.say(menuPending)},
		{Command: "grants", Description: a.say(menuGrants)},
		{Command: "id", Description: a.say(menuID)},
		{Command: "help", Description: a.say(menuHelp)},
	}})
	if err != nil && ctx.Err() == nil {
		a.log.Warn("could not set the bot's command menu; the commands work all the same", zap.Error(explain(err)))
	}
}
