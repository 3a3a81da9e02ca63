// Package bot is the QQ channel: it posts cards, falling back as QQ requires, and passes on what people do.
package bot

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

// Worker is approval-qq.
var Worker = channel.Worker{
	Platform: "qq",
	Language: channel.Chinese,
	// QQ publishes no limit. This holds a generated id, and a longer one goes by its ref.
	CallbackBytes: 64,
	GrantChoices:  true,
	Open:          open,
	Title:         "QQ",
	Instructions:  "Create a bot at https://q.qq.com, and copy its AppID and AppSecret.",
	HealthPort:    18783,
	Settings: []channel.Setting{
		{Name: "APPROVALD_QQ_APP_ID", Title: "AppID", Help: "the bot's AppID", Required: true},
		{Name: "APPROVALD_QQ_SECRET", Title: "AppSecret", Help: "its AppSecret", Secret: true, Required: true},
		{Name: "APPROVALD_QQ_API_URL", Help: "QQ's API (default " + qq.DefaultAPIURL + ")"},
		{Name: "APPROVALD_QQ_TOKEN_URL", Help: "QQ's token endpoint (default " + qq.DefaultAPIURL + qq.TokenPath + ")", APIPath: qq.TokenPath},
		{Name: "APPROVALD_QQ_BUTTONS", Help: "on (default), or off for a bot that may not have buttons"},
	},
}

type bot struct {
	appID    string
	client   *qq.Client
	gateway  *qq.Gateway
	log      *zap.Logger
	language channel.Language
	buttons  bool

	replies   replyTracker
	refusals  refusalCache
	proactive *rate.Limiter
}

func open(ctx context.Context, env *channel.Env) (channel.Channel, error) {
	config, buttons, err := readSettings(env)
	if err != nil {
		return nil, channel.Misconfigured(err)
	}
	b := newBot(config, buttons, env.Language, env.Log)
	if err := b.client.Authenticate(ctx); err != nil {
		return nil, explain(err)
	}
	return b, nil
}

func newBot(config qq.Config, buttons bool, language channel.Language, log *zap.Logger) *bot {
	client := qq.NewClient(config)
	return &bot{
		appID: config.AppID, client: client, log: log, language: language, buttons: buttons,
		gateway: qq.NewGateway(client, buttons, log),
		// QQ's lowest limit for a whole bot is five a second.
		proactive: rate.NewLimiter(4, 1),
	}
}

// Bot names the bot for setup.
func (b *bot) Bot() channel.Bot { return channel.Bot{Name: "the bot " + b.appID} }

func readSettings(env *channel.Env) (config qq.Config, buttons bool, err error) {
	// The value is not quoted back: it may be the secret, pasted into the wrong place.
	config.AppID = env.Setting("APPROVALD_QQ_APP_ID", "")
	if config.AppID == "" || strings.Trim(config.AppID, "0123456789") != "" {
		return config, false, errors.New("APPROVALD_QQ_APP_ID must be the bot's AppID, which is all digits: copy it from the bot's console at q.qq.com")
	}
	if config.Secret, err = env.Secret("APPROVALD_QQ_SECRET"); err != nil {
		return config, false, err
	}
	if config.APIURL, err = address(env, "APPROVALD_QQ_API_URL", qq.DefaultAPIURL); err != nil {
		return config, false, err
	}
	if config.TokenURL, err = address(env, "APPROVALD_QQ_TOKEN_URL", qq.DefaultAPIURL+qq.TokenPath); err != nil {
		return config, false, err
	}
	switch value := env.Setting("APPROVALD_QQ_BUTTONS", "on"); strings.ToLower(value) {
	case "on", "true", "1":
		return config, true, nil
	case "off", "false", "0":
		return config, false, nil
	default:
		return config, false, fmt.Errorf("APPROVALD_QQ_BUTTONS is %q: set it to on or off", value)
	}
}

// address reads a URL to which credentials will be sent.
func address(env *channel.Env, name, fallback string) (string, error) {
	value := env.Setting(name, fallback)
	if parsed, err := url.Parse(value); err == nil && parsed.Host != "" {
		ip, _ := netip.ParseAddr(parsed.Hostname())
		if parsed.Scheme == "https" || parsed.Scheme == "http" && (ip.IsLoopback() || parsed.Hostname() == "localhost") {
			return value, nil
		}
	}
	return "", fmt.Errorf("%s must be an https URL, such as %s; plain http is accepted only on loopback", name, fallback)
}

var nextSteps = map[qq.Cause]string{
	qq.BadCredentials:   "copy the AppID and AppSecret from the bot's console at q.qq.com into APPROVALD_QQ_APP_ID and APPROVALD_QQ_SECRET",
	qq.MissingIntent:    "enable private and group messages and button events in the bot's console, or set APPROVALD_QQ_BUTTONS=off to answer by typed command",
	qq.BotDisabled:      "see the bot's status in its console at q.qq.com",
	qq.ProtocolMismatch: "check APPROVALD_QQ_API_URL, and look for a newer approval-qq",
}

// explain has the worker stop, saying what to do, if only the operator can mend err.
func explain(err error) error {
	if fatal, ok := errors.AsType[*qq.FatalError](err); ok {
		return channel.Misconfigured(fmt.Errorf("%w; %s", fatal, nextSteps[fatal.Cause]))
	}
	return err
}
