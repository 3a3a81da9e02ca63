package setup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/settings"
)

const (
	telegramAPI = "APPROVALD_TELEGRAM_API_URL"
	qqAPI       = "APPROVALD_QQ_API_URL"
	qqAppID     = "APPROVALD_QQ_APP_ID"
	qqTokenURL  = "APPROVALD_QQ_TOKEN_URL"
	qqTokenPath = "/app/getAppAccessToken"

	checkTimeout = 20 * time.Second
)

// platform is a chat service with a built-in worker.
type platform struct {
	title string
	// secretSetting is the worker's setting for the credential, and secretTitle what the platform calls it.
	secretSetting, secretTitle, secretFile string
	apiSetting                             string
	// settings are the worker's other settings that the check needs, and that are therefore stored.
	settings []string
	advice   string
	check    func(ctx context.Context, env map[string]string, secret string) (bot, error)
}

// bot is what a check learns.
type bot struct {
	name string
	// startLink, followed by an invite code, opens the chat and sends the code. It may be empty.
	startLink string
}

var platforms = map[string]platform{
	"telegram": {
		title: "Telegram", secretSetting: "APPROVALD_TELEGRAM_TOKEN", secretTitle: "bot token", secretFile: "telegram.token",
		apiSetting: telegramAPI, settings: []string{telegramAPI}, check: checkTelegram,
		advice: "Send /newbot to @BotFather in Telegram, and copy the token that it gives you.",
	},
	"qq": {
		title: "QQ", secretSetting: "APPROVALD_QQ_SECRET", secretTitle: "AppSecret", secretFile: "qq.secret",
		apiSetting: qqAPI, settings: []string{qqAppID, qqAPI, qqTokenURL}, check: checkQQ,
		advice: "Create a bot at https://q.qq.com, and copy its AppID and AppSecret.",
	},
}

// refusedError is a credential that is wrong, so that asking for another can help.
type refusedError struct{ error }

func refusedf(format string, args ...any) error { return refusedError{fmt.Errorf(format, args...)} }

var telegramToken = regexp.MustCompile(`^[0-9]+:[A-Za-z0-9_-]+$`)

func checkTelegram(ctx context.Context, env map[string]string, token string) (bot, error) {
	if !telegramToken.MatchString(token) {
		return bot{}, refusedf("that is not a bot token, which is digits, a colon and about 35 more characters; copy it from @BotFather")
	}
	var reply struct {
		Result struct{ Username string }
	}
	api := strings.TrimRight(cmp.Or(env[telegramAPI], "https://api.telegram.org"), "/")
	switch status, err := post(ctx, api+"/bot"+token+"/getMe", struct{}{}, &reply); {
	case err != nil:
		return bot{}, fmt.Errorf("cannot reach Telegram: %w; check the network, HTTPS_PROXY and --api-url", err)
	case status == http.StatusUnauthorized:
		return bot{}, refusedf("the token was refused by Telegram; copy it again from @BotFather")
	case reply.Result.Username == "":
		return bot{}, fmt.Errorf("the Bot API answered with status %d and no bot; check --api-url, or try again later", status)
	}
	return bot{name: "@" + reply.Result.Username, startLink: "https://t.me/" + reply.Result.Username + "?start="}, nil
}

// qqTooFrequent comes with HTTP 200, like the codes for wrong credentials.
const qqTooFrequent = 100001

func checkQQ(ctx context.Context, env map[string]string, secret string) (bot, error) {
	if id := env[qqAppID]; id == "" || strings.Trim(id, "0123456789") != "" {
		return bot{}, refusedf("the AppID must be all digits; copy it from the bot's console, and give it with --app-id")
	}
	endpoint := cmp.Or(env[qqTokenURL], "https://api.bot.qq.com"+qqTokenPath)
	if parsed, err := url.Parse(endpoint); err != nil || parsed.Scheme != "https" && !settings.IsLoopback(parsed.Hostname()) {
		return bot{}, errors.New("the AppSecret goes only to an https URL or to this machine; check --api-url and " + qqTokenURL)
	}
	var reply struct {
		Token string `json:"access_token"`
		Code  int
	}
	switch status, err := post(ctx, endpoint, map[string]string{"appId": env[qqAppID], "clientSecret": secret}, &reply); {
	case err != nil:
		return bot{}, fmt.Errorf("cannot reach QQ: %w; check the network, HTTPS_PROXY and --api-url", err)
	case reply.Code == qqTooFrequent:
		return bot{}, errors.New("the QQ API is limiting this bot's requests; try again in a minute")
	case reply.Token == "" && reply.Code != 0 && status < http.StatusTooManyRequests:
		return bot{}, refusedf("the AppID and AppSecret were refused by QQ (code %d); copy them again from the bot's console", reply.Code)
	case reply.Token == "":
		return bot{}, fmt.Errorf("the QQ API answered with status %d and no access token; check --api-url, or try again later", status)
	}
	return bot{name: "the bot " + env[qqAppID]}, nil
}

// post keeps the URL and the reply's text out of its errors, since either may hold the credential.
func post(ctx context.Context, endpoint string, body, reply any) (status int, err error) {
	text, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(text))
	if err != nil {
		return 0, errors.New("the API's address is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: checkTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return 0, errors.Unwrap(err)
	}
	defer resp.Body.Close()
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(reply) // The caller finds the reply empty.
	return resp.StatusCode, nil
}
