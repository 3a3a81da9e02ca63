package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/settings"
)

const maxWebhooks = 32

// Webhook is a receiver of journal entries.
type Webhook struct {
	// Name stands for it in logs, metrics and the ledger, since any part of a URL may be secret.
	Name       string `yaml:"name"`
	URL        string `yaml:"url"`
	SecretFile string `yaml:"secret_file"`
	// Events are patterns for the types of entries. Checking the file spells out the short names.
	Events List `yaml:"events"`
	// Match narrows the entries about approvals.
	Match Match `yaml:"match"`
	// AllowPlaintext permits http beyond this machine.
	AllowPlaintext bool `yaml:"allow_plaintext"`
}

// Wants reports whether the webhook's events include a type of entry.
func (w *Webhook) Wants(entryType string) bool { return w.Events.fits(entryType) }

var (
	settledEvents = []string{"allowed", "denied", "expired", "cancelled"}
	shortEvents   = slices.Concat([]string{"requested", "settled"}, settledEvents, []string{"voted", "recounted", "raised", "escalated", "rerouted", "consumed", "withdrawn", "replaced"})
)

func (c *checker) webhooks() {
	if len(c.config.Webhooks) > maxWebhooks {
		c.report(fmt.Errorf("there may be at most %d webhooks", maxWebhooks), "webhooks")
		return
	}
	names := map[string]bool{}
	for i := range c.config.Webhooks {
		w := &c.config.Webhooks[i]
		w.URL = strings.TrimSpace(w.URL)
		c.report(w.checkURL(), "webhooks", i, "url")
		if !filepath.IsAbs(w.SecretFile) {
			c.report(errors.New("a webhook needs a secret_file, given by its absolute path"), "webhooks", i, "secret_file")
		}
		if w.Name == "" {
			w.Name = fmt.Sprintf("webhook-%.4x", sha256.Sum256([]byte(w.URL)))
		}
		w.Name = strings.ToLower(w.Name)
		c.report(CheckName(w.Name), "webhooks", i, "name")
		if names[w.Name] {
			c.report(errors.New("an earlier webhook has the same name, or the same url and no name; give each a name of its own"), "webhooks", i)
		}
		names[w.Name] = true
		c.webhookEvents(i)
		c.match(&w.Match, "webhooks", i)
	}
}

// checkURL never quotes the URL.
func (w *Webhook) checkURL() error {
	u, err := url.Parse(w.URL)
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "":
		return errors.New("a webhook needs a url like https://example.com/hook")
	case u.Scheme == "http" && !settings.IsLoopback(u.Hostname()) && !w.AllowPlaintext:
		return errors.New("this url would carry requests over the network unencrypted; use https, or add allow_plaintext: true")
	}
	return nil
}

// webhookEvents leaves the whole types to approvald, which has their list.
func (c *checker) webhookEvents(index int) {
	w := &c.config.Webhooks[index]
	written := w.Events
	if len(written) == 0 {
		if _, given := c.locate([]any{"webhooks", index, "events"}); given {
			c.report(errors.New("events is empty; fill it in, or remove it to get requested and settled"), "webhooks", index, "events")
		}
		written = List{"requested", "settled"}
	}
	w.Events = nil
	for i, event := range written {
		event = strings.ToLower(event)
		switch {
		case strings.ContainsAny(event, ".*"):
			w.Events = append(w.Events, event)
		case event == "settled":
			for _, status := range settledEvents {
				w.Events = append(w.Events, "approval."+status)
			}
		case slices.Contains(shortEvents, event):
			w.Events = append(w.Events, "approval."+event)
		default:
			c.report(fmt.Errorf("%.70q is not one of %s, nor a journal type such as token.created or \"token.*\"", event, strings.Join(shortEvents, ", ")), "webhooks", index, "events", i)
		}
	}
}
