package bot

import (
	"context"
	"encoding/json"
	"reflect"

	"go.uber.org/zap"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/internal/render"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

// Lengths in characters. QQ does not publish its limit, so a message that it finds too long is cut further.
const (
	cardLimit   = 3000
	lowestLimit = 500
)

// Finalize leaves the card as it is: QQ cannot edit a message, and recalls one only for two minutes.
func (*bot) Finalize(context.Context, channel.Chat, channel.Receipt, channel.Card) (channel.Finalization, error) {
	return channel.Unsupported, nil
}

// Post sends the richest form of a message that QQ accepts.
func (b *bot) Post(ctx context.Context, out channel.Outgoing) (channel.Receipt, error) {
	chat := qq.Chat{ID: out.Chat.ID, Group: out.Chat.Shared}
	form := render.Form{Language: b.language, Limit: cardLimit, NoKeyboard: !b.buttons}
	form = b.refusals.apply(chat, form)
	first, message := form, render.Message(out.Card, form)
	for previous := qq.NoProblem; ; {
		id, err := b.deliver(ctx, chat, out, message)
		problem := qq.ProblemOf(err)
		if problem == qq.Accepted {
			b.log.Warn("QQ has taken a message but may show it late, or never", zap.Error(err))
		}
		if problem == qq.NoProblem || problem == qq.Accepted {
			b.refusals.sent(chat)
			if previous == qq.LinkRefused && form.NoLink && !first.NoLink && !form.Minimal {
				b.noteRefusal(chat, qq.LinkRefused)
			}
			locator, err := json.Marshal(map[string]string{"message_id": id})
			return channel.Receipt{Locator: locator, Partial: render.Fit(out.Card, form).IsPartial()}, err
		}
		if problem == qq.MarkdownForbidden || problem == qq.KeyboardForbidden {
			b.noteRefusal(chat, problem)
		}
		for refused := message; reflect.DeepEqual(message, refused); message = render.Message(out.Card, form) {
			next := fallBack(form, first, problem)
			if next == form {
				return channel.Receipt{}, b.giveUp(chat, out.Card, err)
			}
			form = next
		}
		previous = problem
		b.log.Debug("QQ refused a message; trying a simpler form", zap.Error(err))
	}
}

func isOutcome(card channel.Card) bool {
	return card.Approval != nil && card.Approval.GetStatus() != approvaldv1.Status_STATUS_PENDING
}

// fallBack returns the form to try after a refusal, or the same one if none is left.
func fallBack(form, first render.Form, problem qq.Problem) render.Form {
	switch problem {
	case qq.MarkdownForbidden, qq.MarkdownInvalid, qq.Rejected:
		form.Plain = true
	case qq.KeyboardForbidden, qq.KeyboardInvalid:
		form.NoKeyboard = true
	case qq.LinkRefused:
		// QQ does not say which address it means: the page's, one in the request, or both.
		switch {
		case !form.NoLink:
			form.NoLink = true
		case !form.Defang:
			form.Defang, form.NoLink = true, first.NoLink
		default:
			form.Minimal = true
		}
	case qq.TooLong:
		if form.Limit > lowestLimit {
			form.Limit = max(form.Limit/2, lowestLimit)
		} else {
			form.Minimal = true
		}
	case qq.ContentRefused:
		if form.Minimal {
			form.Plain = true
		}
		form.Minimal = true
	}
	return form
}

// giveUp tells the runtime whether, and when, to try again.
func (b *bot) giveUp(chat qq.Chat, card channel.Card, err error) error {
	switch qq.ProblemOf(err) {
	case qq.RateLimited:
		return channel.RetryAfter(b.refusals.nextPause(chat), err)
	case qq.ProactiveRefused, qq.Unreachable, qq.CheckFailed:
		// A card in that chat still looks open, so its outcome is tried again: it can go as a reply once someone writes.
		if !isOutcome(card) {
			return channel.Permanent(err)
		}
	case qq.LinkRefused, qq.TooLong, qq.ContentRefused:
		return channel.Permanent(err)
	}
	return explain(err)
}

var refusalWarnings = map[qq.Problem]string{
	qq.MarkdownForbidden: "QQ does not permit this bot markdown, so cards are plain text and are answered with /approve",
	qq.KeyboardForbidden: "QQ does not permit this bot buttons, so cards are answered with /approve",
	qq.LinkRefused:       "QQ refuses the link to the approval page, so cards go without it; register its domain in the bot's console",
}

func (b *bot) noteRefusal(chat qq.Chat, problem qq.Problem) {
	b.refusals.add(chat, problem)
	b.log.Warn(refusalWarnings[problem], zap.Bool("in_groups", chat.Group))
}

// deliver sends a message as a reply if anything in the chat can still be replied to, and otherwise proactively.
// Replies are rationed less tightly, reach chats that refuse proactive messages, and are safe to repeat.
func (b *bot) deliver(ctx context.Context, chat qq.Chat, out channel.Outgoing, message qq.Message) (id string, err error) {
	answers, _ := out.Answers.(qq.ReplyTarget)
	for {
		slot, found := b.replies.take(chat, out.Key, answers)
		if !found {
			break
		}
		reply := message
		reply.ReplyTo, reply.Sequence = slot.target, slot.sequence
		id, err = b.client.Send(ctx, chat, reply)
		switch problem := qq.ProblemOf(err); {
		case problem == qq.NoProblem, problem == qq.Duplicate && slot.maybeSent:
			b.replies.spend(slot)
			return id, nil
		case problem == qq.Accepted:
			b.replies.spend(slot)
			return "", err
		case problem == qq.Duplicate:
			b.replies.spend(slot) // An earlier worker used it for something else.
		case problem == qq.ReplyRefused:
			b.replies.discard(slot)
		case problem == qq.Rejected:
			// An unknown code may be about the reply or about the message.
			if id, proactiveErr := b.sendProactively(ctx, chat, message); qq.ProblemOf(proactiveErr) != qq.ProactiveRefused {
				return id, proactiveErr
			}
			return "", err
		case problem == qq.Transient:
			b.replies.markUnconfirmed(slot)
			return "", err
		default:
			return "", err
		}
	}
	return b.sendProactively(ctx, chat, message)
}

func (b *bot) sendProactively(ctx context.Context, chat qq.Chat, message qq.Message) (id string, err error) {
	if err := b.proactive.Wait(ctx); err != nil {
		return "", err
	}
	return b.client.Send(ctx, chat, message)
}
