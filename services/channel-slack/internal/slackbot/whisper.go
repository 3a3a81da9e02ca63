package slackbot

import (
	"context"

	"github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// origin is where a press, a command, a form or a message came from, and so where its answer goes.
type origin struct {
	// user is set if the answer is for that person's eyes alone.
	user, conversation string
	// responseURL works even where the app is no member. A form has none.
	responseURL string
	// thread is the parent of a message that was written in a thread.
	thread string
}

// whisper shows one person an ephemeral message.
func (a *app) whisper(ctx context.Context, to origin, card channel.Card) error {
	_, err := a.show(card, func(content rendering) error {
		if to.responseURL != "" {
			// WebhookMessage sends replace_original even when it is false. Without it, this would overwrite the pressed card.
			return withoutURL(slack.PostWebhookCustomHTTPContext(ctx, to.responseURL, a.http, &slack.WebhookMessage{
				ResponseType: slack.ResponseTypeEphemeral, Text: content.notification, Blocks: &slack.Blocks{BlockSet: content.blocks},
				Parse: "none", UnfurlLinks: new(false), UnfurlMedia: new(false),
			}))
		}
		return a.pace.do(ctx, postEphemeral, to.conversation, func() error {
			_, err := a.api.PostEphemeralContext(ctx, to.conversation, to.user, content.options())
			return err
		})
	})
	return err
}

// tell is tried once. Whatever becomes of it, a decision stands and its card is edited.
func (a *app) tell(ctx context.Context, to origin, text string) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := a.whisper(ctx, to, channel.Card{Parts: []channel.Part{{Text: text, Style: channel.Literal}}}); err != nil {
		a.log.Warn("could not show an answer", zap.String("sender", to.user), zap.Error(err))
	}
}
