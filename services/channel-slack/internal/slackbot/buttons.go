package slackbot

import (
	"fmt"
	"slices"

	"github.com/slack-go/slack"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

const (
	maxLabelUnits    = 75
	maxURLUnits      = 3000
	maxButtonsInARow = 25
)

// An action id says what the worker does with a press. Any other is a button's number, and goes to the inbox.
const (
	linkAction   = "link"
	noteAction   = "note"
	answerAction = "answer"
)

// layOut returns the blocks of buttons, and the links that cannot be buttons. A question's choices have a row of their own.
func (how look) layOut(card channel.Card) (blocks []slack.Block, links []channel.Button) {
	var choices, others []slack.BlockElement
	for i, from := range card.Buttons {
		button := newButton(fmt.Sprint(i), from.Label, from.Data)
		switch {
		case from.Marker != "":
			choices = append(choices, button)
			continue
		case from.URL != "" && (how.plain || units(from.URL) > maxURLUnits):
			links = append(links, from)
			continue
		case from.URL != "":
			button.ActionID, button.URL = linkAction+button.ActionID, from.URL
		case from.Decision == approvaldv1.Decision_DECISION_ALLOW_ONCE:
			button.Style = slack.StylePrimary
		case from.Decision == approvaldv1.Decision_DECISION_ALLOW_ALWAYS && from.Choice == "":
			// It sits between the everyday answers, and is the hardest to take back.
			button.Confirm = slack.NewConfirmationBlockObject(button.Text, how.text(confirmAlways), button.Text, how.text(cancelLabel))
		case from.Decision == approvaldv1.Decision_DECISION_DENY:
			// The buttons that open a form carry Deny's data, which names the request and can allow nothing.
			if card.Approval.GetPresentation().GetQuestion().GetFreeText() && !card.IsPartial() && !card.Approval.GetStepUp() {
				choices = append(choices, newButton(answerAction, writeAnswer.in(how.language), from.Data))
			}
			others = append(others, button.WithStyle(slack.StyleDanger))
			button = newButton(noteAction, denyWithNote.in(how.language), from.Data)
		}
		others = append(others, button)
	}
	for _, group := range [][]slack.BlockElement{choices, others} {
		for row := range slices.Chunk(group, maxButtonsInARow) {
			blocks = append(blocks, slack.NewActionBlock("", row...))
		}
	}
	return blocks, links
}

func newButton(actionID, label, value string) *slack.ButtonBlockElement {
	return slack.NewButtonBlockElement(actionID, value, plainText(cutToUnits(reveal(label), maxLabelUnits)))
}

// plainText is shown as it is: not even ":smile:" becomes an emoji.
func plainText(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

func (how look) text(p phrase) *slack.TextBlockObject { return plainText(p.in(how.language)) }
