package slackbot

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/approvald/approvald/sdk/channel"
)

var _ channel.Updater = (*app)(nil)

var errNoLocator = errors.New("the card's receipt does not say where it is")

// Finalize edits a card to its outcome.
func (a *app) Finalize(ctx context.Context, _ channel.Chat, sent channel.Receipt, card channel.Card) (channel.Finalization, error) {
	at := locate(sent)
	shown, err := a.edit(ctx, at, a.withFile(card, at.File))
	switch {
	// Where Slack would take only some of the card, the outcome may be among what is missing.
	case err == nil && len(shown.Parts) < len(card.Parts), codeOf(err) == "message_not_found":
		return channel.Retired, nil
	case err == nil:
		return channel.Replaced, nil
	case uneditable(err):
		return channel.Unsupported, nil
	}
	return 0, err
}

// Update edits a pending card to show its votes. It offers Allow only if the chat has had the whole request.
func (a *app) Update(ctx context.Context, _ channel.Chat, sent channel.Receipt, card channel.Card) error {
	at := locate(sent)
	if sent.Partial {
		card = card.Partial()
	} else if at.File == "" && !(look{language: a.language}).fitsIn(maxTextUnits)(card) {
		return nil // showing the votes would cost the card its Allow
	}
	_, err := a.edit(ctx, at, a.withFile(card, at.File))
	if uneditable(err) {
		return channel.Permanent(err)
	}
	return err
}

func locate(sent channel.Receipt) (at locator) {
	_ = json.Unmarshal(sent.Locator, &at) // edit refuses an empty locator
	return at
}

func (a *app) edit(ctx context.Context, at locator, card channel.Card) (channel.Card, error) {
	if at.TS == "" {
		return card, errNoLocator
	}
	return a.show(card, func(content rendering) error {
		return a.pace.do(ctx, updateMessage, at.Channel, func() error {
			_, ts, _, err := a.api.UpdateMessageContext(ctx, at.Channel, at.TS, content.options())
			return confirmed(ts, err)
		})
	})
}

func uneditable(err error) bool {
	codes := []string{"message_not_found", "cant_update_message", "edit_window_closed", "is_inactive", "block_mismatch"}
	return errors.Is(err, errNoLocator) || slices.Contains(codes, codeOf(err))
}
