package telegram

import (
	"context"

	"github.com/go-telegram/bot"

	"github.com/approvald/approvald/sdk/channel"
)

var _ channel.Updater = (*account)(nil)

// Update edits a pending card to show its votes.
func (a *account) Update(ctx context.Context, _ channel.Chat, sent channel.Receipt, card channel.Card) error {
	at, ok := a.locate(sent)
	if !ok {
		return nil
	}
	to := address{chat: at.Chat}
	if to.isGroup() {
		card = a.withAddressedCommands(card)
	}
	switch {
	case fitsIn(maxTextUnits)(card):
	case at.Attached:
		card = card.FitAttached(fitsIn(excerptUnits))
	case sent.Partial:
		card = fit(card)
	default:
		return nil // the votes would push some of the request off a card that shows it whole
	}
	err := a.show(ctx, to, card, func(content rendering) error {
		_, err := a.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: at.Chat, MessageID: at.Message, Text: content.text, Entities: content.entities, ReplyMarkup: content.markup(), LinkPreviewOptions: noPreview,
		})
		return err
	})
	if says(err, "message is not modified") {
		return nil
	}
	return err
}
