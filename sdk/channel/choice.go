package channel

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	allowAlways  = approvaldv1.Decision_DECISION_ALLOW_ALWAYS
	choicePrefix = "g1:"
	codeBytes    = 3
)

// Choice is what an Allow always button stands for, where it is more than the plain answer.
type Choice string

const (
	// ChoiceMenu settles nothing: it has the other choices posted, with the words for each.
	ChoiceMenu Choice = "always"
	// ChoiceSession stores the suggested grants for the session that asked.
	ChoiceSession Choice = "session"
	// ChoiceProject stores the suggested grants for every session in the project.
	ChoiceProject Choice = "project"
	// ChoiceExact stores a grant for exactly the request.
	ChoiceExact Choice = "exact"
)

// option is a choice that a request offers, with what it means.
type option struct {
	choice       Choice
	label, short chattext.Phrase
	terms        *approvaldv1.GrantTerms
	words        string
}

func optionsOf(approval *approvaldv1.Approval, language string) []option {
	exact := chattext.RequesterRemembers
	if approval.GetPresentation().GetGrantOffer() != nil {
		exact = chattext.ExactGrant
	}
	return slices.DeleteFunc([]option{
		{
			ChoiceSession, chattext.ThisSession, chattext.SessionShort,
			&approvaldv1.GrantTerms{Suggested: true, SessionOnly: true}, chattext.Suggested(approval, true, language),
		},
		{
			ChoiceProject, chattext.ThisProject, chattext.ProjectShort,
			&approvaldv1.GrantTerms{Suggested: true}, chattext.Suggested(approval, false, language),
		},
		{ChoiceExact, chattext.ExactlyThis, chattext.ExactShort, nil, exact.In(language)},
	}, func(o option) bool { return o.words == "" })
}

// pick is a choice as it comes back from a chat. A button's data is "g1:<first letter>:<code>:<id or ref>".
// The menu's code is the approval's stamp, since cards outlive workers.
type pick struct {
	choice       Choice
	code, target string
}

var choices = []Choice{ChoiceMenu, ChoiceSession, ChoiceProject, ChoiceExact}

func (p pick) encode() string {
	return choicePrefix + string(p.choice[:1]) + ":" + p.code + ":" + p.target
}

func decodePick(data string) (pick, bool) {
	fields := strings.SplitN(data, ":", 4)
	if len(fields) != 4 || fields[3] == "" {
		return pick{}, false
	}
	for _, choice := range choices {
		if decoded := (pick{choice, fields[2], fields[3]}); decoded.encode() == data {
			return decoded, true
		}
	}
	return pick{}, false
}

// parsePick reads the word after "/approve ID": "always", "project", or "project-3fa91c".
func parsePick(word string) (pick, bool) {
	name, code, _ := strings.Cut(word, "-")
	return pick{choice: Choice(name), code: code}, slices.Contains(choices, Choice(name))
}

// choiceButton makes the button for a choice on this card's approval.
func (c Card) choiceButton(choice Choice, code, ref string, label, short chattext.Phrase) Button {
	picked := pick{choice, code, c.Approval.GetId()}
	if !c.fitsCallback(picked.encode()) {
		picked.target = ref
	}
	word := string(choice)
	if choice != ChoiceMenu {
		word += "-" + code
	}
	return Button{
		Label: c.say(label), ShortLabel: c.say(short), Action: ActionApproval, Decision: allowAlways, Choice: choice,
		Data: picked.encode(), Command: "/approve " + c.Approval.GetId() + " " + word,
	}
}

// withMenu makes Allow always lead to the choices, if approvald suggests any.
func (c Card) withMenu(ref string) Card {
	always := slices.IndexFunc(c.Buttons, func(b Button) bool { return b.Decision == allowAlways })
	if always < 0 || c.Approval.GetPresentation().GetGrantOffer().GetSuggestion() == nil {
		return c
	}
	c.Buttons[always] = c.choiceButton(ChoiceMenu, stampOf(c.Approval), ref, chattext.AllowAlwaysMenu, chattext.AllowAlwaysShort)
	if meaning := slices.IndexFunc(c.Parts, c.explainsAlways); meaning >= 0 {
		c.Parts[meaning].Text = c.say(chattext.ShowsChoices)
	}
	return c
}

// codeOf proves that an option's words were posted: nothing else gives the code away. Its key dies with the worker,
// after which the words are simply shown again.
func (r *runtime) codeOf(approval *approvaldv1.Approval, o option) string {
	mac := hmac.New(sha256.New, []byte(r.choiceKey))
	fmt.Fprintf(mac, "%q %q %q %q", approval.GetId(), stampOf(approval), o.choice, o.words)
	return hex.EncodeToString(mac.Sum(nil)[:codeBytes])
}

// asker is who picked, and where the choices go if they have yet to read them.
type asker struct {
	senderID string
	chat     Chat
	event    any
}

// choose stores the grant that was picked if its words were shown, and otherwise shows them.
func (in inbox) choose(ctx context.Context, by asker, found *approvaldv1.GetCardResponse, picked pick, note string) Answer {
	if refusal, refused := in.refuse(found, allowAlways); refused {
		return refusal
	}
	approval := found.GetCard().GetApproval()
	options := optionsOf(approval, string(in.worker.Language))
	for _, o := range options {
		if o.choice == picked.choice && hmac.Equal([]byte(picked.code), []byte(in.codeOf(approval, o))) {
			return in.send(ctx, by.senderID, approval, &approvaldv1.ResolveApprovalRequest{Decision: allowAlways, Grant: o.terms, Note: note})
		}
	}
	card := in.choicesCard(found.GetCard(), options)
	if picked.choice != ChoiceMenu && picked.code != "" {
		card.Parts = slices.Insert(card.Parts, 0, Part{Text: card.say(chattext.ChooseAgain), Style: Prose})
	}
	in.replyWith(by.chat, by.event, card, func(sent Receipt) { in.track(by, approval, sent) })
	return in.answer(Handled, chattext.ChooseBelow)
}

func (in inbox) choicesCard(request *approvaldv1.Card, options []option) Card {
	approval := request.GetApproval()
	card := in.worker.NewCard(&approvaldv1.Card{Approval: approval})
	card.Title = card.say(chattext.ChooseGrant)
	card = card.with(Part{Label: card.say(chattext.Request), Text: chattext.Headline(approval), Style: Literal})
	for _, o := range options {
		card = card.with(Part{Label: card.say(o.label), Text: o.words, Style: Literal})
		card.Buttons = append(card.Buttons, card.choiceButton(o.choice, in.codeOf(approval, o), request.GetResolutionRef(), o.label, o.short))
	}
	if suggestion := approval.GetPresentation().GetGrantOffer().GetSuggestion(); suggestion == nil {
		card = card.with(Part{Text: card.say(chattext.NoSuggestion), Style: Prose})
	} else if suggestion.GetPartial() {
		card = card.with(Part{Text: card.say(chattext.StillAsks), Style: Prose})
	}
	return card.with(Part{Label: card.say(chattext.ID), Text: approval.GetId(), Style: Literal})
}

// track has approvald finalize the choices along with the request's cards, however it is settled.
func (in inbox) track(by asker, approval *approvaldv1.Approval, sent Receipt) {
	if sent.MessageKey == "" {
		return
	}
	ctx, cancel := context.WithTimeout(in.working, inboxTimeout)
	defer cancel()
	in.adopt(ctx, by.senderID, approval, by.chat, sent)
}

func (in inbox) adopt(ctx context.Context, senderID string, approval *approvaldv1.Approval, chat Chat, card Receipt) {
	_, err := in.service.AdoptCard(ctx, &approvaldv1.AdoptCardRequest{
		Sender: sender(senderID), ApprovalId: approval.GetId(), Chat: chat.proto(), Receipt: card.proto(),
	})
	if err != nil {
		in.log.Warn("could not record a card", zap.String("approval", approval.GetId()), zap.Error(err))
	}
}

func (in inbox) pressChoice(ctx context.Context, press Press, picked pick) Answer {
	found, err := in.findPressed(ctx, press, picked.target)
	if err != nil {
		return in.explain(err, press.SenderID, chattext.InvalidButton)
	}
	approval := found.GetCard().GetApproval()
	if picked.choice == ChoiceMenu && picked.code != stampOf(approval) {
		return in.answer(Invalid, chattext.InvalidButton)
	}
	by := asker{press.SenderID, press.Chat, press.Event}
	// A choice that is out of date may be for an earlier approval with this id, which this group saw in place of this one.
	if picked.choice != ChoiceMenu && press.Chat.Shared {
		by = asker{senderID: press.SenderID, chat: Chat{ID: press.SenderID}}
	}
	if picked.choice == ChoiceMenu {
		in.adoptPressed(ctx, press, found)
	}
	return in.tellWhere(in.choose(ctx, by, found, picked, ""), by.chat != press.Chat)
}

// typeChoice answers in private, since a command can be typed in a group that has never seen the request.
func (in inbox) typeChoice(ctx context.Context, message Message, found *approvaldv1.GetCardResponse, picked pick, note string) []Part {
	by := asker{message.SenderID, message.Chat, message.Event}
	if message.Chat.Shared {
		by = asker{senderID: message.SenderID, chat: Chat{ID: message.SenderID}}
	}
	answer := in.tellWhere(in.choose(ctx, by, found, picked, note), message.Chat.Shared)
	parts := in.report("command", message, answer)
	if answer.Result == Handled && !message.Chat.Shared {
		return nil // the choices are the reply
	}
	return parts
}

func (in inbox) tellWhere(answer Answer, private bool) Answer {
	if answer.Result == Handled && private {
		return in.answer(Handled, chattext.ChoicePrivate)
	}
	return answer
}
