package telegram_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-telegram/bot"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

const webhookURL = publicURL + "/telegram"

func TestBadSettingsStopTheWorkerWithTheCauseAndWithoutTheToken(t *testing.T) {
	r := prepare(t, config(toAna))
	const secret = "AAHwrongwrongwrongwrongwrongwrong00"
	for setting, want := range map[string]string{
		"APPROVALD_TELEGRAM_TOKEN=123456:" + secret:                                                "the bot token is wrong or revoked",
		"APPROVALD_TELEGRAM_TOKEN=bot123456:" + secret:                                             "is not a bot token",
		"APPROVALD_TELEGRAM_TOKEN=123456:" + secret + "\nx":                                        "APPROVALD_TELEGRAM_TOKEN",
		"APPROVALD_TELEGRAM_TOKEN=":                                                                "APPROVALD_TELEGRAM_TOKEN is not set",
		"APPROVALD_TELEGRAM_API_URL=123456:" + secret:                                              "is not a server's URL",
		"APPROVALD_TELEGRAM_API_URL=" + r.telegram.URL + "/api":                                    "check APPROVALD_TELEGRAM_API_URL",
		"APPROVALD_TELEGRAM_WEBHOOK_URL=approve.example.com":                                       "is not a URL",
		"APPROVALD_TELEGRAM_WEBHOOK_URL=http://approve.example.com":                                "An HTTPS URL must be provided",
		"APPROVALD_TELEGRAM_WEBHOOK_URL=" + webhookURL + " APPROVALD_TELEGRAM_WEBHOOK_LISTEN=8443": "is not an address",
		"APPROVALD_TELEGRAM_WEBHOOK_URL=" + webhookURL + " APPROVALD_TELEGRAM_WEBHOOK_SECRET=abc":  "must be 16 to 256",
	} {
		worker := r.launch(append([]string{"APPROVALD_TELEGRAM_WEBHOOK_LISTEN=127.0.0.1:0"}, strings.Split(setting, " ")...)...)
		assert.Equal(t, settings.ExitBadSettings, worker.Wait(), setting)
		assert.Contains(t, worker.Stderr(), want)
		assert.NotContains(t, worker.Logs(), secret)
		assert.NotContains(t, worker.Logs(), r.telegram.Token)
	}
}

func TestATokenRevokedLaterStopsTheWorker(t *testing.T) {
	r := start(t, config(toAna))
	r.telegram.RevokeToken()
	assert.Equal(t, settings.ExitBadSettings, r.worker.Wait())
	assert.Contains(t, r.worker.Stderr(), "the bot token is wrong or revoked")
	assert.NotContains(t, r.worker.Logs(), r.telegram.Token)
}

func TestItStartsAloneFromTwoTokenFiles(t *testing.T) {
	r := prepare(t, config(toAna))
	defer r.finish()
	r.expectRefusals("Bad Gateway")
	r.telegram.Inject(faketelegram.Fault{Method: "getMe", Times: 1, ProxyPage: true})
	savedOnWindows := filepath.Join(t.TempDir(), "bot.txt")
	require.NoError(t, os.WriteFile(savedOnWindows, []byte("\ufeff"+r.telegram.Token+"\r\n"), 0o600))
	r.startWorker("APPROVALD_STATE_DIR="+t.TempDir(), "APPROVALD_ADDR="+r.Addr, "APPROVALD_TOKEN_FILE="+r.State.TokenFile("channel-telegram"),
		"APPROVALD_TELEGRAM_TOKEN=", "APPROVALD_TELEGRAM_TOKEN_FILE="+savedOnWindows, "APPROVALD_TELEGRAM_API_URL="+r.telegram.URL+"/")
	assert.Contains(t, r.ana.Press(cardOf(r.ana.Chat, r.ask("uptime")), "Deny").Answer().Text, "Recorded")
}

func TestARivalPollerIsReportedAndOutlasted(t *testing.T) {
	r := prepare(t, config(toAna))
	defer r.finish()
	lift := r.inject(faketelegram.Fault{
		Method: "getUpdates", Code: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request",
	})
	r.startWorker().AwaitLog("another program is taking this bot's updates")
	lift()
	assert.Contains(t, r.ana.Press(cardOf(r.ana.Chat, r.ask("uptime")), "Deny").Answer().Text, "Recorded")
}

func TestAWebhookOfAnotherProgramIsRemovedOnlyOnRequest(t *testing.T) {
	r := prepare(t, config(toAna))
	other, err := bot.New(r.telegram.Token, bot.WithServerURL(r.telegram.URL), bot.WithSkipGetMe())
	require.NoError(t, err)
	_, err = other.SetWebhook(t.Context(), &bot.SetWebhookParams{URL: "https://other.example.com/", AllowedUpdates: []string{"message"}})
	require.NoError(t, err)

	worker := r.launch()
	assert.Equal(t, settings.ExitBadSettings, worker.Wait())
	assert.Contains(t, worker.Stderr(), "APPROVALD_TELEGRAM_WEBHOOK_URL=off")

	r.startWorker("APPROVALD_TELEGRAM_WEBHOOK_URL=off")
	r.telegram.WaitPolling()
	assert.Contains(t, r.ana.Press(cardOf(r.ana.Chat, r.ask("uptime")), "Deny").Answer().Text, "Recorded")
}

func TestAWebhookTakesOnlyTelegramsUpdatesAndPassesToAStandby(t *testing.T) {
	r := prepare(t, config(toAna))
	defer r.finish()
	listen := teststack.FreeAddr(t)
	env := []string{"APPROVALD_TELEGRAM_WEBHOOK_URL=" + webhookURL, "APPROVALD_TELEGRAM_WEBHOOK_LISTEN=" + listen}
	r.telegram.ProxyWebhook(listen)
	active := r.startWorker(env...)
	link, secret := r.telegram.WaitWebhook()
	assert.Equal(t, webhookURL, link)
	r.startWorker(env...)

	approval := r.ask("make deploy")
	card := cardOf(r.ana.Chat, approval)
	post := func(secret, body string) int {
		req, err := http.NewRequest(http.MethodPost, "http://"+listen+"/telegram", strings.NewReader(body))
		require.NoError(t, err)
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		return resp.StatusCode
	}
	allow := `{"update_id":1,"callback_query":{"id":"1","from":{"id":42},"data":"` + card.Keyboard[0][0].Data + `"}}`
	assert.Equal(t, http.StatusForbidden, post("", allow))
	assert.Equal(t, http.StatusForbidden, post(secret+"x", allow))
	assert.Equal(t, http.StatusOK, post(secret, "{not JSON"))
	assert.Equal(t, pending, r.status(approval))
	assert.Contains(t, r.ana.Send("/id").WaitReply().Text, "42")

	r.awaitQuiet()
	r.telegram.WaitConfirmed()
	active.Kill()
	assert.Contains(t, r.ana.Press(card, "Allow once").Answer().Text, "Recorded")
	assert.Empty(t, r.telegram.Calls("getUpdates"))
	assert.NotContains(t, active.Logs(), secret)
}
