package conversation

import (
	"regexp"
	"strings"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// inviteShape is ten letters and digits, whole or in the printed groups.
var inviteShape = regexp.MustCompile(`^[[:alnum:]]{4}[- ]?[[:alnum:]]{4}[- ]?[[:alnum:]]{2}$`)

// printedInvite is a code as it is printed, which is one even if its first group spells "OKAY".
var printedInvite = regexp.MustCompile(`^[[:alnum:]]{4}-[[:alnum:]]{4}-[[:alnum:]]{2}$`)

// isCommand is false of a path at the start of a note, as in "/tmp/x is safer".
func (t *turn) isCommand(text string) bool {
	name, _ := chatcard.CutWord(t.Unspell(text))
	return strings.HasPrefix(name, "/") && !strings.ContainsAny(name[1:], "/.")
}

func (t *turn) hear(message *pb.HandleMessageRequest) {
	text := t.Unspell(message.GetText())
	if arguments, found := chatcard.CutDeny(text); found {
		t.report(t.deny(message, arguments))
		return
	}
	name, rest := chatcard.CutWord(text)
	switch name = strings.ToLower(name); {
	case name == "":
	case name == "/approve":
		t.approve(rest)
	case name == "/answer", name == "/回答":
		t.report(t.answerCommand(message, rest))
	case name == "/pending":
		t.pending()
	case name == "/grants":
		t.grants(rest)
	case name == "/id":
		t.identify()
	case (name == "/invite" || name == "/start") && rest != "": // a platform's "start" link can carry the code
		t.enrol(rest)
	case !t.isCommand(message.GetText()):
		t.hearWords(message, strings.TrimSpace(message.GetText()))
	case chattext.Agrees(name):
		t.tell(chattext.WordsCannotAllow)
	default:
		t.tell(chattext.Help)
	}
}

// hearWords handles a text that is no command.
func (t *turn) hearWords(message *pb.HandleMessageRequest, text string) {
	t.plainWords = true
	switch {
	case t.answerByReply(message, text), t.chat.GetShared(), t.answerOnlyQuestion(message, text):
	case chattext.Agrees(text) && !printedInvite.MatchString(text):
		t.tell(chattext.WordsCannotAllow)
	case inviteShape.MatchString(text):
		t.enrol(text)
	default:
		t.tell(chattext.Help)
	}
}

func (t *turn) approve(arguments string) {
	id, rest := chatcard.CutWord(arguments)
	word, note := chatcard.CutWord(rest)
	word = strings.ToLower(word)
	if word == "allow" {
		word = "allow-once"
	}
	decision := words.Parse[pb.Decision](word)
	picked, picks := chatcard.ReadTypedChoice(word)
	// "allow always" and "allow never" must not pass for an allow-once with a note.
	if (decision == pb.Decision_DECISION_UNSPECIFIED && !picks) || (note != "" && !strings.HasPrefix(strings.ToLower(rest), word)) {
		t.tell(chattext.Usage)
		return
	}
	switch found, err := t.find(&pb.GetCardRequest{Id: id, MatchPrefix: true}); {
	case err != nil:
		t.report(t.explain(err, chattext.NotFound))
	case decision != deny && words.NeedsAnswer(found.GetCard().GetApproval().GetPresentation()):
		t.report(t.typeAnswer(found, ""))
	case picks:
		// In private, since a command can be typed in a group that has never seen the request.
		t.report(t.choose(t.privateChat(), found, picked, note))
	default:
		t.report(t.resolve(found, decision, note))
	}
}

func (t *turn) pending() {
	switch resp, err := t.chats.ResendCards(t.caller, &pb.ResendCardsRequest{Sender: t.sender(), Chat: t.chat}); {
	case err != nil:
		t.reply(t.explain(err, chattext.NotFound).part())
	case resp.GetQueued() == 0:
		t.tell(chattext.NothingPending)
	case resp.GetChat().GetId() != t.chat.GetId():
		t.tell(chattext.SentPrivately)
	case resp.GetMore():
		t.tell(chattext.MorePending, resp.GetQueued())
	}
}

func (t *turn) identify() {
	parts := []*pb.CardPart{chatcard.Literal(t.Say(chattext.YourID), t.senderID)}
	if t.chat.GetShared() {
		parts = append(parts, chatcard.Literal(t.Say(chattext.ChatID), t.chat.GetId()))
	}
	t.reply(append(parts, chatcard.Literal(t.Say(chattext.ChannelName), t.caller.Channel))...)
}

func (t *turn) enrol(code string) {
	resp, err := t.chats.RedeemChatInvite(t.caller, &pb.RedeemChatInviteRequest{Sender: t.sender(), Code: code})
	if err != nil {
		t.reply(t.explain(err, chattext.InvalidInvite).part())
		return
	}
	t.reply(t.answer(handled, chattext.Enrolled, resp.GetReviewer()).part())
}
