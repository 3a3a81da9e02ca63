package telegram

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	envToken         = "APPROVALD_TELEGRAM_TOKEN"
	envAPIURL        = "APPROVALD_TELEGRAM_API_URL"
	envWebhookURL    = "APPROVALD_TELEGRAM_WEBHOOK_URL"
	envWebhookListen = "APPROVALD_TELEGRAM_WEBHOOK_LISTEN"
	envWebhookSecret = "APPROVALD_TELEGRAM_WEBHOOK_SECRET"

	defaultAPIURL        = "https://api.telegram.org"
	defaultWebhookListen = "127.0.0.1:18780"
	webhookOff           = "off"
)

var described = []channel.Setting{
	{Name: envToken, Title: "bot token", Help: "the bot's token from @BotFather", Secret: true, Required: true},
	{Name: envAPIURL, Help: "a self-hosted Bot API server (default " + defaultAPIURL + ")"},
	{Name: envWebhookURL, Help: `take updates at this public URL, not by polling; "off" removes a webhook`},
	{Name: envWebhookListen, Help: "where your TLS proxy sends that URL (default " + defaultWebhookListen + ")"},
	{Name: envWebhookSecret, Help: "what Telegram sends along with each update (default random)", Secret: true},
}

var (
	tokenPattern  = regexp.MustCompile(`^[0-9]+:[A-Za-z0-9_-]+$`)
	secretPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{16,256}$`)
)

type settings struct {
	token  string
	apiURL string
	// webhook is nil for long polling.
	webhook *webhookSettings
	// removeWebhook permits taking the bot away from whatever its webhook points to.
	removeWebhook bool
}

type webhookSettings struct{ url, listen, secret string }

// readSettings never repeats a value in an error, since a token may have been put in the wrong variable.
func readSettings(env *channel.Env) (s settings, err error) {
	if s.token, err = env.Secret(envToken); err != nil {
		return s, err
	}
	if !tokenPattern.MatchString(s.token) {
		return s, fmt.Errorf("%s is not a bot token: copy just the token from @BotFather, which is digits, a colon and about 35 more characters", envToken)
	}
	s.apiURL = strings.TrimRight(env.Setting(envAPIURL, defaultAPIURL), "/")
	if _, ok := parseHTTPURL(s.apiURL); !ok || strings.ContainsAny(s.apiURL, "?#") {
		return s, fmt.Errorf("%s is not a server's URL: write it like %s", envAPIURL, defaultAPIURL)
	}

	switch link := env.Setting(envWebhookURL, ""); {
	case strings.EqualFold(link, webhookOff):
		s.removeWebhook = true
	case link != "":
		s.webhook, err = readWebhookSettings(env, link)
	}
	return s, err
}

func readWebhookSettings(env *channel.Env, link string) (*webhookSettings, error) {
	if _, ok := parseHTTPURL(link); !ok {
		return nil, fmt.Errorf("%s is not a URL: write it like https://approve.example.com/telegram, or unset it to poll", envWebhookURL)
	}
	listen := env.Setting(envWebhookListen, defaultWebhookListen)
	if _, _, err := net.SplitHostPort(listen); err != nil {
		return nil, fmt.Errorf("%s is not an address: write it like %s", envWebhookListen, defaultWebhookListen)
	}
	secret, err := env.OptionalSecret(envWebhookSecret)
	if err != nil {
		return nil, err
	}
	// Whoever knows the secret can answer as any reviewer. A random one will do, as each worker registers its own.
	secret = cmp.Or(secret, rand.Text())
	if !secretPattern.MatchString(secret) {
		return nil, fmt.Errorf("%s must be 16 to 256 of A-Z a-z 0-9 _ -: change it, or unset it for a random one", envWebhookSecret)
	}
	env.Conceal(secret)
	return &webhookSettings{url: link, listen: listen, secret: secret}, nil
}

func parseHTTPURL(link string) (*url.URL, bool) {
	parsed, err := url.Parse(link)
	return parsed, err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
