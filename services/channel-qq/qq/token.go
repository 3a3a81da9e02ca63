package qq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// QQ hands out the same token until its last 60 s, so asking any earlier gains nothing.
	refreshMargin = 50 * time.Second
	refreshPause  = 5 * time.Second
)

var credentialFaults = map[int]string{
	10004:  "there is no bot with this app id",
	100007: "the app id is wrong, or the bot is banned",
	100016: "the app id or the secret is wrong",
}

func (c *Client) fetchToken(ctx context.Context) (string, time.Duration, error) {
	var reply struct {
		Token string `json:"access_token"`
		// Documented as a number, sent as a string.
		Remaining json.Number `json:"expires_in"`
	}
	err := c.exchange(ctx, http.MethodPost, c.config.TokenURL, "", object{"appId": c.config.AppID, "clientSecret": c.config.Secret}, &reply)
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.aboutToken = true
		if fault, known := lookUp(credentialFaults, failure); known {
			return "", 0, &FatalError{Cause: BadCredentials, Detail: fmt.Sprintf("QQ refused the bot's credentials: %s (code %d)", fault, failure.code())}
		}
	}
	if err != nil {
		return "", 0, fmt.Errorf("getting an access token: %w", err)
	}
	seconds, err := reply.Remaining.Int64()
	if err != nil || reply.Token == "" {
		return "", 0, errors.New("the token endpoint answered without a token and its lifetime")
	}
	return reply.Token, time.Duration(seconds) * time.Second, nil
}

// tokenCache shares one access token, and one request for the next, among all callers.
type tokenCache struct {
	fetch   func(context.Context) (string, time.Duration, error)
	flights singleflight.Group
	// refused carries QQ's verdict on the credentials to the gateway, which then stops.
	refused chan error

	mu        sync.Mutex
	token     string
	refreshAt time.Time
	expiresAt time.Time
}

func newTokenCache(fetch func(context.Context) (string, time.Duration, error)) *tokenCache {
	return &tokenCache{fetch: fetch, refused: make(chan error, 1)}
}

// get waits for QQ only if there is no usable token.
func (c *tokenCache) get(ctx context.Context) (string, error) {
	c.mu.Lock()
	token, now := c.token, time.Now()
	usable, due := token != "" && now.Before(c.expiresAt), !now.Before(c.refreshAt)
	c.mu.Unlock()
	if usable && !due {
		return token, nil
	}
	flight := c.flights.DoChan("", func() (any, error) { return c.refresh(context.WithoutCancel(ctx)) })
	if usable {
		return token, nil
	}
	select {
	case result := <-flight:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *tokenCache) refresh(ctx context.Context) (string, error) {
	asked := time.Now()
	token, remaining, err := c.fetch(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshAt = asked.Add(max(remaining-refreshMargin, refreshPause))
	if err == nil {
		c.token, c.expiresAt = token, asked.Add(remaining)
	} else if isFatal(err) {
		select {
		case c.refused <- err:
		default:
		}
	}
	return token, err
}

// discard forgets a token that QQ has rejected, unless another has already replaced it.
func (c *tokenCache) discard(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token == token {
		c.token = ""
	}
}
