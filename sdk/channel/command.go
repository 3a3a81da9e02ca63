package channel

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// inviteShape is ten letters and digits, whole or in the printed groups.
var inviteShape = regexp.MustCompile(`^[[:alnum:]]{4}[- ]?[[:alnum:]]{4}[- ]?[[:alnum:]]{2}$`)

func (in inbox) Message(ctx context.Context, message Message) {
	ctx, cancel := context.WithTimeout(ctx, inboxTimeout)
	defer cancel()
	if parts := in.respond(ctx, message); len(parts) > 0 {
		in.reply(message.Chat, message.Event, parts...)
	}
}

func (in inbox) respond(ctx context.Context, message Message) []Part {
	text := strings.TrimSpace(message.Text)
	name, rest := cutWord(text)
	switch strings.ToLower(name) {
	case "":
		return nil
	case "/approve":
		return in.approve(ctx, message, rest)
	case "/pending":
		return in.pending(ctx, message)
	case "/id":
		return in.identify(message)
	case "/invite", "/start": // a platform's "start" link can carry the code
		if rest != "" {
			return in.enrol(ctx, message, rest)
		}
	}
	// A path at the start of a note, as in "/tmp/x is safer", is no command.
	if strings.HasPrefix(name, "/") && !strings.ContainsAny(name[1:], "/.") {
		return in.prose(chattext.Help)
	}
	if parts, toCard := in.denyByReply(ctx, message, text); toCard {
		return parts
	}
	switch {
	case message.Chat.Shared:
		return nil
	case inviteShape.MatchString(text):
		return in.enrol(ctx, message, text)
	}
	return in.prose(chattext.Help)
}

func (in inbox) approve(ctx context.Context, message Message, arguments string) []Part {
	id, rest := cutWord(arguments)
	word, note := cutWord(rest)
	if word = strings.ToLower(word); word == "allow" {
		word = "allow-once"
	}
	decision := words.Parse[approvaldv1.Decision](word)
	// "allow always" and "allow never" must not pass for an allow-once with a note.
	if decision == approvaldv1.Decision_DECISION_UNSPECIFIED || (note != "" && !strings.HasPrefix(strings.ToLower(rest), word)) {
		return in.prose(chattext.Usage)
	}
	found, err := in.find(ctx, message.SenderID, &approvaldv1.GetCardRequest{Id: id, MatchPrefix: true})
	if err != nil {
		return in.report("command", message, in.explain(err, message.SenderID, chattext.NotFound))
	}
	return in.report("command", message, in.resolve(ctx, message.SenderID, found, decision, note))
}

// denyByReply also reports whether the message is a reply to a card at all.
func (in inbox) denyByReply(ctx context.Context, message Message, note string) ([]Part, bool) {
	quoted, hasButtons := decodeCallback(message.RepliesToData)
	if message.RepliesTo == "" && !hasButtons {
		return nil, false
	}
	req := &approvaldv1.GetCardRequest{MessageKey: message.RepliesTo}
	if hasButtons {
		req.Id = quoted.target
	}
	found, err := in.find(ctx, message.SenderID, req)
	if err != nil {
		// Somebody who answers the help text with an invite code is not yet a reviewer.
		elsewhere := sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND ||
			sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_A_REVIEWER && inviteShape.MatchString(note)
		if elsewhere && !hasButtons {
			return nil, false
		}
		return in.report("reply", message, in.explain(err, message.SenderID, chattext.NotFound)), true
	}
	if hasButtons && !quoted.belongsTo(found.GetCard().GetApproval()) {
		return in.report("reply", message, in.answer(Invalid, chattext.NotFound)), true
	}
	return in.report("reply", message, in.resolve(ctx, message.SenderID, found, approvaldv1.Decision_DECISION_DENY, note)), true
}

func (in inbox) report(via string, message Message, answer Answer) []Part {
	in.metrics.countAnswer(via, answer.Result)
	in.log.Info("answer typed", zap.String("sender", message.SenderID), zap.Stringer("result", answer.Result))
	return []Part{answer.part()}
}

func (in inbox) pending(ctx context.Context, message Message) []Part {
	resp, err := in.service.ResendCards(ctx, &approvaldv1.ResendCardsRequest{Sender: sender(message.SenderID), Chat: message.Chat.proto()})
	switch {
	case err != nil:
		return []Part{in.explain(err, message.SenderID, chattext.NotFound).part()}
	case resp.GetQueued() == 0:
		return in.prose(chattext.NothingPending)
	case resp.GetChat().GetId() != message.Chat.ID:
		return in.prose(chattext.SentPrivately)
	case resp.GetMore():
		return in.prose(chattext.MorePending, resp.GetQueued())
	}
	return nil
}

func (in inbox) identify(message Message) []Part {
	language := string(in.worker.Language)
	parts := []Part{{Label: chattext.YourID.In(language), Text: message.SenderID, Style: Literal}}
	if message.Chat.Shared {
		parts = append(parts, Part{Label: chattext.ChatID.In(language), Text: message.Chat.ID, Style: Literal})
	}
	return append(parts, Part{Label: chattext.ChannelName.In(language), Text: in.state.snapshot().channel, Style: Literal})
}

func (in inbox) enrol(ctx context.Context, message Message, code string) []Part {
	resp, err := in.service.RedeemChatInvite(ctx, &approvaldv1.RedeemChatInviteRequest{Sender: sender(message.SenderID), Code: code})
	if err != nil {
		return []Part{in.explain(err, message.SenderID, chattext.InvalidInvite).part()}
	}
	return []Part{in.answer(Handled, chattext.Enrolled, resp.GetReviewer()).part()}
}

func (in inbox) prose(phrase chattext.Phrase, values ...any) []Part {
	return []Part{{Text: phrase.Fill(string(in.worker.Language), values...), Style: Prose}}
}

// cutWord splits off the first word. The rest keeps its inner spacing, so that a note arrives as it was written.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func isApprove(text string) bool {
	name, _ := cutWord(text)
	return strings.EqualFold(name, "/approve")
}
