package upgrade_test

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), teststack.Patience)
	t.Cleanup(cancel)
	return ctx
}

func unpack(t *testing.T, archive, into string, members ...string) {
	output, err := exec.Command("tar", append([]string{"-xzf", archive, "--no-same-owner", "-C", into}, members...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func readFacts(t *testing.T, dir string) []byte {
	file, err := os.Open(filepath.Join(dir, "facts.json.gz"))
	require.NoError(t, err)
	defer file.Close()
	compressed, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(compressed)
	require.NoError(t, err)
	return text
}

func (s *site) editLedger(statement string, args ...any) {
	db, err := sql.Open("sqlite3", s.State.Ledger())
	require.NoError(s.t, err)
	defer db.Close()
	_, err = db.Exec(statement, args...)
	require.NoError(s.t, err)
}

var timestamp = regexp.MustCompile(`"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// later moves the timestamps in JSON text by whole seconds.
func later(text string, by time.Duration) string {
	const layout = `"2006-01-02T15:04:05`
	return timestamp.ReplaceAllStringFunc(text, func(found string) string {
		at, _ := time.Parse(layout, found)
		return at.Add(by).Format(layout)
	})
}

// bringToPresent makes it as if the release had stopped a moment ago, and had pushed to pushHost.
// It edits the ledger while that still has the release's format, so it does not depend on today's tables.
func (s *site) bringToPresent(dir, pushHost string) {
	t := s.t
	text := readFacts(t, dir)
	var original facts
	require.NoError(t, json.Unmarshal(text, &original))
	age := (time.Since(original.Written) - time.Second).Truncate(time.Second)
	require.NoError(t, json.Unmarshal([]byte(later(string(text), age)), &s.facts))
	move := func(text string) string { return strings.ReplaceAll(later(text, age), s.PushHost, pushHost) }

	settings, err := os.ReadFile(s.State.Path("config.yaml"))
	require.NoError(t, err)
	s.WriteConfig(move(string(settings)))

	db, err := sql.Open("sqlite3", s.State.Ledger())
	require.NoError(t, err)
	defer db.Close()
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.Raw(func(raw any) error { return raw.(*sqlite3.SQLiteConn).RegisterFunc("move", move, true) }))
	// One statement for each table, since its checks compare its times.
	var script string
	require.NoError(t, conn.QueryRowContext(t.Context(), `SELECT group_concat(statement, ';') FROM (
		SELECT format('UPDATE %s SET %s', t.name, group_concat(
			iif(c.type = 'TEXT', format('%s = move(%s)', c.name, c.name), format('%s = %s + iif(%s > 0, %d, 0)', c.name, c.name, c.name, ?)))) AS statement
		FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND (c.type = 'TEXT' OR c.name GLOB '*_ms') GROUP BY t.name)`, age.Milliseconds()).Scan(&script))
	_, err = conn.ExecContext(t.Context(), "BEGIN;"+script+";COMMIT")
	require.NoError(t, err)
}

func requireEveryTableFilled(t *testing.T, ledger string) {
	db, err := sql.Open("sqlite3", ledger)
	require.NoError(t, err)
	defer db.Close()
	var tables string
	require.NoError(t, db.QueryRow(`SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'`).Scan(&tables))
	for table := range strings.SplitSeq(tables, ",") {
		var rows int
		require.NoError(t, db.QueryRow(`SELECT count(*) FROM `+table).Scan(&rows))
		require.NotZero(t, rows, "the fixture has no row in %s", table)
	}
}

// assertKept checks that every field of an old reply has the same value now. Fields may have been added.
func assertKept(t *testing.T, path string, was, is any) {
	t.Helper()
	switch was := was.(type) {
	case map[string]any:
		now, _ := is.(map[string]any)
		for name, value := range was {
			assertKept(t, path+"."+name, value, now[name])
		}
	case []any:
		now, _ := is.([]any)
		if len(now) > 0 && field(now[0], "id") == leftPending {
			now = now[1:] // joined the history at this start
		}
		if assert.Len(t, now, len(was), path) {
			for i, item := range was {
				assertKept(t, fmt.Sprintf("%s[%d %s]", path, i, field(item, "id")), item, now[i])
			}
		}
	default:
		assert.Equal(t, was, is, path)
	}
}

func field(object any, name string) string {
	members, _ := object.(map[string]any)
	text, _ := members[name].(string)
	return text
}
