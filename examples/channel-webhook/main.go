// Command channel-webhook is a complete approvald worker for a chat system that speaks JSON over HTTP.
// Copy it to start a worker of your own. README.md describes the messages.
package main

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/approvald/approvald/sdk/channel"
)

// maxText stands for the limit that every chat system puts on a message.
const maxText = 4000

func main() {
	channel.Main(channel.Worker{
		Platform: "webhook",
		Usage: `
  WEBHOOK_URL                    where messages are sent
  WEBHOOK_SECRET                 the bearer token, in both directions
  WEBHOOK_LISTEN                 where events arrive (default 127.0.0.1:18790)`,
		CallbackBytes: 64,
		GrantChoices:  true,
		Replies:       true,
		Open:          open,
	})
}

type webhook struct {
	url           *url.URL
	bearer, local string
	client        *http.Client
}

func open(_ context.Context, env *channel.Env) (channel.Channel, error) {
	target, err := url.Parse(env.Setting("WEBHOOK_URL", ""))
	if err != nil || target.Host == "" {
		return nil, channel.Misconfigured(errors.New("set WEBHOOK_URL to a URL such as https://chat.example.com/messages"))
	}
	secret, err := env.Secret("WEBHOOK_SECRET")
	return &webhook{
		url: target, bearer: "Bearer " + secret, local: env.Setting("WEBHOOK_LISTEN", "127.0.0.1:18790"),
		client: &http.Client{Transport: channel.NewTransport()},
	}, err
}

type message struct {
	Chat    string   `json:"chat"`
	Text    string   `json:"text"`
	Buttons []button `json:"buttons"`
}

type button struct {
	Label string `json:"label"`
	Data  string `json:"data,omitempty"`
	URL   string `json:"url,omitempty"`
}

func fits(card channel.Card) bool { return utf8.RuneCountInString(card.Text()) <= maxText }

func render(chat channel.Chat, card channel.Card) message {
	rendered := message{Chat: chat.ID, Text: card.Text(), Buttons: []button{}}
	for _, b := range card.Buttons {
		rendered.Buttons = append(rendered.Buttons, button{Label: b.Label, Data: b.Data, URL: b.URL})
	}
	return rendered
}

// Post sends a message. Its id is all that is needed to find it again, so the receipt has no locator.
func (w *webhook) Post(ctx context.Context, out channel.Outgoing) (channel.Receipt, error) {
	card := out.Card.Fit(fits) // if it has to cut, it also takes the Allow buttons away
	body, err := w.call(ctx, http.MethodPost, w.url, render(out.Chat, card))
	if err != nil {
		return channel.Receipt{}, err
	}
	var sent struct{ ID string }
	if json.Unmarshal(body, &sent) != nil || sent.ID == "" {
		return channel.Receipt{}, channel.Permanent(errors.New(`the chat system must answer with {"id": "..."}`))
	}
	return channel.Receipt{MessageKey: sent.ID, Partial: card.IsPartial()}, nil
}

// Finalize replaces a card. If that fails for good, approvald has the outcome posted instead.
func (w *webhook) Finalize(ctx context.Context, chat channel.Chat, sent channel.Receipt, card channel.Card) (channel.Finalization, error) {
	_, err := w.call(ctx, http.MethodPut, w.url.JoinPath(url.PathEscape(sent.MessageKey)), render(chat, card.Fit(fits)))
	return channel.Replaced, err
}

// call makes one attempt, and says in its error what the runtime should do next.
func (w *webhook) call(ctx context.Context, method string, target *url.URL, content message) ([]byte, error) {
	body, _ := json.Marshal(content) // strings always marshal
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", w.bearer)
	req.Header.Set("Content-Type", "application/json")
	resp, err := w.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	switch refusal := fmt.Errorf("the chat system answered %s", resp.Status); {
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, channel.Misconfigured(fmt.Errorf("%w; check WEBHOOK_SECRET", refusal))
	case resp.StatusCode == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return nil, channel.RetryAfter(time.Duration(seconds)*time.Second, refusal)
	case resp.StatusCode >= 500:
		return nil, refusal
	case resp.StatusCode >= 300:
		return nil, channel.Permanent(refusal)
	}
	return io.ReadAll(io.LimitReader(resp.Body, 1<<16))
}

// event is a press if it has data, and otherwise a text.
type event struct {
	Chat, Sender, Text, Data string
	// Message is the one that was pressed or replied to.
	Message string
}

// Listen takes events for as long as this worker is the active one.
func (w *webhook) Listen(ctx context.Context, inbox channel.Inbox) error {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /events", func(out http.ResponseWriter, req *http.Request) {
		// approvald believes the sender that a worker names, so this check is what keeps strangers out.
		if subtle.ConstantTimeCompare([]byte(req.Header.Get("Authorization")), []byte(w.bearer)) != 1 {
			http.Error(out, "wrong bearer token", http.StatusUnauthorized)
			return
		}
		var e event
		if json.NewDecoder(http.MaxBytesReader(out, req.Body, 1<<16)).Decode(&e) != nil || e.Chat == "" || e.Sender == "" {
			http.Error(out, "send JSON of at most 64 KiB, with the strings chat and sender", http.StatusBadRequest)
			return
		}
		chat := channel.Chat{ID: e.Chat, Shared: e.Chat != e.Sender}
		if e.Data == "" {
			inbox.Message(ctx, channel.Message{Chat: chat, SenderID: e.Sender, Text: e.Text, RepliesTo: e.Message})
			return
		}
		answer := inbox.Press(ctx, channel.Press{Chat: chat, SenderID: e.Sender, Data: e.Data, Card: channel.Receipt{MessageKey: e.Message}})
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(map[string]string{"text": answer.Text}) // the card shows the outcome anyway
	})
	server := &http.Server{Addr: w.local, Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	return server.ListenAndServe()
}
