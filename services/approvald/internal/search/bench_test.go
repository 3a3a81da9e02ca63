package search

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// filled returns an indexed ledger. Its records and entries are made by SQL, which is far quicker, and its filters by Index.
// Whatever its size, 60 records are for the reviewer "rare", and come from a session of their own.
func filled(b *testing.B, size int) *ledger.Ledger {
	const made = `WITH RECURSIVE numbers (n) AS (SELECT ?1 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ?1 + 20000),
		made (id, at, command, reviewer, session, viewer, seq) AS (SELECT printf('%012d', n), n,
			printf(CASE n % 4 WHEN 0 THEN 'git push origin fix-%08x' WHEN 1 THEN 'kubectl apply -f web-%08x.yaml' WHEN 2 THEN 'rm -r /tmp/%08x' ELSE 'echo 部署完成 %08x' END,
				n * 2654435761 & 0xffffffff),
			'person' || (n % 5), iif(n % ?2, 'run' || (n / 100), 'rare'), iif(n % ?2, 'devices', 'reviewer:rare'), n FROM numbers) `
	const insertEntries = `INSERT INTO search_entries SELECT seq, at, id,
		char(31) || concat_ws(char(31), 'r' || reviewer, 's' || session, 'aci', 'kexec', 'odenied', 'q', 'v' || viewer) || char(31), command || char(31) FROM made`
	l := openLedger(b)
	for first := 1; first <= size; first += 20000 {
		require.NoError(b, l.Write(func(tx *ledger.Tx) error {
			for _, insert := range []string{insertSettled, insertEntries} {
				if _, err := tx.Exec(made+insert, first, size/60); err != nil {
					return err
				}
			}
			return store.SetSearchWatermark(tx, 1, int64(first+20000))
		}))
	}
	indexAll(b, l)
	indexed, err := entryOf(l.Reader(b.Context()), "000000000003")
	require.NoError(b, err)
	copied, err := store.SearchEntries(l.Reader(b.Context()), 3, 4)
	require.NoError(b, err)
	require.Equal(b, indexed.Labels+indexed.Text, copied[0].Labels+copied[0].Text, "the SQL must make the entries that Index would")
	return l
}

// BenchmarkSearch reads a page of matches from 1,000,000 records and from a tenth of that. The two take turns,
// so that a noisy machine slows them alike.
func BenchmarkSearch(b *testing.B) {
	ledgers := []*ledger.Ledger{filled(b, 100_000), filled(b, 1_000_000)}
	rare := [][]Label{{Viewer("device:phone"), Viewer("reviewer:rare")}}
	for _, search := range []struct {
		name    string
		query   Query
		matches int
	}{
		{"common", Query{Text: "git push"}, 50},
		{"chinese", Query{Text: "部署"}, 50},
		{"one-match", Query{Text: "9e3779b1"}, 1},
		{"no-match", Query{Text: "terraform"}, 0},
		{"never-together", Query{Text: "git apply"}, 0},
		{"reviewer", Query{Labels: [][]Label{{Reviewer("person3")}}}, 50},
		{"no-reviewer", Query{Labels: [][]Label{{Reviewer("nobody")}}}, 0},
		{"rare-session", Query{Labels: [][]Label{{Session("rare")}}}, 50},
		{"sees-little", Query{Text: "r", Labels: rare}, 50},
		{"sees-little-no-match", Query{Text: "kubectl", Labels: rare}, 0},
	} {
		search.query.Before, search.query.Limit = fromTheEnd, 50
		var times [2][]float64
		for range 41 {
			for i, l := range ledgers {
				start, reader := time.Now(), l.Reader(b.Context())
				found, err := Find(reader, search.query)
				require.NoError(b, err)
				for _, at := range found {
					_, err := store.Approval(reader, at.ID)
					require.NoError(b, err)
				}
				times[i] = append(times[i], time.Since(start).Seconds()*1000)
				require.Len(b, found, search.matches, search.name)
			}
		}
		for i, size := range []string{"tenth", "full"} {
			slices.Sort(times[i])
			b.ReportMetric(times[i][len(times[i])/2], search.name+"-"+size+"-ms")
		}
	}
	b.ReportMetric(float64(number(b, ledgers[1], `SELECT sum(length(bits)) FROM search_filter_pages`))/1e6, "filter-bytes/record")
	b.ReportMetric(0, "ns/op")
}
