package telegram

import (
	"context"
	"errors"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// noPreview goes with every send and edit. Otherwise Telegram's servers would fetch links.
var noPreview = &models.LinkPreviewOptions{IsDisabled: bot.True()}

// Post sends a message, and follows a group that has become a supergroup to its new id.
func (a *account) Post(ctx context.Context, out channel.Outgoing) (channel.Receipt, error) {
	to, err := parseAddress(out.Chat.ID)
	if err != nil {
		return channel.Receipt{}, err
	}
	if moved, ok := a.supergroups.Load(to.chat); ok {
		to.chat = moved.(int64)
	}
	receipt, err := a.post(ctx, to, out)
	if upgrade, ok := errors.AsType[*bot.MigrateError](err); ok {
		moved := int64(upgrade.MigrateToChatID)
		a.log.Warn("a group has become a supergroup: put its new id in the configuration", zap.Int64("old", to.chat), zap.Int64("new", moved))
		a.supergroups.Store(to.chat, moved)
		return a.post(ctx, address{chat: moved}, out)
	}
	return receipt, err
}

func (a *account) post(ctx context.Context, to address, out channel.Outgoing) (channel.Receipt, error) {
	if to.isGroup() {
		out.Card = a.withAddressedCommands(out.Card)
	}
	quoted := 0
	if asked, ok := out.Answers.(*models.Message); ok && asked.Chat.ID == to.chat {
		to, quoted = addressOf(asked), asked.ID
	} else if card, ok := a.locate(out.Follows); ok && card.Chat == to.chat {
		quoted = card.Message
	}

	card, attached := out.Card, false
	if _, asks := card.Commands(); asks && !fitsIn(maxTextUnits)(card) {
		switch file, err := a.attach(ctx, to, out); {
		case err == nil:
			card, quoted, attached = card.FitAttached(fitsIn(excerptUnits)), file, true
		case worthWaiting(err):
			return channel.Receipt{}, err
		default:
			a.log.Warn("could not attach a long request, so its card offers no Allow", zap.Int64("chat", to.chat), zap.Error(err))
		}
	}

	card = fit(card)
	var sent *models.Message
	err := a.show(ctx, to, card, func(content rendering) (err error) {
		sent, err = a.api.SendMessage(ctx, &bot.SendMessageParams{
			ChatID: to.chat, MessageThreadID: to.topic, ReplyParameters: quoting(quoted),
			Text: content.text, Entities: content.entities, ReplyMarkup: content.markup(), LinkPreviewOptions: noPreview,
		})
		return err
	})
	if err != nil {
		return channel.Receipt{}, err
	}
	a.uploads.CompareAndDelete(to, upload{out.Key, quoted})
	receipt := a.receipt(to.chat, sent.ID, attached)
	receipt.Partial = card.IsPartial()
	return receipt, nil
}

// fit cuts a card that is too long for a message down to an excerpt.
func fit(card channel.Card) channel.Card {
	if fitsIn(maxTextUnits)(card) {
		return card
	}
	return card.Fit(fitsIn(excerptUnits))
}

// worthWaiting is true of a failed upload that a later attempt is sure to get past, or that dooms the card as well.
// After any other, a card without Allow serves the reviewer better than none.
func worthWaiting(err error) bool {
	_, flooded := channel.RetryDelay(err)
	return flooded || errors.As(err, new(*bot.MigrateError)) || channel.IsMisconfigured(err)
}

// upload is the file that was sent for the message with this key.
type upload struct {
	key     string
	message int
}

// attach sends the whole request as a file, unless an earlier attempt did. The file goes first,
// so that no Allow is ever in a chat without the text that it allows.
func (a *account) attach(ctx context.Context, to address, out channel.Outgoing) (message int, err error) {
	if earlier, ok := a.uploads.Load(to); ok && earlier.(upload).key == out.Key {
		return earlier.(upload).message, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = a.pace.do(ctx, to.chat, func() error {
		// The byte order mark keeps phones from guessing another encoding.
		file := &models.InputFileUpload{Filename: fileName(out.Card), Data: strings.NewReader("\ufeff" + out.Card.Text() + "\n")}
		sent, err := a.api.SendDocument(ctx, &bot.SendDocumentParams{
			ChatID: to.chat, MessageThreadID: to.topic, Document: file, DisableNotification: true, DisableContentTypeDetection: true,
		})
		if err == nil {
			message = sent.ID
			a.uploads.Store(to, upload{out.Key, message})
		}
		return err
	})
	return message, err
}

// fileName holds none of the requester's text, not even the id.
func fileName(card channel.Card) string {
	return "request-" + card.Approval.GetCreateTime().AsTime().Format("20060102-150405") + ".txt"
}

func quoting(message int) *models.ReplyParameters {
	if message == 0 {
		return nil
	}
	return &models.ReplyParameters{MessageID: message, AllowSendingWithoutReply: true}
}

// show renders a card for a send or an edit. One link or time that Telegram dislikes fails the whole message,
// so after such a refusal it tries again without them.
func (a *account) show(ctx context.Context, to address, card channel.Card, call func(rendering) error) error {
	err := a.pace.do(ctx, to.chat, func() error { return call(render(card, look{group: to.isGroup()})) })
	if errors.Is(err, bot.ErrorBadRequest) && says(err, "button", "url", "entit") {
		a.log.Warn("sending a card again, without link buttons and local times", zap.Error(err))
		err = a.pace.do(ctx, to.chat, func() error { return call(render(card, look{plain: true})) })
	}
	return err
}

// Finalize edits a card to its outcome. An edit without a keyboard removes the buttons.
func (a *account) Finalize(ctx context.Context, _ channel.Chat, sent channel.Receipt, card channel.Card) (channel.Finalization, error) {
	at, ok := a.locate(sent)
	if !ok {
		return channel.Unsupported, nil
	}
	result := channel.Replaced
	err := a.show(ctx, address{chat: at.Chat}, fit(card), func(content rendering) error {
		_, err := a.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: at.Chat, MessageID: at.Message, Text: content.text, Entities: content.entities, LinkPreviewOptions: noPreview,
		})
		return err
	})
	if errors.Is(err, bot.ErrorBadRequest) && !says(err, "not modified", "not found") {
		// The new text was refused, but the buttons may still come off.
		result = channel.Retired
		err = a.pace.do(ctx, at.Chat, func() error {
			_, err := a.api.EditMessageReplyMarkup(ctx, &bot.EditMessageReplyMarkupParams{ChatID: at.Chat, MessageID: at.Message})
			return err
		})
	}
	switch {
	case err == nil, says(err, "message is not modified"):
		return result, nil
	case says(err, "message to edit not found"):
		return channel.Retired, nil
	case says(err, "can't be edited"), errors.As(err, new(*bot.MigrateError)):
		return channel.Unsupported, nil
	}
	return 0, err
}
