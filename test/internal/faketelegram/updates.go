package faketelegram

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
)

const (
	pressLifetime   = 150 * time.Second
	messageLifetime = 24 * time.Hour
	maxPollSeconds  = 50
	maxBatch        = 100
	farOffset       = 10
	webhookRetry    = 100 * time.Millisecond
)

// inbox holds the updates that the bot has not confirmed, and the way in which it wants them.
type inbox struct {
	updates      []update
	lastUpdateID int64
	allowed      []string
	poll         *poll
	webhookURL   string
	secret       string
	proxyTo      string
	lastFailure  time.Time
}

type update struct {
	id      int64
	body    object
	expires time.Time
}

// poll is a getUpdates call that is waiting.
type poll struct{ ended *apiError }

// WaitPolling returns once the bot is waiting in getUpdates.
func (s *Server) WaitPolling() {
	s.t.Helper()
	s.await("the bot to poll", func() bool { return s.poll != nil })
}

// WaitConfirmed returns once the bot has confirmed every update.
func (s *Server) WaitConfirmed() {
	s.t.Helper()
	s.await("the bot to confirm its updates", func() bool { return len(s.updates) == 0 })
}

// RedrawUpdateIDs has the next update take a much lower id, as can happen after a week without any.
func (s *Server) RedrawUpdateIDs() { s.change(func() { s.lastUpdateID = 100 }) }

// ProxyWebhook plays the operator's TLS proxy: updates for the webhook go to address, a HOST:PORT on loopback, in
// plain HTTP under the webhook's path. The fake never dials the registered URL itself.
func (s *Server) ProxyWebhook(address string) { s.change(func() { s.proxyTo = address }) }

// WaitWebhook returns the webhook's URL and secret, once one is set.
func (s *Server) WaitWebhook() (link, secret string) {
	s.t.Helper()
	s.await("a webhook", func() bool {
		link, secret = s.webhookURL, s.secret
		return link != ""
	})
	return link, secret
}

func (s *Server) enqueue(kind string, content object, lifetime time.Duration) {
	if len(s.allowed) > 0 && !slices.Contains(s.allowed, kind) {
		return
	}
	s.lastUpdateID = cmp.Or(s.lastUpdateID, 900) + 1
	body := object{"update_id": s.lastUpdateID, kind: content}
	s.updates = append(s.updates, update{id: s.lastUpdateID, body: body, expires: s.now().Add(lifetime)})
}

// discard drops the updates that are confirmed by offset, or have waited too long.
func (s *Server) discard(offset int64) {
	s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.id < offset || s.now().After(u.expires) })
}

func (s *Server) endPoll(why string) {
	if s.poll != nil {
		s.poll.ended, s.poll = conflict(why), nil
	}
}

// setAllowed keeps the earlier choice if the call makes none.
func (s *Server) setAllowed(req *request) {
	var allowed []string
	if json.Unmarshal([]byte(req.params["allowed_updates"]), &allowed) == nil {
		s.allowed = allowed
	}
}

// getUpdates lets go of the server's lock while it waits.
func (s *Server) getUpdates(req *request) (any, *apiError) {
	if s.webhookURL != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	s.setAllowed(req)
	s.endPoll("terminated by other getUpdates request; make sure that only one bot instance is running")
	// An offset far beyond the queue, such as one from before the ids were drawn afresh, confirms nothing.
	offset := req.number("offset")
	if offset > s.lastUpdateID+farOffset {
		offset = 0
	}
	s.discard(offset)
	this := &poll{}
	s.poll = this
	s.notify()
	defer func() {
		if s.poll == this {
			s.poll = nil
		}
	}()

	timeout := time.After(time.Duration(min(req.number("timeout"), maxPollSeconds)) * time.Second)
	for waiting := true; waiting && len(s.updates) == 0 && this.ended == nil && !s.revoked; {
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-timeout:
			waiting = false
		case <-req.ctx.Done():
			waiting = false
		case <-s.closing:
			waiting = false
		}
		s.mu.Lock()
	}
	if s.revoked {
		return nil, errUnauthorized
	}
	batch := []object{}
	for _, u := range s.updates[:min(len(s.updates), maxBatch, int(cmp.Or(max(req.number("limit"), 0), maxBatch)))] {
		batch = append(batch, u.body)
	}
	return batch, this.ended
}

var secretPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{0,256}$`)

func (s *Server) setWebhook(req *request) (any, *apiError) {
	link, err := url.Parse(req.params["url"])
	switch {
	case req.params["url"] == "":
		return s.deleteWebhook(req)
	case err != nil || link.Scheme != "https":
		return nil, badRequest("bad webhook: An HTTPS URL must be provided for webhook")
	case !slices.Contains([]string{"", "443", "80", "88", "8443"}, link.Port()):
		return nil, badRequest("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443")
	case !secretPattern.MatchString(req.params["secret_token"]):
		return nil, badRequest("secret token contains unallowed characters")
	}
	s.setAllowed(req)
	s.endPoll("terminated by setWebhook request")
	s.switchWebhook(req, link.String(), req.params["secret_token"])
	return true, nil
}

func (s *Server) deleteWebhook(req *request) (any, *apiError) {
	s.switchWebhook(req, "", "")
	return true, nil
}

func (s *Server) switchWebhook(req *request, link, secret string) {
	s.webhookURL, s.secret = link, secret
	if req.flag("drop_pending_updates") {
		s.updates = nil
	}
}

func (s *Server) getWebhookInfo(*request) (any, *apiError) {
	info := object{"url": s.webhookURL, "pending_update_count": len(s.updates)}
	if !s.lastFailure.IsZero() {
		info["last_error_date"], info["last_error_message"] = s.lastFailure.Unix(), "Wrong response from the webhook"
	}
	return info, nil
}

// feedWebhook posts each update until it is answered with a 2xx.
func (s *Server) feedWebhook() {
	for {
		s.mu.Lock()
		s.discard(0)
		changed, link, secret, proxyTo := s.changed, s.webhookURL, s.secret, s.proxyTo
		waiting := slices.Clone(s.updates)
		s.mu.Unlock()

		var retry <-chan time.Time
		if link != "" && proxyTo != "" && len(waiting) > 0 {
			if post(link, proxyTo, secret, waiting[0].body) {
				s.change(func() { s.discard(waiting[0].id + 1) })
				continue
			}
			s.mu.Lock()
			s.lastFailure = s.now()
			s.mu.Unlock()
			retry = time.After(webhookRetry)
		}
		select {
		case <-changed:
		case <-retry:
		case <-s.closing:
			return
		}
	}
}

func post(link, proxyTo, secret string, body object) bool {
	encoded, _ := json.Marshal(body) // plain maps, strings and numbers
	req, err := http.NewRequest(http.MethodPost, link, bytes.NewReader(encoded))
	if err != nil {
		return false
	}
	req.URL.Scheme, req.URL.Host, req.Close = "http", proxyTo, true
	req.Header.Set("Content-Type", "application/json")
	if secret != "" {
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
	}
	resp, err := (&http.Client{Timeout: patience, Transport: &http.Transport{}}).Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode/100 == 2
}
