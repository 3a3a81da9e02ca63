package slackbot

import (
	"context"
	"encoding/json"
	"time"

	"github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	// fieldID names a form's only block, and the field in it.
	fieldID = "text"
	// formWait is how long a submitted form stays open for approvald's answer.
	formWait = ackDeadline - time.Second
)

// forms holds the words of each form, by the action that opens it.
var forms = map[string]struct{ title, label, submit phrase }{
	noteAction:   {noteTitle, noteLabel, denyLabel},
	answerAction: {answerTitle, answerLabel, sendLabel},
}

// view is a submitted form.
type view struct {
	Action   string `json:"callback_id"`
	Metadata string `json:"private_metadata"`
	State    struct {
		Values map[string]map[string]struct{ Value string }
	} `json:"state"`
}

// formMetadata travels with a form, so that any worker can take its submission.
type formMetadata struct {
	Card locator `json:"card"`
	Data string  `json:"data"`
}

// openForm asks approvald nothing, since the trigger lasts only three seconds. The submission is checked like any press.
func (d *dispatcher) openForm(ctx context.Context, triggerID string, from origin, pressed action, card locator) {
	words, how := forms[pressed.ID], look{language: d.language}
	metadata, _ := json.Marshal(formMetadata{card, pressed.Value}) // strings always marshal
	field := &slack.PlainTextInputBlockElement{Type: slack.METPlainTextInput, ActionID: fieldID, Multiline: true, FocusOnLoad: true}
	_, err := d.api.OpenViewContext(ctx, triggerID, slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: pressed.ID, PrivateMetadata: string(metadata),
		Title: how.text(words.title), Submit: how.text(words.submit), Close: how.text(cancelLabel),
		Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewInputBlock(fieldID, how.text(words.label), nil, field)}},
	})
	if err != nil {
		d.log.Warn("could not open a form", zap.String("sender", from.user), zap.Error(explain(err, botToken)))
		d.answer(ctx, from, formFailed.in(d.language))
	}
}

// submit keeps the form open, with what was written in it, unless that has counted or never can.
func (d *dispatcher) submit(ctx context.Context, envelopeID string, in interaction) {
	var metadata formMetadata
	_ = json.Unmarshal([]byte(in.View.Metadata), &metadata) // without data, the press is refused
	from := origin{user: in.User.ID, conversation: metadata.Card.Channel}
	keepOpen := func(why string) any { return slack.NewErrorsViewSubmissionResponse(map[string]string{fieldID: why}) }
	if !d.admits(ctx, in.User.Team, from) {
		d.ack(envelopeID, keepOpen(outsider.in(d.language)))
		return
	}
	press := channel.Press{Chat: chatOf(from.conversation, from.user), SenderID: from.user, Data: metadata.Data, Card: metadata.Card.receipt(), Event: from}
	if text := in.View.State.Values[fieldID][fieldID].Value; in.View.Action == answerAction {
		press.Answer = text
	} else {
		press.Note = text
	}
	timer := time.AfterFunc(formWait, func() { d.ack(envelopeID, keepOpen(stillWaiting.in(d.language))) })
	d.inTurn(from.user, func() {
		answer := d.inbox.Press(ctx, press)
		switch inTime := timer.Stop(); {
		case inTime && answer.Result != channel.Recorded && answer.Result != channel.AlreadySettled:
			d.ack(envelopeID, keepOpen(answer.Text))
			return
		case inTime:
			d.ack(envelopeID, nil)
		}
		d.answer(ctx, from, answer.Text)
	})
}
