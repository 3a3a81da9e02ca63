package telegram

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	secretHeader         = "X-Telegram-Bot-Api-Secret-Token"
	maxUpdateBytes       = 1 << 20
	webhookCheckInterval = time.Minute
)

// serveWebhook holds the port only while it runs, so that a standby can share it and a proxy can find the active
// worker. The webhook stays registered afterwards, so Telegram keeps updates for whoever comes next.
func (a *account) serveWebhook(ctx context.Context, updates *dispatcher, checkEvery time.Duration) error {
	hook := a.settings.webhook
	listener, err := net.Listen("tcp", hook.listen)
	if err != nil {
		return fmt.Errorf("%w: free that address, or set %s to another", err, envWebhookListen)
	}
	server := &http.Server{
		Handler: webhookHandler(hook.secret, updates), ErrorLog: zap.NewStdLog(a.log),
		ReadTimeout: callTimeout, WriteTimeout: 2 * callTimeout, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer func() {
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		if server.Shutdown(drain) != nil {
			_ = server.Close()
		}
	}()

	_, err = a.api.SetWebhook(ctx, &bot.SetWebhookParams{URL: hook.url, SecretToken: hook.secret, AllowedUpdates: wantedUpdates})
	switch {
	case errors.Is(err, bot.ErrorBadRequest) && !says(err, "resolve"): // a name may resolve later
		return channel.Misconfigured(fmt.Errorf("the webhook was refused: check %s (%w)", envWebhookURL, err))
	case err != nil:
		return explain(err)
	}
	a.log.Info("taking updates by webhook", zap.Stringer("listen", listener.Addr()))
	a.connected.Store(!a.webhookFailing)

	for {
		since := time.Now()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-failed:
			return err
		case <-time.After(checkEvery):
		}
		err := a.checkWebhook(ctx, since)
		a.webhookFailing = err != nil
		if err != nil {
			return err
		}
		a.connected.Store(true)
	}
}

// checkWebhook asks whether updates are getting through, since a broken webhook looks just like a quiet one.
func (a *account) checkWebhook(ctx context.Context, since time.Time) error {
	info, err := a.api.GetWebhookInfo(ctx)
	switch {
	case err != nil:
		if err = explain(err); channel.IsMisconfigured(err) {
			return err
		}
		a.log.Warn("could not check the webhook", zap.Error(err))
	case info.URL != a.settings.webhook.url:
		return errors.New("another program has changed this bot's webhook, so taps may be lost: stop it, or give approvald a bot of its own")
	case info.PendingUpdateCount > 0 && int64(info.LastErrorDate) >= since.Unix():
		return fmt.Errorf("updates are not reaching the webhook (%s): check that your proxy passes %s to %s",
			info.LastErrorMessage, envWebhookURL, a.settings.webhook.listen)
	}
	return nil
}

// webhookHandler answers only once an update has been dealt with, so Telegram repeats one that a crash cut short.
// The library's handler answers 200 to a wrong secret, compares it in variable time and reads without limit.
func webhookHandler(secret string, updates *dispatcher) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || subtle.ConstantTimeCompare([]byte(r.Header.Get(secretHeader)), []byte(secret)) != 1 {
			http.Error(w, "only Telegram may call this", http.StatusForbidden)
			return
		}
		var update models.Update
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxUpdateBytes)).Decode(&update); err != nil {
			// An error status would only bring the same update back, ahead of others.
			updates.account.log.Warn("skipped an update that could not be read")
			return
		}
		<-updates.dispatch(r.Context(), &update)
	}
}
