package channel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	allowOnce    = approvaldv1.Decision_DECISION_ALLOW_ONCE
	answerPrefix = "q1:"
	// sendPicked is the number of the button that sends the choices which have been pressed.
	sendPicked     = 0
	maxAnswerLabel = 40
)

// answerCallback is the data of a question's button: "q1:<number of the choice>:<stamp>:<id or ref>".
type answerCallback struct {
	callback
	number int
}

func (a answerCallback) encode() string {
	return answerPrefix + strconv.Itoa(a.number) + ":" + a.stamp + ":" + a.target
}

func decodeAnswer(data string) (answerCallback, bool) {
	fields := strings.SplitN(data, ":", 4)
	if len(fields) != 4 || fields[3] == "" {
		return answerCallback{}, false
	}
	number, _ := strconv.Atoi(fields[1])
	decoded := answerCallback{callback{kind: approvaldv1.Kind_KIND_QUESTION, stamp: fields[2], target: fields[3]}, number}
	return decoded, number >= 0 && decoded.encode() == data
}

// NeedsAnswer reports whether the card is about a question that has choices or takes text.
func (c Card) NeedsAnswer() bool { return words.NeedsAnswer(c.Approval.GetPresentation()) }

// withAnswers adds the ways to answer a question. approvald's own card has only Deny, which every worker can send.
func (c Card) withAnswers(ref string, replies bool) Card {
	question := c.Approval.GetPresentation().GetQuestion()
	var buttons []Button
	add := func(number int, marker, label string) {
		pressed := answerCallback{callback{stamp: stampOf(c.Approval), target: c.Approval.GetId()}, number}
		if !c.fitsCallback(pressed.encode()) {
			pressed.target = ref
		}
		buttons = append(buttons, Button{
			Label: chattext.Cut(label, maxAnswerLabel), ShortLabel: chattext.Cut(label, 10),
			Action: ActionApproval, Decision: allowOnce, Marker: marker, Data: pressed.encode(),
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
		add(sendPicked, "", c.say(chattext.SendPicked))
		how = append(how, c.say(chattext.PressSeveral))
	default:
		how = append(how, c.say(chattext.PressOne))
	}
	if question.GetFreeText() {
		how = append(how, c.say(chattext.OwnWords))
	}
	if replies {
		how = append(how, c.say(chattext.TypeAsReply))
	}
	c.Buttons = slices.Concat(buttons, c.Buttons)
	c = c.with(Part{Label: c.say(chattext.HowToAnswer), Text: strings.Join(how, " "), Style: Prose})
	if replies {
		return c
	}
	return c.with(Part{Label: c.say(chattext.OrSend), Text: "/answer " + c.Approval.GetId() + " …", Style: Literal})
}

func (c Card) explainsAnswering(part Part) bool {
	return part.Label == c.say(chattext.HowToAnswer) || part.Label == c.say(chattext.OrSend)
}
