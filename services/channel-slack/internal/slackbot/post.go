package slackbot

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

var (
	userID    = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
	channelID = regexp.MustCompile(`^[CG][A-Z0-9]+$`)
)

// locator is where a message is. For a direct message, Channel is the conversation's id and not the person's.
type locator struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// File names the file that holds the whole request, if the message has only an excerpt.
	File string `json:"file,omitempty"`
}

func (l locator) receipt() channel.Receipt {
	encoded, _ := json.Marshal(l) // strings always marshal
	return channel.Receipt{Locator: encoded, MessageKey: l.Channel + "/" + l.TS}
}

// checkChat refuses names. Slack would take "ana" for a channel, and show her requests to whoever made one of that name.
func checkChat(chat channel.Chat) error {
	switch {
	case chat.Shared && !channelID.MatchString(chat.ID):
		return channel.Permanent(fmt.Errorf("%q is not a channel's id: send %s id there, and put that id, which is like C0123ABCD, in the configuration", chat.ID, slashCommand))
	case !chat.Shared && !userID.MatchString(chat.ID):
		return channel.Permanent(fmt.Errorf("%q is not a member's id: have them send %s id, and put that id, which is like U0123ABCD, in the configuration", chat.ID, slashCommand))
	}
	return nil
}

// Post sends a message. A plain reply to a command or a press is shown only to the person who asked.
func (a *app) Post(ctx context.Context, out channel.Outgoing) (channel.Receipt, error) {
	asked, _ := out.Answers.(origin)
	if asked.user != "" && len(out.Card.Buttons) == 0 {
		return channel.Receipt{}, a.whisper(ctx, asked, out.Card)
	}
	if err := checkChat(out.Chat); err != nil {
		return channel.Receipt{}, err
	}
	file, err := a.attach(ctx, out)
	if err != nil {
		return channel.Receipt{}, err
	}
	options := slack.MsgOptionCompose()
	if asked.thread != "" {
		options = slack.MsgOptionTS(asked.thread)
	}
	at := locator{File: file}
	card, err := a.show(a.withFile(out.Card, file), func(content rendering) error {
		return a.pace.do(ctx, postMessage, out.Chat.ID, func() (err error) {
			at.Channel, at.TS, err = a.api.PostMessageContext(ctx, out.Chat.ID, content.options(), options)
			return confirmed(at.TS, err)
		})
	})
	if err != nil {
		return channel.Receipt{}, err
	}
	a.uploads.CompareAndDelete(out.Chat.ID, out.Key)
	receipt := at.receipt()
	receipt.Partial = card.IsPartial()
	return receipt, nil
}

// confirmed catches a failure without an error code, which the library takes for a success.
func confirmed(ts string, err error) error {
	if err == nil && ts == "" {
		return errNotSlack
	}
	return err
}

// show sends or edits a card, and returns it as it was shown. One link or word that Slack dislikes fails the whole
// message, so it tries again without links and times, and then without the requester's text.
func (a *app) show(card channel.Card, send func(rendering) error) (shown channel.Card, err error) {
	for _, attempt := range []struct {
		plain bool
		card  channel.Card
	}{{false, card}, {true, card}, {true, card.Minimal()}} {
		how := look{a.language, attempt.plain}
		shown = how.fit(attempt.card)
		if err = send(how.render(shown)); !refusesContent(err) {
			break
		}
		a.log.Warn("Slack refused a message's content", zap.Bool("plain", attempt.plain), zap.Error(err))
	}
	return shown, err
}
