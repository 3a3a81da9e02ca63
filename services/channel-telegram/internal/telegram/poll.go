package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	// pollTimeout is short enough to notice a dead connection well within the 150 seconds for which Telegram keeps a tap.
	pollTimeout = 30 * time.Second
	// pollAttempts is how many polls in a row may fail before the worker reports a problem.
	pollAttempts = 4
	// batchTimeout bounds how long one batch of updates can keep the next waiting.
	batchTimeout = 15 * time.Second
)

// poll is written out because the library's loop confirms an update before it is handled, so that a crash would
// lose a tap, and retries for ever, even with a revoked token.
func (a *account) poll(ctx context.Context, updates *dispatcher) error {
	if a.settings.removeWebhook {
		if _, err := a.api.DeleteWebhook(ctx, &bot.DeleteWebhookParams{}); err != nil {
			return explain(err)
		}
	}
	// The first poll returns at once, which shows that Telegram is there.
	for wait := time.Duration(0); ; wait = pollTimeout {
		batch, err := a.nextBatch(ctx, wait)
		if err != nil {
			return err
		}
		a.connected.Store(true)
		a.handleBatch(ctx, batch, updates)
	}
}

// nextBatch rides out a brief fault of the network or the server, and returns any other.
func (a *account) nextBatch(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	batch, err := backoff.Retry(ctx, func() ([]json.RawMessage, error) { return a.getUpdates(ctx, wait) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(pollAttempts), backoff.WithMaxElapsedTime(pollTimeout))
	if err != nil {
		return nil, explain(backoff.AsRetryError(err).LastErr)
	}
	return batch, nil
}

// handleBatch returns once approvald has dealt with the updates. Only the next poll confirms them to Telegram.
func (a *account) handleBatch(ctx context.Context, batch []json.RawMessage, updates *dispatcher) {
	var handled []<-chan struct{}
	for _, raw := range batch {
		// Read apart from the rest, so that an unreadable update is still passed.
		var head struct {
			ID int64 `json:"update_id"`
		}
		var update models.Update
		if err := errors.Join(json.Unmarshal(raw, &head), json.Unmarshal(raw, &update)); err != nil {
			a.log.Warn("skipped an update that could not be read")
		} else {
			handled = append(handled, updates.dispatch(ctx, &update))
		}
		// Not the highest so far: after a quiet week, Telegram draws its ids afresh.
		a.offset = head.ID + 1
	}
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	for _, done := range handled {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// getUpdates gives Telegram's refusals as the library's errors, and marks them as not worth repeating at once.
func (a *account) getUpdates(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	wanted, _ := json.Marshal(wantedUpdates) // strings always marshal
	form := url.Values{
		"offset": {strconv.FormatInt(a.offset, 10)}, "timeout": {strconv.Itoa(int(wait.Seconds()))}, "allowed_updates": {string(wanted)},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.settings.apiURL+"/bot"+a.settings.token+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, backoff.Permanent(channel.Misconfigured(fmt.Errorf("%s and the bot token do not make a URL", envAPIURL)))
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := a.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("polling for updates: %w", errors.Unwrap(err)) // without the URL, which holds the token
	}
	defer resp.Body.Close()
	var reply struct {
		OK          bool
		Result      []json.RawMessage
		Description string
		Parameters  struct {
			RetryAfter int `json:"retry_after"`
		}
	}
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return nil, fmt.Errorf("%w (HTTP %d)", errNotBotAPI, resp.StatusCode)
	}
	switch {
	case reply.OK:
		return reply.Result, nil
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, backoff.Permanent(bot.ErrorUnauthorized)
	case resp.StatusCode == http.StatusConflict:
		return nil, backoff.Permanent(fmt.Errorf("%w, %s", bot.ErrorConflict, reply.Description))
	case resp.StatusCode == http.StatusTooManyRequests:
		return nil, backoff.Permanent(&bot.TooManyRequestsError{Message: reply.Description, RetryAfter: reply.Parameters.RetryAfter})
	}
	return nil, fmt.Errorf("polling for updates: HTTP %d, %s", resp.StatusCode, reply.Description)
}
