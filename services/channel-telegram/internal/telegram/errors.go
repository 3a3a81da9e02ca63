package telegram

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/approvald/approvald/sdk/channel"
)

// remedies pairs a part of Telegram's description of a refusal with what the operator can do about it.
var remedies = []struct{ symptom, remedy string }{
	{"can't initiate", "the reviewer has to open the bot and press Start"},
	{"blocked by the user", "the reviewer has to unblock the bot"},
	{"deactivated", "remove this account from the reviewer"},
	{"kicked", "add the bot to the group again"},
	{"not a member", "add the bot to the group"},
	{"rights", "let the bot send messages in the group"},
	{"topic_closed", "reopen the topic"},
	{"thread not found", "send /id@ and the bot's username in the topic, and put that id in the configuration"},
	{"chat not found", "send /id@ and the bot's username in that chat, and compare it with the configuration"},
}

var errNotBotAPI = errors.New("the reply is not from the Bot API: if this lasts, check " + envAPIURL + " and any proxy on the way")

// explain turns an error of the library into one that tells the runtime, and the operator, what to do.
func explain(err error) error {
	var flood *bot.TooManyRequestsError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &flood):
		return channel.RetryAfter(time.Duration(max(flood.RetryAfter, 1))*time.Second, err)
	case errors.Is(err, bot.ErrorUnauthorized):
		return channel.Misconfigured(fmt.Errorf("the bot token is wrong or revoked: get the current one from @BotFather and put it in %s", envToken))
	case errors.Is(err, bot.ErrorConflict) && says(err, "webhook is active"):
		return channel.Misconfigured(fmt.Errorf("the bot has a webhook, so taps would go elsewhere: give approvald a bot of its own, "+
			"or set %s=%s to remove the webhook", envWebhookURL, webhookOff))
	case errors.Is(err, bot.ErrorConflict):
		return fmt.Errorf("another program is taking this bot's updates, so taps may be lost: stop it, or give approvald a bot of its own (%w)", err)
	case errors.Is(err, bot.ErrorForbidden), errors.Is(err, bot.ErrorBadRequest):
		for _, known := range remedies {
			if says(err, known.symptom) {
				return channel.Permanent(fmt.Errorf("%w: %s", err, known.remedy))
			}
		}
		return channel.Permanent(err)
	case says(err, "error decode response"):
		// The library quotes the whole reply, which may be a proxy's page with the token in it.
		return errNotBotAPI
	}
	return err
}

// says matches loosely, because the library keeps a description only as text, and Telegram's wording drifts.
func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(strings.ToLower(err.Error()), phrase)
	})
}
