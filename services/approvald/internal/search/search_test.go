package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

var fromTheEnd = store.Position{Resolved: math.MaxInt64}

func openLedger(t testing.TB) *ledger.Ledger {
	l, err := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"), time.Now)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

// insertSettled stores the rows of "made" (id, at, command, reviewer, session, viewer, seq) as denied commands.
const insertSettled = `INSERT INTO operator_approvals (approval_id, resolution_ref, kind, status, decision, terminal_reason, request_digest,
		source_agent_id, source_session_key, audience_json, trace_json, requester_device_id, requester_client_id, requester_token_id,
		reviewers_json, channels_json, runtime_epoch, created_at_ms, expires_at_ms, deadline_ms, updated_at_ms, resolved_at_ms,
		resolver_name, search_seq, presentation_json)
	SELECT id, 'ref' || id, 'exec', 'denied', 'deny', 'user', x'', 'ci', session, 'null', '{}', '', '', 'token',
		json_array(viewer), 'null', 1, at, at, at, at, at, reviewer, seq, json_object('exec', json_object('command', command)) FROM made`

type settled struct {
	store.Position
	command, reviewer string
}

func settle(t *testing.T, l *ledger.Ledger, records ...settled) {
	require.NoError(t, l.Write(func(tx *ledger.Tx) error {
		for _, r := range records {
			_, err := tx.Exec(`WITH made (id, at, command, reviewer, session, viewer, seq) AS (VALUES (?1, ?2, ?3, ?4, '', 'devices', 0)) `+insertSettled,
				r.ID, r.Resolved, r.command, r.reviewer)
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

func indexAll(t testing.TB, l *ledger.Ledger) {
	for more := true; more; {
		var err error
		more, err = Index(t.Context(), l)
		require.NoError(t, err)
	}
}

func number(t testing.TB, l *ledger.Ledger, query string) int {
	n, err := ledger.One(l.Reader(t.Context()), ledger.Column[int], query)
	require.NoError(t, err)
	return n
}

func prune(t *testing.T, l *ledger.Ledger, cutoff timestamp.Millis) {
	for _, step := range []func(*ledger.Tx, timestamp.Millis, int) (int64, error){store.PruneApprovals, store.PruneSearchFilters} {
		for deleted := int64(64); deleted == 64; {
			require.NoError(t, l.Write(func(tx *ledger.Tx) (err error) {
				deleted, err = step(tx, cutoff, 64)
				return err
			}))
		}
	}
}

func TestASearchFindsWhatReadingEverythingWould(t *testing.T) {
	l, random := openLedger(t), rand.New(rand.NewPCG(1, 2))
	vocabulary := strings.Fields("git Push --force kubectl APPLY /srv/Shop 删除 生产数据库 Größe 100% a_b")
	var all []settled
	add := func(count, from int) {
		for i := range count {
			r := settled{Position: store.Position{Resolved: timestamp.Millis(from + i/3), ID: fmt.Sprint("id", len(all))}, reviewer: fmt.Sprint("Person", random.IntN(40))}
			for range 3 {
				r.command += vocabulary[random.IntN(len(vocabulary))] + " "
			}
			if i%200 == 7 {
				r.command += strings.Repeat("long ", maxEntryText)
			}
			r.command += fmt.Sprintf("%x", random.Uint32())
			all = append(all, r)
		}
		settle(t, l, all[len(all)-count:]...)
	}
	check := func(stage string) {
		slices.SortFunc(all, func(a, b settled) int { return newestFirst(a.Position, b.Position) })
		for i := range 60 {
			sample := all[random.IntN(len(all))]
			runes := []rune(sample.command)
			start := len(runes) - 1 - random.IntN(min(len(runes), 40))
			piece := string(runes[start:min(len(runes), start+1+random.IntN(20))])
			query := Query{Text: piece, Before: fromTheEnd, Limit: 1 + random.IntN(30)}
			if i%3 == 0 {
				query.Labels = [][]Label{{Reviewer(strings.ToUpper(sample.reviewer)), Reviewer("nobody")}}
			}
			if i%4 == 0 {
				query.Since, query.Before = sample.Resolved-100, all[random.IntN(len(all))].Position
			}
			var want []store.Position
			for _, r := range all {
				if len(want) < query.Limit && r.Resolved >= query.Since && newestFirst(r.Position, query.Before) > 0 &&
					(query.Labels == nil || r.reviewer == sample.reviewer) && strings.Contains(strings.ToLower(r.command), strings.ToLower(piece)) {
					want = append(want, r.Position)
				}
			}
			got, err := Find(l.Reader(t.Context()), query)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s: %+v", stage, query)
		}
	}
	add(40, 1000)
	check("nothing indexed")
	add(1100, 1020)
	indexAll(t, l)
	add(100, 1100)
	indexAll(t, l)
	add(20, 1200)
	check("after the clock was set back")
	prune(t, l, 1150)
	all = slices.DeleteFunc(all, func(r settled) bool { return r.Resolved < 1150 })
	check("pruned in part")

	prune(t, l, 9000)
	assert.Zero(t, number(t, l, `SELECT (SELECT count(*) FROM search_entries) + (SELECT count(*) FROM search_filters) + (SELECT count(*) FROM search_filter_pages)`))
	all = nil
	add(100, 9000)
	indexAll(t, l)
	check("after everything was pruned")
}

// counter counts the reads of entries.
type counter struct {
	ledger.Querier
	entryReads int
}

func (c *counter) Each(visit func(ledger.Row) error, query string, args ...any) error {
	c.entryReads += strings.Count(query, "FROM search_entries")
	return c.Querier.Each(visit, query, args...)
}

func TestFiltersRuleOutAPhraseOfCommonWords(t *testing.T) {
	l := openLedger(t)
	var records []settled
	for i := range 1100 {
		records = append(records, settled{Position: store.Position{Resolved: timestamp.Millis(1 + i), ID: fmt.Sprint(i)}, command: []string{"git push", "kubectl apply"}[i%2]})
	}
	settle(t, l, records...)
	indexAll(t, l)
	reader := &counter{Querier: l.Reader(t.Context())}
	found, err := Find(reader, Query{Text: "git apply", Before: fromTheEnd, Limit: 50})
	require.NoError(t, err)
	assert.Empty(t, found)
	assert.Equal(t, 1, reader.entryReads, "only the entries that have no filter yet")
	assert.Equal(t, number(t, l, `SELECT count(*) FROM search_filters`), number(t, l, `SELECT count(*) FROM search_filter_pages`), "little text makes small filters")
}

func TestAHugeRecordTakesBoundedRoomAndIsStillFound(t *testing.T) {
	l, random := openLedger(t), rand.New(rand.NewPCG(1, 2))
	var huge strings.Builder
	for range 20_000 {
		fmt.Fprintf(&huge, "%x", random.Uint64())
	}
	records := []settled{{Position: store.Position{Resolved: 1, ID: "huge"}, command: huge.String() + " the END"}}
	for i := range 64 {
		records = append(records, settled{Position: store.Position{Resolved: 2, ID: fmt.Sprint(i)}, command: "ls"})
	}
	settle(t, l, records...)
	indexAll(t, l)
	assert.Equal(t, 64*maxBytesPerEntry, number(t, l, `SELECT sum(length(bits)) FROM search_filter_pages`))
	assert.Less(t, number(t, l, `SELECT sum(length(folded_text)) FROM search_entries`), maxEntryText)
	for text, want := range map[string]int{"the end": 1, "the start": 0} {
		found, err := Find(l.Reader(t.Context()), Query{Text: text, Before: fromTheEnd, Limit: 50})
		require.NoError(t, err)
		assert.Len(t, found, want, text)
	}
}

func TestIndexingWaitsForAPauseButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := openLedger(t)
		go KeepIndexed(t.Context(), l, zap.NewNop())
		var changes int64
		busy := func(looks int) {
			for range looks {
				changes++
				require.NoError(t, l.Write(func(tx *ledger.Tx) error {
					return store.AppendJournal(tx, &store.JournalRow{Seq: changes, Seal: []byte{1}})
				}))
				time.Sleep(lookInterval)
				synctest.Wait()
			}
		}
		indexed := func() int { return number(t, l, `SELECT count(*) FROM search_entries`) }
		settle(t, l, settled{Position: store.Position{Resolved: 1, ID: "a"}, command: "ls"})
		busy(maxBusyLooks)
		assert.Zero(t, indexed())
		busy(1)
		assert.Equal(t, 1, indexed())
		settle(t, l, settled{Position: store.Position{Resolved: 2, ID: "b"}, command: "ls"})
		time.Sleep(lookInterval)
		synctest.Wait()
		assert.Equal(t, 2, indexed())
	})
}
