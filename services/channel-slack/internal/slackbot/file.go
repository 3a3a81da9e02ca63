package slackbot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// attach sends a card that is too long for a message as a file, and returns the file's name. That is empty for a short
// card, and also if the workspace takes no files: a card that loses its Allow serves the reviewer better than none.
func (a *app) attach(ctx context.Context, out channel.Outgoing) (string, error) {
	if (look{language: a.language}).fitsIn(maxTextUnits)(out.Card) {
		return "", nil
	}
	name := fmt.Sprintf("request-%.4x.txt", sha256.Sum256([]byte(out.Key)))
	err := a.upload(ctx, out, name)
	if _, limited := channel.RetryDelay(err); limited {
		return "", err
	}
	if err != nil {
		a.log.Warn("could not attach a long request, so its card offers no Allow", zap.String("chat", out.Chat.ID), zap.Error(err))
		name = ""
	}
	return name, nil
}

// withFile makes an excerpt that names its file, which Slack shares some moments later and perhaps after other cards.
func (a *app) withFile(card channel.Card, file string) channel.Card {
	if file == "" {
		return card
	}
	card.Parts = append(slices.Clip(card.Parts), channel.Part{Label: fileLabel.in(a.language), Text: file, Style: channel.Prose})
	return card.FitAttached(look{language: a.language}.fitsIn(excerptUnits))
}

// upload sends the file unless an earlier attempt did. It leaves half of the call's time for the card.
func (a *app) upload(ctx context.Context, out channel.Outgoing, name string) error {
	if key, _ := a.uploads.Load(out.Chat.ID); key == out.Key {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return a.pace.do(ctx, uploadFile, out.Chat.ID, func() error {
		conversation := out.Chat.ID
		if !out.Chat.Shared {
			opened, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{out.Chat.ID}})
			if err != nil {
				return err
			}
			// A file for no conversation would be stored, and shown to nobody.
			if opened == nil || opened.ID == "" {
				return errNotSlack
			}
			conversation = opened.ID
		}
		text := reveal(out.Card.Text()) + "\n"
		_, err := a.api.UploadFileContext(ctx, slack.UploadFileParameters{Channel: conversation, Filename: name, Content: text, FileSize: len(text)})
		if err == nil {
			a.uploads.Store(out.Chat.ID, out.Key)
		}
		return err
	})
}
