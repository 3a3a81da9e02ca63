// Package webhooks sends journal entries to the operator's receivers, as Standard Webhooks. Each receiver has a cursor
// into the journal and a goroutine of its own, so a verdict does no work for it and waits for none.
package webhooks

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/httptransport"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// minSecretBytes is the standard's.
const minSecretBytes = 24

// Receiver is a configured webhook with its secret.
type Receiver struct {
	*config.Webhook
	signer *standardwebhooks.Webhook
	// failure is why the last attempt failed, or nil.
	failure atomic.Pointer[string]
}

// Read checks what the configuration alone cannot, and reads the secrets.
func Read(configured []config.Webhook) (receivers []*Receiver, _ error) {
	for i := range configured {
		receiver, err := read(&configured[i])
		if err != nil {
			return nil, fmt.Errorf("webhook %d: %w", i+1, err)
		}
		receivers = append(receivers, receiver)
	}
	return receivers, nil
}

func read(w *config.Webhook) (*Receiver, error) {
	for _, event := range w.Events {
		only := config.Webhook{Events: config.List{event}}
		if !slices.ContainsFunc(journal.Types(), func(known journal.Type) bool { return only.Wants(string(known)) }) {
			return nil, fmt.Errorf("no journal entry has the type %.70q; docs/audit.md lists them", event)
		}
	}
	secret, err := settings.ReadSecret(w.SecretFile)
	if err != nil {
		return nil, err
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < minSecretBytes {
		return nil, fmt.Errorf("%s must hold at least %d random bytes in base64; make them with `echo whsec_$(openssl rand -base64 32)`", w.SecretFile, minSecretBytes)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	return &Receiver{Webhook: w, signer: signer}, err
}

// Options is what a Service needs.
type Options struct {
	Ledger  *ledger.Ledger
	Journal *journal.Journal
	Links   approval.Links
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

// Service runs a sender for each receiver.
type Service struct {
	Options
	client    *http.Client
	attempts  *prometheus.CounterVec
	receivers atomic.Pointer[[]*Receiver]
	reloaded  chan struct{}
}

// New returns a service with no receivers.
func New(options Options) *Service {
	s := &Service{Options: options, reloaded: make(chan struct{}, 1), client: &http.Client{
		Transport: httptransport.New(), Timeout: attemptTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.receivers.Store(&[]*Receiver{})
	s.registerMetrics()
	return s
}

// Configure puts receivers in force with the transaction. A new one begins with the next entry, unless another goes in
// the same change: it then takes over that backlog, so that correcting a URL loses nothing.
func (s *Service) Configure(tx *ledger.Tx, receivers []*Receiver) error {
	cursors, err := store.WebhookCursors(tx)
	if err != nil {
		return err
	}
	last, err := journal.Last(tx)
	if err != nil {
		return err
	}
	begin := last
	for _, cursor := range cursors {
		if slices.ContainsFunc(receivers, func(r *Receiver) bool { return r.Name == cursor.Name }) {
			continue
		}
		begin = min(begin, cursor.Seq)
		if err := store.DeleteWebhookCursor(tx, cursor.Name); err != nil {
			return err
		}
		if err := s.note(tx, journal.WebhookRemoved, cursor.Name, last-cursor.Seq); err != nil {
			return err
		}
	}
	for _, receiver := range receivers {
		if slices.ContainsFunc(cursors, func(c *store.WebhookCursor) bool { return c.Name == receiver.Name }) {
			continue
		}
		if err := store.InsertWebhookCursor(tx, &store.WebhookCursor{Name: receiver.Name, Seq: begin}); err != nil {
			return err
		}
		if err := s.note(tx, journal.WebhookAdded, receiver.Name, last-begin); err != nil {
			return err
		}
	}
	tx.OnCommit(func() {
		s.receivers.Store(&receivers)
		select {
		case s.reloaded <- struct{}{}:
		default:
		}
	})
	return nil
}

func (s *Service) note(tx *ledger.Tx, what journal.Type, name string, backlog int64) error {
	count := strconv.FormatInt(backlog, 10)
	return s.Journal.Append(tx, journal.Entry{Type: what, Subject: name, Summary: "with a backlog of " + count, Details: journal.Details{"backlog": count}})
}

// Run sends until ctx ends. Each Configure starts the senders afresh, which also cuts short their back-off.
func (s *Service) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	var senders sync.WaitGroup
	stop := func() {}
	for {
		select {
		case <-ctx.Done():
		case <-s.reloaded:
		}
		stop()
		senders.Wait()
		if ctx.Err() != nil {
			return
		}
		stop = s.start(ctx, &senders)
	}
}

func (s *Service) start(ctx context.Context, senders *sync.WaitGroup) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	for _, receiver := range *s.receivers.Load() {
		senders.Go((&sender{Service: s, to: receiver, ctx: ctx, log: s.Log.With(zap.String("webhook", receiver.Name))}).run)
	}
	return stop
}
