// Package telegram is the channel for one Telegram bot.
package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// callTimeout bounds the calls that the runtime does not bound itself.
const callTimeout = 15 * time.Second

// Worker describes the program.
var Worker = channel.Worker{
	Platform:      "telegram",
	Title:         "Telegram",
	Settings:      described,
	Instructions:  "Send /newbot to @BotFather in Telegram, and copy the token that it gives you.",
	HealthPort:    18782,
	CallbackBytes: 64,
	GrantChoices:  true,
	Replies:       true,
	Open:          open,
}

// account is one bot. It implements channel.Channel.
type account struct {
	settings settings
	language channel.Language
	log      *zap.Logger
	http     *http.Client
	api      *bot.Bot
	id       int64
	username string
	pace     pacer

	// supergroups maps the id of a group that has been upgraded to its new id.
	supergroups sync.Map
	// uploads holds, by address, the file that still waits for its card.
	uploads sync.Map
	// refusing holds the chats that are being told why a message was ignored.
	refusing sync.Map
	// offset is the id of the next update. It lets one Listen carry on where the one before it stopped.
	offset    int64
	connected atomic.Bool
	// webhookFailing is true from a failed check of the webhook until a good one.
	webhookFailing bool
}

func open(ctx context.Context, env *channel.Env) (channel.Channel, error) {
	settings, err := readSettings(env)
	if err != nil {
		return nil, channel.Misconfigured(err)
	}
	a, err := connect(ctx, settings, env.Log)
	if err != nil {
		return nil, err
	}
	a.language = env.Language
	return a, nil
}

func connect(ctx context.Context, settings settings, log *zap.Logger) (*account, error) {
	a := &account{settings: settings, log: log, http: newHTTPClient()}
	var err error
	// The library's own errors handler would print to the standard log.
	a.api, err = bot.New(settings.token, bot.WithSkipGetMe(), bot.WithServerURL(settings.apiURL),
		bot.WithHTTPClient(pollTimeout, a.http), bot.WithErrorsHandler(func(error) {}))
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	me, err := a.api.GetMe(ctx)
	if errors.Is(err, bot.ErrorNotFound) {
		return nil, channel.Misconfigured(fmt.Errorf("the server does not know the Bot API's getMe: check %s", envAPIURL))
	}
	if err != nil {
		return nil, explain(err)
	}
	a.id, a.username = me.ID, me.Username
	log.Info("signed in to Telegram", zap.String("bot", "https://t.me/"+me.Username))
	return a, nil
}

// Bot names the bot for setup.
func (a *account) Bot() channel.Bot {
	return channel.Bot{Name: "@" + a.username, InviteLink: "https://t.me/" + a.username + "?start="}
}

func newHTTPClient() *http.Client {
	transport := channel.NewTransport()
	transport.MaxIdleConnsPerHost = overallPace.count
	return &http.Client{Transport: transport, Timeout: pollTimeout + callTimeout}
}
