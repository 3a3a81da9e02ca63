// Package qq is a client for the parts of the QQ bot platform (API v2) that approvals need:
// access tokens, sending, acknowledging button presses, and the WebSocket gateway.
//
// It is outside internal/ only so that the test module can run it against the fake QQ. Its API is not stable.
package qq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/approvald/approvald/sdk/channel"
)

// QQ's production addresses.
const (
	DefaultAPIURL = "https://api.bot.qq.com"
	TokenPath     = "/app/getAppAccessToken"
)

const (
	requestTimeout = 10 * time.Second
	maxReplyBytes  = 1 << 20
)

// Config says which bot to be, and where QQ is.
type Config struct {
	AppID    string
	Secret   string
	APIURL   string
	TokenURL string
}

// Client calls QQ's REST API. It is safe for concurrent use.
type Client struct {
	config Config
	http   *http.Client
	tokens *tokenCache
}

// NewClient returns a client that gets its first access token when it needs one.
func NewClient(config Config) *Client {
	config.APIURL = strings.TrimRight(config.APIURL, "/")
	c := &Client{config: config, http: &http.Client{
		Timeout:   requestTimeout,
		Transport: channel.NewTransport(),
		// A redirect could carry the secret to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.tokens = newTokenCache(c.fetchToken)
	return c
}

// Authenticate checks the app id and secret. It returns a *FatalError if QQ refuses them.
func (c *Client) Authenticate(ctx context.Context) error {
	_, err := c.tokens.get(ctx)
	return err
}

// Send posts a message and returns its id.
func (c *Client) Send(ctx context.Context, chat Chat, message Message) (id string, err error) {
	path := "/v2/users/"
	if chat.Group {
		path = "/v2/groups/"
	}
	var reply struct{ ID string }
	err = c.call(ctx, http.MethodPost, path+url.PathEscape(chat.ID)+"/messages", message.body(), &reply)
	if err == nil && reply.ID == "" {
		err = errors.New("QQ answered without a message id")
	}
	return reply.ID, err
}

// Ack is all that can be said in answer to a press itself. QQ shows a fixed phrase for each.
type Ack int

// The acknowledgements that apply to approvals.
const (
	AckDone         Ack = 0
	AckFailed       Ack = 1
	AckTooFrequent  Ack = 2
	AckDuplicate    Ack = 3
	AckNoPermission Ack = 4
)

// Acknowledge stops the spinner of a press. QQ takes it once, and only within 3 s.
func (c *Client) Acknowledge(ctx context.Context, press Press, ack Ack) error {
	return c.call(ctx, http.MethodPut, "/interactions/"+url.PathEscape(press.ID), object{"code": ack}, nil)
}

type object = map[string]any

// call makes an authenticated request, and repeats it once if QQ has dropped the token early or could not check it.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) (err error) {
	for range 2 {
		var token string
		if token, err = c.tokens.get(ctx); err != nil {
			return err
		}
		err = c.exchange(ctx, method, c.config.APIURL+path, token, body, reply)
		switch ProblemOf(err) {
		case BadToken:
			c.tokens.discard(token)
		case CheckFailed:
		default:
			return err
		}
	}
	return err
}

func (c *Client) exchange(ctx context.Context, method, address, token string, body, reply any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &payload)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "QQBot "+token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return fmt.Errorf("reading QQ's answer: %w", err)
	}

	// Errors come under any status, 200 included, and a proxy's are not JSON at all.
	failure := &Error{Status: response.StatusCode, Trace: response.Header.Get("X-Tps-trace-ID")}
	_ = json.Unmarshal(data, failure)
	if failure.Code != 0 || failure.OlderCode != 0 || (failure.Status != http.StatusOK && failure.Status != http.StatusNoContent) {
		failure.Message = strings.ReplaceAll(failure.Message, c.config.Secret, "***")
		return failure
	}
	if reply == nil {
		return nil
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return fmt.Errorf("the answer from %s is not QQ's: %w", request.URL.Host, err)
	}
	return nil
}
