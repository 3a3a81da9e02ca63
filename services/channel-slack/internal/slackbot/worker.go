// Package slackbot is the channel for one Slack app in one workspace.
package slackbot

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	// slashCommand is the one command that the manifest claims. Slack keeps every other /word to itself.
	slashCommand = "/approvald"
	// callTimeout bounds the calls that the runtime does not bound itself.
	callTimeout = 15 * time.Second
	// pingTimeout is how long Slack may go without a ping before its socket counts as dead.
	pingTimeout = 30 * time.Second
)

//go:embed manifest.yaml
var manifest string

// Worker describes the program. It leaves Replies unset, since a card must not invite a reply: the app hears
// those only in direct messages. Every card has a button for a note instead.
var Worker = channel.Worker{
	Platform:      "slack",
	Title:         "Slack",
	CommandPrefix: slashCommand + " ",
	HealthPort:    18784,
	Settings:      described,
	Instructions: "1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste this as YAML:\n\n" + manifest + "\n" +
		"2. Under Install App, install it. That page then shows the bot token (xoxb-…).\n" +
		"3. Under Basic Information, App-Level Tokens, generate an app token (xapp-…) with the scope connections:write.",
	// Well below a button's 2,000, so that the data also fits in a form's metadata.
	CallbackBytes: 400,
	GrantChoices:  true,
	Open:          open,
}

// app is one installation of the Slack app. It implements channel.Channel.
type app struct {
	language channel.Language
	log      *zap.Logger
	http     *http.Client
	api      *slack.Client
	name     string
	// teams are the workspaces whose people are heard. A user id names one person only within them.
	teams       []string
	pingTimeout time.Duration

	pace      pacer
	events    seenEvents
	connected atomic.Bool
	// uploads holds, by chat, the key of the message whose file has been sent and whose card has not.
	uploads sync.Map
}

func open(ctx context.Context, env *channel.Env) (channel.Channel, error) {
	settings, err := readSettings(env)
	if err != nil {
		return nil, channel.Misconfigured(err)
	}
	a := newApp(settings, env.Log)
	a.language = env.Language
	if err := a.signIn(ctx); err != nil {
		return nil, err
	}
	return a, nil
}

func newApp(s settings, log *zap.Logger) *app {
	client := &http.Client{Transport: channel.NewTransport(), Timeout: callTimeout}
	return &app{
		log: log, http: client, teams: s.teams, pingTimeout: pingTimeout,
		api: slack.New(s.botToken, slack.OptionAppLevelToken(s.appToken), slack.OptionAPIURL(s.apiURL+"/"), slack.OptionHTTPClient(client)),
	}
}

// signIn checks both tokens. It asks for a socket's address but does not dial it, as a standby's socket would get
// its share of the presses.
func (a *app) signIn(ctx context.Context) error {
	me, err := a.api.AuthTestContext(ctx)
	if err == nil && me.TeamID == "" {
		err = errNotSlack
	}
	if err != nil {
		return explain(err, botToken)
	}
	if _, _, err := a.api.StartSocketModeContext(ctx); err != nil {
		return explain(err, appToken)
	}
	a.name = fmt.Sprintf("@%s in %s", me.User, me.Team)
	a.teams = append(a.teams, me.TeamID)
	if me.EnterpriseID != "" {
		a.teams = append(a.teams, me.EnterpriseID)
	}
	a.log.Info("signed in to Slack", zap.String("bot", a.name), zap.String("team", me.TeamID))
	return nil
}

// Bot names the app for setup.
func (a *app) Bot() channel.Bot { return channel.Bot{Name: a.name} }
