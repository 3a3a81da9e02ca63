package store

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// planner answers each query with SQLite's plan for it.
type planner struct {
	ledger.Querier
	query string
	steps []string
}

func (p *planner) Each(_ func(ledger.Row) error, query string, args ...any) (err error) {
	p.query = query
	p.steps, err = ledger.All(p.Querier, func(row ledger.Row) (step string, err error) {
		err = row.Scan(new(int), new(int), new(int), &step)
		return step, err
	}, "EXPLAIN QUERY PLAN "+query, args...)
	return err
}

func newPlanner(t *testing.T) *planner {
	l, err := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"), time.Now)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return &planner{Querier: l.Reader(t.Context())}
}

func (p *planner) requireSeeks(t *testing.T, _ any, err error) {
	t.Helper()
	require.NoError(t, err)
	require.NotEmpty(t, p.steps)
	for _, step := range p.steps {
		assert.True(t, strings.HasPrefix(step, "SEARCH"), "%s\n%s", step, p.query)
	}
}

func TestEveryFilterOfHistoryIsPartOfOneSeek(t *testing.T) {
	p := newPlanner(t)
	for _, index := range []HistoryIndex{AllSettled(), ByOutcome("exec", "denied"), ByAgent("ci", "exec", "denied"), ByViewer("devices")} {
		found, err := HistoryPositions(p, index, 1, Position{Resolved: 9}, 50)
		p.requireSeeks(t, found, err)
		assert.Equal(t, len(index.key), strings.Count(p.steps[0], "=? AND"), p.steps[0])
	}
	settled, err := Settlements(p, 1, Position{Resolved: 9}, 50)
	p.requireSeeks(t, settled, err)
}

func TestWhatEveryRequestReadsOrWritesUsesAnIndex(t *testing.T) {
	p := newPlanner(t)
	ids, err := ListedIDs(p, "k3f", 1)
	p.requireSeeks(t, ids, err)
	grants, err := LiveGrantsByDigest(p, 1, make([]keyring.Digest, 3))
	p.requireSeeks(t, grants, err)
	ids, err = ledger.All(p, ledger.Column[string], selectUsable+`AND run_digest = ?2`, 1, []byte("run"))
	p.requireSeeks(t, ids, err)
	ids, err = ledger.All(p, ledger.Column[string], settleApproval, make([]any, 5+len(outcomeColumns.names))...)
	p.requireSeeks(t, ids, err)
}
