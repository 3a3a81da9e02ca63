package daemon

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	webhookSecret = "whsec_c2l4dHkgYnl0ZXMgd291bGQgYmUgYmV0dGVyIHN0aWxs"
	secretPath    = "/T0KEN-in-the-path"
)

// receiver verifies each webhook as a user's would. While fault is set, that answers instead.
type receiver struct {
	*httptest.Server
	t      testing.TB
	fault  atomic.Pointer[http.HandlerFunc]
	ids    chan string
	events chan *pb.WebhookEvent
}

func newReceiver(t testing.TB) *receiver {
	r := &receiver{t: t, ids: make(chan string, 100), events: make(chan *pb.WebhookEvent, 100)}
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		assert.NoError(t, verifier.Verify(body, req.Header))
		select {
		case r.ids <- req.Header.Get("webhook-id"):
		default:
		}
		if fault := r.fault.Load(); fault != nil {
			(*fault)(w, req)
			return
		}
		event := &pb.WebhookEvent{}
		assert.NoError(t, protojson.Unmarshal(body, event))
		r.events <- event
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) failing(fault http.HandlerFunc) *receiver {
	r.fault.Store(&fault)
	return r
}

func (r *receiver) next() *pb.WebhookEvent {
	select {
	case event := <-r.events:
		return event
	case <-time.After(time.Minute):
		require.FailNow(r.t, "no webhook came")
		return nil
	}
}

// expect takes the next events, each as its type and the status of its approval.
func (r *receiver) expect(id string, events ...string) {
	r.t.Helper()
	for _, want := range events {
		event := r.next()
		assert.Equal(r.t, want, event.Type+" "+event.Data.Approval.GetStatus().String())
		assert.Equal(r.t, id, event.Data.Approval.GetId())
	}
}

const (
	requested = "approval.requested STATUS_PENDING"
	allowed   = "approval.allowed STATUS_ALLOWED"
)

// configureWebhooks takes each webhook's url, and any further settings after a comma. The secret is saved as Notepad would.
func configureWebhooks(t testing.TB, state settings.State, webhooks ...string) {
	require.NoError(t, os.WriteFile(state.Path("hook"), []byte("\ufeff"+webhookSecret+"\r\n"), 0o600))
	text := "audit: {keep: 1d}\nwebhooks:\n"
	for _, webhook := range webhooks {
		text += fmt.Sprintf("  - {secret_file: %s, url: %s}\n", state.Path("hook"), webhook)
	}
	require.NoError(t, os.WriteFile(state.DefaultConfig(), []byte(text), 0o600))
}

func serveWebhooks(t *testing.T, webhooks ...string) *served {
	state := newState(t)
	configureWebhooks(t, state, webhooks...)
	return serve(t, Options{State: state})
}

func (s *served) mustAllow() string {
	id := s.mustAsk().Id
	require.NoError(s.t, s.allow(s.as("admin"), id))
	return id
}

func (s *served) awaitWebhookError(index int) (status *pb.WebhookStatus) {
	require.Eventually(s.t, func() bool {
		all, err := s.webhooks.Status(s.t.Context())
		status = all[index]
		return err == nil && status.Error != ""
	}, time.Minute, 5*time.Millisecond)
	return status
}

func TestAWebhookGetsWhatItAskedForAsAReviewerSeesIt(t *testing.T) {
	usual, tokens, others := newReceiver(t), newReceiver(t), newReceiver(t)
	s := serveWebhooks(t, usual.URL, tokens.URL+`, events: ["Token.*"]`, others.URL+", events: Allowed, match: {commands: [git push]}")
	s.create(&pb.CreateTokenRequest{Name: "laptop", Role: pb.TokenRole_TOKEN_ROLE_ADMIN})
	usual.expect(s.mustAllow(), requested, allowed)

	asked, err := s.api().RequestApproval(s.as("agent"), &pb.RequestApprovalRequest{
		Action: &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: "git push --password=hunter2hunter2"}}}, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	require.NoError(t, err)
	require.NoError(t, s.allow(s.as("admin"), asked.Approval.Id))
	event := others.next()
	assert.Equal(t, asked.Approval.Id, event.Data.Entry.Subject)
	assert.Equal(t, "admin", event.Data.Approval.Outcome.Resolver.Name)
	assert.Empty(t, event.Data.Approval.Outcome.Resolver.Id)
	assert.Nil(t, event.Data.Approval.Source)
	assert.NotContains(t, event.String(), "hunter2")

	event = tokens.next()
	assert.Equal(t, "token.created", event.Type)
	assert.Nil(t, event.Data.Approval)
}

func TestABadReceiverDelaysNobodyAndLosesNothing(t *testing.T) {
	good, elsewhere := newReceiver(t), newReceiver(t)
	bad := []*receiver{
		newReceiver(t).failing(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secretPath, http.StatusBadGateway) }),
		newReceiver(t).failing(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP),
		newReceiver(t).failing(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		newReceiver(t).failing(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }),
	}
	var urls []string
	for _, r := range append(bad, good) {
		urls = append(urls, r.URL+secretPath)
	}
	s := serveWebhooks(t, urls...)
	first, second := s.mustAllow(), s.mustAllow()
	good.expect(first, requested, allowed)
	good.expect(second, requested, allowed)
	for i, why := range []string{"answered 502", "redirects are not followed", "without a valid reply"} {
		status := s.awaitWebhookError(i)
		assert.Contains(t, status.Error, why)
		assert.EqualValues(t, 4, status.Backlog)
	}
	id := <-bad[0].ids

	// The files as they stand now are what a crash would leave.
	crashed := newState(t)
	require.NoError(t, s.ledger.Write(func(*ledger.Tx) error {
		for _, name := range []string{"ledger.db", "ledger.db-wal", "key", "revocations", "journal-head"} {
			content, err := os.ReadFile(s.State.Path(name))
			assert.NoError(t, err)
			assert.NotContains(t, string(content), secretPath)
			assert.NotContains(t, string(content), strings.TrimPrefix(webhookSecret, "whsec_"))
			assert.NoError(t, os.WriteFile(crashed.Path(name), content, 0o600))
		}
		return nil
	}))
	require.NoError(t, s.Close())
	assert.NotContains(t, fmt.Sprint(s.logs.All()), secretPath)
	for _, r := range bad {
		r.fault.Store(nil)
	}
	configureWebhooks(t, crashed, urls[:len(bad)]...)
	serve(t, Options{State: crashed})
	for _, r := range bad {
		r.expect(first, requested, allowed)
		r.expect(second, requested, allowed)
	}
	assert.Equal(t, id, <-bad[0].ids, "a repeat keeps its id")
	assert.Empty(t, elsewhere.ids)
}

func TestAWebhookIsTriedAgainAndACleanRestartRepeatsNothing(t *testing.T) {
	r := newReceiver(t).failing(http.NotFound)
	s := serveWebhooks(t, r.URL+", events: requested")
	first := s.mustAllow()
	s.awaitWebhookError(0)
	r.fault.Store(nil)
	r.expect(first, requested)
	require.Eventually(t, func() bool {
		all, _ := s.webhooks.Status(t.Context())
		return all[0].Backlog == 0 && all[0].Error == ""
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, s.Close())
	r.expect(serve(t, Options{State: s.State}).mustAsk().Id, requested)
}

func TestABacklogOutlastsPruningAndACorrectedURL(t *testing.T) {
	wrong, right := newReceiver(t).failing(http.NotFound), newReceiver(t)
	s := serveWebhooks(t, wrong.URL)
	id := s.mustAllow()
	require.NoError(t, s.Close())

	s = serve(t, Options{State: s.State, Now: func() time.Time { return time.Now().Add(2 * retention) }})
	require.NoError(t, s.prune())
	configureWebhooks(t, s.State, right.URL)
	require.NoError(t, s.Reload())
	right.expect(id, requested, allowed)

	configureWebhooks(t, s.State)
	require.NoError(t, s.Reload())
	assert.Len(t, s.entries("webhook.removed"), 2)
	require.NoError(t, s.prune())
	record, err := store.Approval(s.ledger.Reader(t.Context()), id)
	require.NoError(t, err)
	assert.Nil(t, record, "nothing holds it back now")
}

func TestABadWebhookIsRefusedWithoutQuotingItsSecrets(t *testing.T) {
	r := newReceiver(t)
	s := serveWebhooks(t, r.URL)
	url := r.URL + secretPath
	refused := func(want string) {
		_, _, checked := Check(t.Context(), s.Options, s.State.DefaultConfig())
		require.ErrorContains(t, checked, want)
		assert.NotContains(t, checked.Error(), secretPath)
		assert.ErrorContains(t, s.Reload(), want)
	}
	for want, webhooks := range map[string][]string{
		"line 3: a webhook needs a url":          {strings.TrimPrefix(url, "http://")},
		"line 4: an earlier webhook":             {url, url},
		`line 3: "setled" is not one of`:         {url + ", events: [setled]"},
		"line 3: events is empty":                {url + ", events: []"},
		"line 3: kinds is empty":                 {url + ", match: {kinds: []}"},
		"webhook 1: no journal entry has the ty": {url + ", events: token.made"},
	} {
		configureWebhooks(t, s.State, webhooks...)
		refused(want)
	}
	configureWebhooks(t, s.State, url)
	for _, secret := range []string{secretPath, "whsec_c2hvcnQ="} {
		write(t, s.State.Path("hook"), secret)
		refused("at least 24 random bytes")
	}
	r.expect(s.mustAsk().Id, requested)
}

// BenchmarkWebhookBacklog reports the live heap while a backlog drains into a receiver in the same process.
func BenchmarkWebhookBacklog(b *testing.B) {
	var peaks []uint64
	for _, entries := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			dir, err := os.MkdirTemp("", "state") // b.TempDir can make the socket's path too long.
			require.NoError(b, err)
			defer os.RemoveAll(dir)
			state, r := settings.State(dir), newReceiver(b).failing(http.NotFound)
			configureWebhooks(b, state, r.URL+", events: requested")
			d, err := tryStart(Options{State: state})
			require.NoError(b, err)
			defer func() { require.NoError(b, d.Close()) }()
			fillBacklog(b, d, entries)

			runtime.GC()
			live, peak, last := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0), int64(0)
			r.fault.Store(nil)
			require.NoError(b, d.Reload())
			start := time.Now()
			for range entries {
				event := r.next()
				require.Greater(b, event.Data.Entry.Seq, last)
				require.NotNil(b, event.Data.Approval)
				last = event.Data.Entry.Seq
				metrics.Read(live)
				peak = max(peak, live[0].Value.Uint64())
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-live-MiB")
			b.ReportMetric(float64(entries)/time.Since(start).Seconds(), "webhooks/s")
			peaks = append(peaks, peak)
			require.Less(b, peak, 2*peaks[0], "the heap grows with the backlog")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// fillBacklog appends that many entries about one approval.
func fillBacklog(b *testing.B, d *Daemon, entries int) {
	token, err := settings.ReadSecret(d.State.TokenFile("agent"))
	require.NoError(b, err)
	asked, err := d.approvals.Request(b.Context(), d.tokens.Authenticate(token), &pb.RequestApprovalRequest{
		Action: &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: "kubectl rollout restart deploy/web"}}},
	})
	require.NoError(b, err)
	for left := entries - 1; left > 0; left -= 1000 {
		require.NoError(b, d.ledger.Write(func(tx *ledger.Tx) error {
			for range min(left, 1000) {
				if err := d.journal.Append(tx, journal.Entry{Type: journal.ApprovalRequested, Subject: asked.Approval.Id, Routine: true}); err != nil {
					return err
				}
			}
			return nil
		}))
	}
}
