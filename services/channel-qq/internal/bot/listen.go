package bot

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

const (
	// ackDeadline leaves a second of QQ's three for the network.
	ackDeadline = 2 * time.Second
	// eventDeadline keeps a press that has waited in line from counting long after it was made.
	eventDeadline       = 15 * time.Second
	maxWaitingPerPerson = 32
)

// QQ has no phrase for "not known yet". "Failed" at least never passes for an outcome, and the truth follows in the chat.
var acks = map[channel.Result]qq.Ack{
	channel.Recorded:       qq.AckDone,
	channel.Handled:        qq.AckDone,
	channel.AlreadySettled: qq.AckDuplicate,
	channel.Forbidden:      qq.AckNoPermission,
}

// Listen passes the gateway's events to the inbox.
func (b *bot) Listen(ctx context.Context, inbox channel.Inbox) error {
	l := &listener{bot: b, inbox: inbox}
	defer l.acking.Wait()
	defer l.lanes.Wait()
	err := b.gateway.Run(ctx, func(event qq.Event) { l.receive(ctx, event) })
	if outage, ok := errors.AsType[*qq.OutageError](err); ok {
		return channel.RetryAfter(outage.Pause, err)
	}
	return explain(err)
}

// Connected reports whether Listen has got through to QQ.
func (b *bot) Connected() bool { return b.gateway.Connected() }

type listener struct {
	*bot
	inbox  channel.Inbox
	lanes  channel.Lanes
	acking sync.WaitGroup
}

func (l *listener) receive(ctx context.Context, event qq.Event) {
	switch event := event.(type) {
	case qq.Press:
		l.press(ctx, event)
	case qq.Added:
		l.message(ctx, qq.Said{Origin: event.Origin, Text: "/help"})
	case qq.Said:
		// A Chinese input method may turn the slash into a full-width one.
		if !event.Overheard || strings.HasPrefix(event.Text, "/") || strings.HasPrefix(event.Text, "／") {
			l.message(ctx, event)
		}
	}
}

func (l *listener) message(ctx context.Context, said qq.Said) {
	l.handle(ctx, said.Origin, func(ctx context.Context) {
		l.inbox.Message(ctx, channel.Message{Chat: chatOf(said.Origin), SenderID: said.User, Text: said.Text, Time: said.Time, Event: said.ReplyTarget})
	})
}

// press acknowledges with what approvald made of the press or, if that takes too long, as failed.
func (l *listener) press(ctx context.Context, press qq.Press) {
	answered := make(chan channel.Result, 1)
	accepted := l.handle(ctx, press.Origin, func(ctx context.Context) {
		answered <- l.inbox.Press(ctx, channel.Press{
			Chat: chatOf(press.Origin), SenderID: press.User, Data: press.Data, AnswerInChat: true, Event: press.ReplyTarget,
		}).Result
	})
	l.acking.Go(func() {
		ack := qq.AckTooFrequent
		if accepted {
			ack = awaitAck(answered)
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ackDeadline)
		defer cancel()
		if err := l.client.Acknowledge(ctx, press, ack); err != nil {
			l.log.Warn("could not acknowledge a press; it is handled all the same", zap.Error(err))
		}
	})
}

func awaitAck(answered <-chan channel.Result) qq.Ack {
	select {
	case result := <-answered:
		if ack, found := acks[result]; found {
			return ack
		}
	case <-time.After(ackDeadline):
	}
	return qq.AckFailed
}

// handle queues work behind the same person's earlier events. It reports false if they have too many waiting.
func (l *listener) handle(ctx context.Context, from qq.Origin, work func(context.Context)) bool {
	l.replies.add(from.Chat, from.ReplyTarget)
	deadline := time.Now().Add(eventDeadline)
	accepted := l.lanes.Add(from.User, maxWaitingPerPerson, func() {
		// QQ will not send the event again, so it is seen through even if listening stops.
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		work(ctx)
	})
	if !accepted {
		l.log.Warn("dropping an event from someone who has too many waiting", zap.String("sender", from.User))
	}
	return accepted
}

func chatOf(from qq.Origin) channel.Chat {
	return channel.Chat{ID: from.Chat.ID, Shared: from.Chat.Group}
}
