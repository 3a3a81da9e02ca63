package chatcard

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const maxAnswerLabel = 40

// Prose returns a part in approvald's own words.
func Prose(label, text string) *pb.CardPart {
	return &pb.CardPart{Label: label, Text: text, Style: pb.CardPartStyle_CARD_PART_STYLE_PROSE}
}

// Literal returns a part that holds somebody else's text.
func Literal(label, text string) *pb.CardPart {
	return &pb.CardPart{Label: label, Text: text, Style: pb.CardPartStyle_CARD_PART_STYLE_LITERAL}
}

func isProse(part *pb.CardPart) bool {
	return part.GetStyle() == pb.CardPartStyle_CARD_PART_STYLE_PROSE
}

func decides(button *pb.CardButton) bool { return button.GetApproval() != nil }

// Fit returns a copy of an approval's or a notice's card with all that the worker can offer.
func (f Format) Fit(from *pb.Card) *pb.Card {
	card := &pb.Card{}
	proto.Merge(card, from)
	for _, part := range card.GetParts() {
		if isProse(part) {
			part.Text = f.Spell(part.GetText())
		}
	}
	for _, button := range card.GetButtons() {
		if action := button.GetApproval(); action != nil {
			action.TypedCommand = f.Spell(action.GetTypedCommand())
			button.Data = f.data(DecisionData{About{Kind: action.GetKind(), Stamp: Stamp(card.GetApproval())}, action.GetDecision()}.head(), card)
		}
	}
	if f.Traits.GetGrantChoices() {
		f.addMenu(card)
	}
	switch shown := card.GetApproval().GetPresentation(); {
	case !slices.ContainsFunc(card.GetButtons(), decides):
	case words.NeedsAnswer(shown):
		if !chattext.ShowsOnlyStart(shown) && !card.GetApproval().GetStepUp() {
			f.addAnswers(card)
		}
	case f.Traits.GetReplies():
		card.Parts = append(card.Parts, Prose("", f.Say(chattext.ReplyToDeny)))
	}
	return f.Finish(card)
}

// Finish gives a card its plain text and its short form.
func (f Format) Finish(card *pb.Card) *pb.Card {
	card.FallbackText, card.ShortForm = PlainText(card), f.shortForm(card)
	return card
}

// PlainText returns a card with typed commands and links in place of buttons.
func PlainText(card *pb.Card) string {
	var text chattext.Plain
	text.Line("", card.GetTitle())
	for _, part := range card.GetParts() {
		text.Part(part.GetLabel(), part.GetText(), part.GetStyle() == pb.CardPartStyle_CARD_PART_STYLE_BLOCK)
	}
	for _, button := range card.GetButtons() {
		text.Line(button.GetLabel(), button.GetApproval().GetTypedCommand()+button.GetUrl())
	}
	return text.String()
}

// CommandButton returns a button that acts as if the command had been typed.
func (f Format) CommandButton(label, command string) *pb.CardButton {
	return &pb.CardButton{Label: label, ShortLabel: label, Data: CommandPrefix + command, Action: &pb.CardButton_Command{Command: f.Spell(command)}}
}

// ChoiceButton returns the button for the choice of a grant on a card's approval.
func (f Format) ChoiceButton(card *pb.Card, choice ChoiceData, label, short chattext.Phrase) *pb.CardButton {
	word := choice.Choice
	if word != Menu {
		word += "-" + choice.Code
	}
	return &pb.CardButton{
		Label: f.Say(label), ShortLabel: f.Say(short), GrantChoice: choice.Choice, Data: f.data(choice.head(), card),
		Action: action(card, pb.Decision_DECISION_ALLOW_ALWAYS, f.Spell("/approve ")+card.GetApproval().GetId()+" "+word),
	}
}

func action(card *pb.Card, decision pb.Decision, typed string) *pb.CardButton_Approval {
	approval := card.GetApproval()
	return &pb.CardButton_Approval{Approval: &pb.ApprovalAction{Id: approval.GetId(), Kind: approval.GetKind(), Decision: decision, TypedCommand: typed}}
}

// addMenu makes Allow always lead to the choices, if approvald suggests any.
func (f Format) addMenu(card *pb.Card) {
	always := slices.IndexFunc(card.GetButtons(), func(b *pb.CardButton) bool { return b.GetApproval().GetDecision() == pb.Decision_DECISION_ALLOW_ALWAYS })
	if always < 0 || card.GetApproval().GetPresentation().GetGrantOffer().GetSuggestion() == nil {
		return
	}
	card.Buttons[always] = f.ChoiceButton(card, ChoiceData{Choice: Menu, Code: Stamp(card.GetApproval())}, chattext.AllowAlwaysMenu, chattext.AllowAlwaysShort)
	for _, part := range card.GetParts() {
		if isProse(part) && part.GetLabel() == f.Say(chattext.AllowAlways) {
			part.Text = f.Say(chattext.ShowsChoices)
		}
	}
}

// addAnswers adds the ways to answer a question. The plain card has only Deny, which every worker can send.
func (f Format) addAnswers(card *pb.Card) {
	question := card.GetApproval().GetPresentation().GetQuestion()
	var buttons []*pb.CardButton
	add := func(number int, marker, label string) {
		buttons = append(buttons, &pb.CardButton{
			Label: chattext.Cut(label, maxAnswerLabel), ShortLabel: chattext.Cut(label, 10), Marker: marker,
			Action: action(card, pb.Decision_DECISION_ALLOW_ONCE, ""),
			Data:   f.data(AnswerData{About{Stamp: Stamp(card.GetApproval())}, number}.head(), card),
		})
	}
	for i, marker := range chattext.Markers(question) {
		// The marker also keeps a choice from passing for the Deny button.
		add(i+1, marker, marker+". "+question.GetChoices()[i].GetLabel())
	}
	var how []string
	switch {
	case len(buttons) == 0:
	case question.GetMultiple():
		add(SendPicked, "", f.Say(chattext.SendPicked))
		how = append(how, f.Say(chattext.PressSeveral))
	default:
		how = append(how, f.Say(chattext.PressOne))
	}
	if question.GetFreeText() {
		how = append(how, f.Say(chattext.OwnWords))
	}
	if f.Traits.GetReplies() {
		how = append(how, f.Say(chattext.TypeAsReply))
	}
	card.Buttons = slices.Concat(buttons, card.GetButtons())
	card.Parts = append(card.Parts, Prose(f.Say(chattext.HowToAnswer), strings.Join(how, " ")))
	if !f.Traits.GetReplies() {
		card.Parts = append(card.Parts, Literal(f.Say(chattext.OrSend), f.Spell("/answer ")+card.GetApproval().GetId()+" …"))
	}
}
