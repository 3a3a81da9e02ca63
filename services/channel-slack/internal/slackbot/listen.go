package slackbot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/approvald/approvald/sdk/channel"
)

// ackDeadline is how long Slack waits for an envelope to be acknowledged.
const ackDeadline = 3 * time.Second

var errFlapping = errors.New("the socket keeps being closed: check that Socket Mode is on in the app's settings")

// Listen keeps a Socket Mode connection open. The library replaces one that Slack closes or that has gone silent.
// Listen returns when that fails, so that the runtime reports the cause and backs off.
func (a *app) Listen(ctx context.Context, inbox channel.Inbox) error {
	socket := socketmode.New(a.api, socketmode.OptionPingInterval(a.pingTimeout))
	ctx, stop := context.WithCancelCause(ctx)
	d := &dispatcher{app: a, inbox: inbox, ack: func(envelopeID string, payload any) {
		// The library's queue is emptied only by a live socket, and it cannot make one while this loop is stuck.
		ctx, cancel := context.WithTimeout(ctx, ackDeadline)
		defer cancel()
		_ = socket.AckCtx(ctx, envelopeID, payload) // Slack tells the person, or repeats the event
	}}
	var running sync.WaitGroup
	defer d.wait()
	defer running.Wait()
	defer a.connected.Store(false)
	running.Go(func() { stop(explain(socket.RunContext(ctx), appToken)) })

	// The library redials at once and for ever, even when Slack has just said that Socket Mode is off.
	dials := rate.NewLimiter(rate.Every(10*time.Second), 5)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-socket.Events:
			switch data := event.Data.(type) {
			case *slack.ConnectingEvent:
				a.connected.Store(false)
				if !dials.Allow() {
					stop(errFlapping)
				}
			case *slack.ConnectionErrorEvent:
				stop(fmt.Errorf("open a socket: %w", explain(data.ErrorObj, appToken)))
			case *socketmode.ErrorBadMessage:
				// The library reads more of a payload than is needed here, and fails on parts that are new to it.
				event.Request = new(socketmode.Request)
				_ = json.Unmarshal(data.Message, event.Request)
			}
			if event.Type == socketmode.EventTypeHello {
				a.greet(event.Request.NumConnections)
			} else if event.Request != nil && event.Request.EnvelopeID != "" {
				// What has been taken is seen through even if listening stops, so that nobody is left without an answer.
				d.dispatch(context.WithoutCancel(ctx), event.Request)
			}
		}
	}
}

func (a *app) greet(connections int) {
	a.connected.Store(true)
	a.log.Info("listening to Slack")
	if connections > 1 {
		a.log.Warn("the app has other sockets, which get a share of the presses: unless one has just died, give this channel an app of its own",
			zap.Int("sockets", connections))
	}
}

// Connected reports whether Slack has greeted the current socket.
func (a *app) Connected() bool { return a.connected.Load() }
