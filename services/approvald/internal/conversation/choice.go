package conversation

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const codeBytes = 3

// option is a grant that a request offers, with what it means.
type option struct {
	choice       string
	label, short chattext.Phrase
	terms        *pb.GrantTerms
	words        string
}

func optionsOf(approval *pb.Approval, language string) []option {
	exact := chattext.RequesterRemembers
	if approval.GetPresentation().GetGrantOffer() != nil {
		exact = chattext.ExactGrant
	}
	return slices.DeleteFunc([]option{
		{
			chatcard.Session, chattext.ThisSession, chattext.SessionShort,
			&pb.GrantTerms{Suggested: true, SessionOnly: true}, chattext.Suggested(approval, true, language),
		},
		{
			chatcard.Project, chattext.ThisProject, chattext.ProjectShort,
			&pb.GrantTerms{Suggested: true}, chattext.Suggested(approval, false, language),
		},
		{chatcard.Exact, chattext.ExactlyThis, chattext.ExactShort, nil, exact.In(language)},
	}, func(o option) bool { return o.words == "" })
}

// codeOf proves that an option's words were posted in this channel: nothing else gives the code away.
// Its key dies with approvald, after which the words are simply shown again.
func (t *turn) codeOf(approval *pb.Approval, o option) string {
	mac := hmac.New(sha256.New, []byte(t.choiceKey))
	fmt.Fprintf(mac, "%q %q %q %q %q", t.caller.Channel, approval.GetId(), chatcard.Stamp(approval), o.choice, o.words)
	return hex.EncodeToString(mac.Sum(nil)[:codeBytes])
}

// choose stores the grant that was picked if its words were shown, and otherwise shows them in that chat.
func (t *turn) choose(chat *pb.Chat, found *pb.GetCardResponse, picked chatcard.ChoiceData, note string) answer {
	if refusal, refused := t.refuse(found, allowAlways); refused {
		return refusal
	}
	approval := found.GetCard().GetApproval()
	for _, o := range optionsOf(approval, t.Language) {
		if o.choice == picked.Choice && hmac.Equal([]byte(picked.Code), []byte(t.codeOf(approval, o))) {
			return t.send(approval, &pb.ResolveApprovalRequest{Decision: allowAlways, Grant: o.terms, Note: note})
		}
	}
	card := t.choicesCard(found.GetCard())
	if picked.Choice != chatcard.Menu && picked.Code != "" {
		card.Parts = slices.Insert(card.GetParts(), 0, chatcard.Prose("", t.Say(chattext.ChooseAgain)))
	}
	t.post(chat, card)
	if chat != t.chat {
		return t.answer(handled, chattext.ChoicePrivate)
	}
	return t.answer(handled, chattext.ChooseBelow)
}

func (t *turn) choicesCard(request *pb.Card) *pb.Card {
	approval := request.GetApproval()
	card := &pb.Card{Approval: approval, ResolutionRef: request.GetResolutionRef(), Title: t.Say(chattext.ChooseGrant)}
	card.Parts = append(card.Parts, chatcard.Literal(t.Say(chattext.Request), chattext.Headline(approval)))
	for _, o := range optionsOf(approval, t.Language) {
		card.Parts = append(card.Parts, chatcard.Literal(t.Say(o.label), o.words))
		card.Buttons = append(card.Buttons, t.ChoiceButton(card, chatcard.ChoiceData{Choice: o.choice, Code: t.codeOf(approval, o)}, o.label, o.short))
	}
	if suggestion := approval.GetPresentation().GetGrantOffer().GetSuggestion(); suggestion == nil {
		card.Parts = append(card.Parts, chatcard.Prose("", t.Say(chattext.NoSuggestion)))
	} else if suggestion.GetPartial() {
		card.Parts = append(card.Parts, chatcard.Prose("", t.Say(chattext.StillAsks)))
	}
	card.Parts = append(card.Parts, chatcard.Literal(t.Say(chattext.ID), approval.GetId()))
	return card
}

func (t *turn) pressChoice(press *pb.HandlePressRequest, picked chatcard.ChoiceData) answer {
	found, err := t.findPressed(press, picked.Target)
	if err != nil {
		return t.explain(err, chattext.InvalidButton)
	}
	if picked.Choice != chatcard.Menu {
		// A choice that is out of date may be for an earlier approval with this id, which this group saw in place of this one.
		return t.choose(t.privateChat(), found, picked, press.GetNote())
	}
	if picked.Code != chatcard.Stamp(found.GetCard().GetApproval()) {
		return t.answer(invalid, chattext.InvalidButton)
	}
	t.adopt(press, found)
	return t.choose(t.chat, found, picked, "")
}
