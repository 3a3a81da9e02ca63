package journal

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/audit"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const day = 24 * time.Hour

// world is a journal on a real ledger, with a clock that only the test moves.
type world struct {
	*Journal
	t    testing.TB
	dir  string
	wall atomic.Int64
	// restores counts the starts that found the ledger gone back in time.
	restores int
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, dir: t.TempDir()}
	w.wall.Store(1e12)
	w.start()
	t.Cleanup(w.stop)
	return w
}

func (w *world) start() {
	l, err := ledger.Open(filepath.Join(w.dir, "ledger.db"), func() time.Time { return time.UnixMilli(w.wall.Load()) })
	require.NoError(w.t, err)
	w.Journal, err = Open(w.t.Context(), l, keyring.New("key"), access.NewRoster(nil), filepath.Join(w.dir, "head"))
	require.NoError(w.t, err)
	require.NoError(w.t, l.Write(func(tx *ledger.Tx) error {
		return w.Begin(tx, Entry{Type: ServiceStarted, Subject: "start"}, func(*ledger.Tx) error {
			w.restores++
			return nil
		})
	}))
}

func (w *world) stop() { assert.NoError(w.t, errors.Join(w.ledger.Close(), w.Close())) }

// add appends one entry for each subject, a day apart.
func (w *world) add(subjects ...string) {
	for _, subject := range subjects {
		w.wall.Add(day.Milliseconds())
		require.NoError(w.t, w.ledger.Write(func(tx *ledger.Tx) error { return w.Append(tx, Entry{Type: TokenCreated, Subject: subject}) }))
	}
}

func (w *world) exec(statement string) {
	require.NoError(w.t, w.ledger.Write(func(tx *ledger.Tx) error {
		_, err := tx.Exec(statement)
		return err
	}))
}

func (w *world) onDay(n int) timestamp.Millis {
	return timestamp.Millis(1e12).Add(time.Duration(n) * day)
}

// export returns the subjects of an export that verifies.
func (w *world) export(since timestamp.Millis) (string, error) {
	var text strings.Builder
	if err := w.Export(w.t.Context(), &pb.ExportJournalRequest{Since: since.Proto()}, func(resp *pb.ExportJournalResponse) error {
		text.WriteString(resp.Lines)
		return nil
	}); err != nil {
		assert.NotContains(w.t, text.String(), "signature")
		return "", err
	}
	_, err := audit.Verify(strings.NewReader(text.String()), w.signer.Public().(ed25519.PublicKey))
	require.NoError(w.t, err)
	var subjects []string
	for line := range strings.Lines(text.String()) {
		if entry, _ := audit.Decode([]byte(line)); entry != nil {
			subjects = append(subjects, entry.Subject)
		}
	}
	return strings.Join(subjects, " "), nil
}

func (w *world) requireExport(want string, since timestamp.Millis) {
	w.t.Helper()
	got, err := w.export(since)
	require.NoError(w.t, err)
	require.Equal(w.t, want, got)
}

func TestTheChainHoldsAcrossRestartsAndFailedChanges(t *testing.T) {
	w := newWorld(t)
	w.add("a")
	refused := errors.New("refused after its entry")
	require.ErrorIs(t, w.ledger.Write(func(tx *ledger.Tx) error {
		return cmp.Or(w.Append(tx, Entry{Type: TokenCreated, Subject: "undone"}), refused)
	}), refused)
	w.add("b")
	w.stop()
	w.start()
	w.requireExport("start a b start", 0)
	assert.Zero(t, w.restores)
}

func TestNoEntryNoChange(t *testing.T) {
	w := newWorld(t)
	change := func(withEntry bool) error {
		return w.ledger.Write(func(tx *ledger.Tx) error {
			err := store.SaveSession(tx, &store.SessionOwners{Key: "s"})
			if err == nil && withEntry {
				err = w.Append(tx, Entry{Type: SessionReported})
			}
			return err
		})
	}
	assert.ErrorContains(t, change(false), "without an entry")
	w.exec(`CREATE TRIGGER broken BEFORE INSERT ON journal BEGIN SELECT RAISE(ABORT, 'broken'); END`)
	assert.ErrorContains(t, change(true), "write the journal")
	session, err := store.Session(w.ledger.Reader(t.Context()), "s")
	require.NoError(t, err)
	assert.Nil(t, session)
}

func TestAnExportSinceATimeMissesNothingThoughTheClockWasSetBack(t *testing.T) {
	w := newWorld(t)
	w.add("1", "2", "3")
	w.wall.Store(int64(w.onDay(0)))
	w.add("1-again", "2-again", "3-again", "4")
	w.requireExport("2 3 1-again 2-again 3-again 4", w.onDay(2))
	w.requireExport("4", w.onDay(4))
	w.requireExport("", w.onDay(5))
}

func TestPruningKeepsItVerifiable(t *testing.T) {
	w := newWorld(t)
	w.add("a", "b", "c")
	for range 2 {
		more, err := w.Prune(w.onDay(2))
		require.NoError(t, err)
		assert.False(t, more)
		w.requireExport("b c 2", 0)
	}
	w.add("d")
	_, err := w.Prune(w.onDay(9))
	require.NoError(t, err)
	w.requireExport("6", 0)
}

func TestAJournalThatWasTamperedWithIsNeverSigned(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE journal SET line = replace(line, '"b"', '"x"')`: "entry 3 ",
		`DELETE FROM journal WHERE seq = 3`:                     "entry 3 ",
		`DELETE FROM journal WHERE seq <= 2`:                    "entry 1 ",
		`UPDATE journal SET latest_ms = 1 WHERE seq <= 3`:       "entry 1 ",
	} {
		w := newWorld(t)
		w.add("a", "b", "c")
		w.exec(statement)
		_, err := w.Prune(w.onDay(0))
		require.NoError(t, err)
		_, err = w.export(0)
		assert.ErrorContains(t, err, want, statement)
	}
}

func TestAChainRewrittenWithoutTheKeyIsNeverSignedAndIsListedAsDamaged(t *testing.T) {
	w := newWorld(t)
	w.add("a")
	row, err := lastBefore(w.ledger.Reader(t.Context()), 3)
	require.NoError(t, err)
	entry, _ := w.read(row)
	entry.Subject = "forged"
	line := entry.Encode()
	w.exec(`UPDATE journal SET line = '` + string(line) + `' WHERE seq = 2`)

	_, err = w.export(0)
	assert.ErrorContains(t, err, "entry 2 ")
	page, err := w.List(t.Context(), &pb.ListJournalRequest{Subject: "a"})
	require.NoError(t, err)
	require.Len(t, page.Entries, 1, "whatever the filter, since its fields cannot be believed")
	assert.True(t, page.Entries[0].Damaged)
}

func TestALedgerThatHasGoneBackInTimeSaysSoOnce(t *testing.T) {
	for name, goBack := range map[string]func(*world){
		"its last entries are gone": func(w *world) { w.exec(`DELETE FROM journal WHERE seq > 2`) },
		"it is on a new machine":    func(w *world) { require.NoError(t, os.Remove(filepath.Join(w.dir, "head"))) },
	} {
		w := newWorld(t)
		w.add("a", "b")
		goBack(w)
		for range 2 {
			w.stop()
			w.start()
		}
		assert.Equal(t, 1, w.restores, name)
		page, err := w.List(t.Context(), &pb.ListJournalRequest{Type: string(ServiceRestored)})
		require.NoError(t, err)
		assert.Len(t, page.Entries, 1, name)
	}
}

func TestListFiltersAndPages(t *testing.T) {
	w := newWorld(t)
	w.add("a", "b", "a", "c")
	ana := &access.Caller{Role: access.Operator, TokenID: "t1", Name: "ana", Credential: access.NewCredential()}
	require.NoError(t, w.ledger.WriteFor(ana, func(tx *ledger.Tx) error { return w.Append(tx, Entry{Type: GrantRevoked, Subject: "g"}) }))
	for want, req := range map[string]*pb.ListJournalRequest{
		"6 5 4 3 2 1": {},
		"5 4 3 2":     {Type: "token"},
		"4 2":         {Subject: "a"},
		"6":           {Actor: "ANA"},
		"4 3":         {Since: w.onDay(2).Proto(), Until: w.onDay(4).Proto()},
	} {
		var found []string
		for req.PageSize = 2; ; {
			page, err := w.List(t.Context(), req)
			require.NoError(t, err)
			for _, entry := range page.Entries {
				found = append(found, fmt.Sprint(entry.Seq))
			}
			req.PageToken = page.NextPageToken
			if req.PageToken == "" {
				break
			}
		}
		assert.Equal(t, want, strings.Join(found, " "))
	}
	_, err := w.List(t.Context(), &pb.ListJournalRequest{Type: "tokens"})
	assert.ErrorContains(t, err, "type must be one of")
}

func TestTheDocumentationListsEveryType(t *testing.T) {
	text, err := os.ReadFile("../../../../docs/audit.md")
	require.NoError(t, err)
	for _, known := range types {
		what, how, _ := strings.Cut(string(known), ".")
		assert.Regexp(t, "(?m)^\\| `"+what+"` \\|.*`"+how+"`", string(text), "docs/audit.md lacks %s", known)
	}
}

// BenchmarkExportAndVerify reports the live heap while an export is piped into its verification.
func BenchmarkExportAndVerify(b *testing.B) {
	for _, entries := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			w := newWorld(b)
			for range entries / 1000 {
				require.NoError(b, w.ledger.Write(func(tx *ledger.Tx) (err error) {
					for i := range 1000 {
						err = cmp.Or(err, w.Append(tx, Entry{Type: ApprovalAllowed, Subject: keyring.NewID(), Summary: fmt.Sprint("kubectl rollout restart deploy/web-", i)}))
					}
					return err
				}))
			}
			runtime.GC()
			live, peak := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
			for b.Loop() {
				from, to := io.Pipe()
				go func() {
					to.CloseWithError(w.Export(b.Context(), &pb.ExportJournalRequest{}, func(resp *pb.ExportJournalResponse) error {
						metrics.Read(live)
						peak = max(peak, live[0].Value.Uint64())
						_, err := io.WriteString(to, resp.Lines)
						return err
					}))
				}()
				head, err := audit.Verify(from, w.signer.Public().(ed25519.PublicKey))
				require.NoError(b, err)
				require.EqualValues(b, entries+1, head.Last)
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-live-MiB")
			b.ReportMetric(float64(entries*b.N)/b.Elapsed().Seconds(), "entries/s")
		})
	}
}
