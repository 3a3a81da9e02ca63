package slackbot

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

// maxWaiting bounds what one person can have queued.
const maxWaiting = 64

// dispatcher hands envelopes to the inbox: different people's side by side, and each person's in order.
// It never blocks, since Slack wants every envelope acknowledged within three seconds.
type dispatcher struct {
	*app
	inbox channel.Inbox
	ack   func(envelopeID string, payload any)
	// Answers have lanes of their own, so that a slow Slack holds up no decision.
	handling, answering channel.Lanes
	forms               sync.WaitGroup
}

// interaction is the part of a press or a submitted form that matters here.
type interaction struct {
	Type string `json:"type"`
	User struct {
		ID   string `json:"id"`
		Team string `json:"team_id"`
	} `json:"user"`
	Channel   struct{ ID string } `json:"channel"`
	Container struct {
		TS string `json:"message_ts"`
	} `json:"container"`
	Message struct {
		Blocks []struct{ Elements []action }
	} `json:"message"`
	Actions     []action `json:"actions"`
	TriggerID   string   `json:"trigger_id"`
	ResponseURL string   `json:"response_url"`
	View        view     `json:"view"`
}

type action struct {
	ID    string `json:"action_id"`
	Value string `json:"value"`
}

func (d *dispatcher) dispatch(ctx context.Context, envelope *socketmode.Request) {
	var (
		interacted interaction
		command    slack.SlashCommand
		event      eventCallback
	)
	decode := func(kind string, payload any) bool {
		if envelope.Type != kind {
			return false
		}
		err := json.Unmarshal(envelope.Payload, payload)
		if err != nil {
			d.log.Warn("ignoring an envelope that cannot be read", zap.String("type", kind), zap.Error(err))
		}
		return err == nil
	}
	switch {
	case decode(socketmode.RequestTypeInteractive, &interacted):
		if interacted.Type == string(slack.InteractionTypeViewSubmission) {
			d.submit(ctx, envelope.EnvelopeID, interacted) // its acknowledgement says how it went
			return
		}
		d.press(ctx, interacted)
	case decode(socketmode.RequestTypeSlashCommands, &command):
		d.command(ctx, command)
	case decode(socketmode.RequestTypeEventsAPI, &event):
		d.message(ctx, event)
	}
	d.ack(envelope.EnvelopeID, nil)
}

func (d *dispatcher) press(ctx context.Context, in interaction) {
	if in.Type != string(slack.InteractionTypeBlockActions) || len(in.Actions) != 1 || strings.HasPrefix(in.Actions[0].ID, linkAction) {
		return
	}
	pressed, card := in.Actions[0], locator{Channel: in.Channel.ID, TS: in.Container.TS}
	from := origin{user: in.User.ID, conversation: card.Channel, responseURL: in.ResponseURL}
	if !d.admits(ctx, in.User.Team, from) {
		return
	}
	if !in.offers(pressed) {
		pressed = action{}
	}
	if _, opensForm := forms[pressed.ID]; opensForm {
		d.forms.Go(func() { d.openForm(ctx, in.TriggerID, from, pressed, card) })
		return
	}
	d.inTurn(from.user, func() {
		answer := d.inbox.Press(ctx, channel.Press{
			Chat: chatOf(card.Channel, from.user), SenderID: from.user, Data: pressed.Value, Card: card.receipt(), Event: from,
		})
		d.answer(ctx, from, answer.Text)
	})
}

// offers is false for data that the message has no button for, such as an Allow on a card that was cut.
// A card without buttons has been settled, and a late press on it is told so.
func (in interaction) offers(pressed action) bool {
	var values []string
	for _, block := range in.Message.Blocks {
		for _, element := range block.Elements {
			if element.Value != "" {
				values = append(values, element.Value)
			}
		}
	}
	return len(values) == 0 || slices.Contains(values, pressed.Value)
}

func (d *dispatcher) command(ctx context.Context, in slack.SlashCommand) {
	from := origin{user: in.UserID, conversation: in.ChannelID, responseURL: in.ResponseURL}
	if !d.admits(ctx, in.TeamID, from) {
		return
	}
	// Only this app's command gets here, under whatever name its manifest gave it.
	message := channel.Message{
		Chat: chatOf(in.ChannelID, in.UserID), SenderID: in.UserID, Text: slashCommand + " " + in.Text, Time: time.Now(), Event: from,
	}
	d.inTurn(in.UserID, func() { d.inbox.Message(ctx, message) })
}

// admits refuses people of other workspaces. They can press a card in a shared channel, and may have a reviewer's id.
func (d *dispatcher) admits(ctx context.Context, team string, from origin) bool {
	if slices.Contains(d.teams, team) {
		return true
	}
	d.log.Info("refused somebody of another workspace", zap.String("team", team), zap.String("user", from.user))
	// Without a response URL, the answer could only be addressed by that ambiguous id.
	if from.responseURL != "" {
		d.answering.Add(team+"/"+from.user, 1, func() { d.tell(ctx, from, outsider.in(d.language)) })
	}
	return false
}

// chatOf takes every direct message for the person's chat with the app, since the command also works in their others.
func chatOf(conversation, user string) channel.Chat {
	if strings.HasPrefix(conversation, "D") {
		return channel.Chat{ID: user}
	}
	return channel.Chat{ID: conversation, Shared: true}
}

func (d *dispatcher) inTurn(user string, handle func()) {
	if !d.handling.Add(user, maxWaiting, handle) {
		d.log.Warn("event dropped: too many of this person's are waiting", zap.String("sender", user))
	}
}

func (d *dispatcher) answer(ctx context.Context, to origin, text string) {
	d.answering.Add(to.user, maxWaiting, func() { d.tell(ctx, to, text) })
}

func (d *dispatcher) wait() {
	d.forms.Wait()
	d.handling.Wait()
	d.answering.Wait()
}
