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
)

// inviteShape is ten letters and digits, whole or in the printed groups.
var inviteShape = regexp.MustCompile(`^[[:alnum:]]{4}[- ]?[[:alnum:]]{4}[- ]?[[:alnum:]]{2}$`)

// printedInvite is a code as it is printed, which is one even if its first group spells "OKAY".
var printedInvite = regexp.MustCompile(`^[[:alnum:]]{4}-[[:alnum:]]{4}-[[:alnum:]]{2}$`)

func (in inbox) Message(ctx context.Context, message Message) {
	ctx, cancel := context.WithTimeout(ctx, inboxTimeout)
	defer cancel()
	if parts := in.respond(ctx, message); len(parts) > 0 {
		in.reply(message.Chat, message.Event, parts...)
	}
}

func (in inbox) respond(ctx context.Context, message Message) []Part {
	message.Text = withPlainSlash(strings.TrimSpace(message.Text))
	if match := denyCommand.FindStringSubmatch(message.Text); match != nil {
		return in.report("command", message, in.deny(ctx, message, match[1]))
	}
	name, rest := cutWord(message.Text)
	switch strings.ToLower(name) {
	case "":
		return nil
	case "/approve":
		return in.approve(ctx, message, rest)
	case "/answer", "/回答":
		return in.report("command", message, in.answerCommand(ctx, message, rest))
	case "/pending":
		return in.pending(ctx, message)
	case "/grants":
		return in.grants(ctx, message, rest)
	case "/id":
		return in.identify(message)
	case "/invite", "/start": // a platform's "start" link can carry the code
		if rest != "" {
			return in.enrol(ctx, message, rest)
		}
	}
	// A path at the start of a note, as in "/tmp/x is safer", is no command.
	if strings.HasPrefix(name, "/") && !strings.ContainsAny(name[1:], "/.") {
		if chattext.Agrees(name) {
			return in.prose(chattext.WordsCannotAllow)
		}
		return in.prose(chattext.Help)
	}
	if parts := in.answerByReply(ctx, message); parts != nil {
		return parts
	}
	if message.Chat.Shared {
		return nil
	}
	if parts := in.answerOnlyQuestion(ctx, message); parts != nil {
		return parts
	}
	switch {
	case chattext.Agrees(message.Text) && !printedInvite.MatchString(message.Text):
		return in.prose(chattext.WordsCannotAllow)
	case inviteShape.MatchString(message.Text):
		return in.enrol(ctx, message, message.Text)
	}
	return in.prose(chattext.Help)
}

func (in inbox) approve(ctx context.Context, message Message, arguments string) []Part {
	id, rest := cutWord(arguments)
	word, note := cutWord(rest)
	word = strings.ToLower(word)
	if word == "allow" {
		word = "allow-once"
	}
	decision := words.Parse[approvaldv1.Decision](word)
	picked, picks := parsePick(word)
	// "allow always" and "allow never" must not pass for an allow-once with a note.
	if (decision == approvaldv1.Decision_DECISION_UNSPECIFIED && !picks) || (note != "" && !strings.HasPrefix(strings.ToLower(rest), word)) {
		return in.prose(chattext.Usage)
	}
	found, err := in.find(ctx, message.SenderID, &approvaldv1.GetCardRequest{Id: id, MatchPrefix: true})
	if err != nil {
		return in.report("command", message, in.explain(err, message.SenderID, chattext.NotFound))
	}
	if decision != deny && words.NeedsAnswer(found.GetCard().GetApproval().GetPresentation()) {
		return in.report("command", message, in.typeAnswer(ctx, message.SenderID, found, ""))
	}
	if picks {
		return in.typeChoice(ctx, message, found, picked, note)
	}
	return in.report("command", message, in.resolve(ctx, message.SenderID, found, decision, note))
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

// isAnswer is true of the commands that settle an approval. No button may run one.
func isAnswer(text string) bool {
	name, _ := cutWord(text)
	return strings.EqualFold(name, "/approve") || strings.EqualFold(name, "/answer") || name == "/回答" || denyCommand.MatchString(text)
}
