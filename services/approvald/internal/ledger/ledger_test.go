package ledger

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openWithTable(t *testing.T) (*Ledger, string) {
	path := filepath.Join(t.TempDir(), "a ledger?#%.db")
	l, err := Open(path, time.Now)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	require.NoError(t, l.Write(run(`CREATE TABLE notes (text TEXT)`)))
	return l, path
}

func run(query string, args ...any) func(*Tx) error {
	return func(tx *Tx) error {
		_, err := tx.Exec(query, args...)
		return err
	}
}

func notes(t *testing.T, l *Ledger) []string {
	all, err := All(l.Reader(t.Context()), Column[string], `SELECT text FROM notes`)
	require.NoError(t, err)
	return all
}

// inOneBatch runs changes in order under one commit, and returns their errors and which of their hooks ran.
func inOneBatch(l *Ledger, changes ...func(*Tx) error) (errs []error, hooks []string) {
	errs, hooks, hold := make([]error, len(changes)), make([]string, len(changes)), make(chan struct{})
	for i, change := range changes {
		go func() {
			errs[i] = l.Write(func(tx *Tx) error {
				<-hold
				tx.OnCommit(func() { hooks[i] += "committed" })
				tx.OnRollback(func() { hooks[i] += "undone" })
				return change(tx)
			})
		}()
		synctest.Wait()
	}
	close(hold)
	synctest.Wait()
	return errs, hooks
}

func TestTheWriterIsDurable(t *testing.T) {
	l, path := openWithTable(t)
	require.NoError(t, l.Write(func(tx *Tx) error {
		mode, err := One(tx, Column[string], `SELECT journal_mode || ' ' || synchronous FROM pragma_journal_mode, pragma_synchronous`)
		assert.Equal(t, "wal 2", mode)
		return err
	}))
	assert.FileExists(t, path+"-wal")
}

func TestAFailedChangeLeavesNothingAndSparesItsBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, _ := openWithTable(t)
		refusal := errors.New("refused")
		errs, hooks := inOneBatch(l,
			run(`INSERT INTO notes VALUES ('first')`),
			func(tx *Tx) error { return errors.Join(run(`INSERT INTO notes VALUES ('refused')`)(tx), refusal) },
			func(tx *Tx) error { panic(run(`INSERT INTO notes VALUES ('panicked')`)(tx)) },
			run(`INSERT INTO notes VALUES ('last')`),
		)
		assert.NoError(t, errors.Join(errs[0], errs[3]))
		assert.ErrorIs(t, errs[1], refusal)
		assert.ErrorContains(t, errs[2], "panic")
		assert.Equal(t, []string{"committed", "undone", "undone", "committed"}, hooks)
		assert.Equal(t, []string{"first", "last"}, notes(t, l))
	})
}

func TestALostTransactionAcknowledgesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, _ := openWithTable(t)
		// SQLite does this by itself after some disk errors.
		lose := func(tx *Tx) error { return errors.Join(run(`ROLLBACK`)(tx), errors.New("disk error")) }
		errs, hooks := inOneBatch(l, run(`INSERT INTO notes VALUES ('before')`), lose, run(`INSERT INTO notes VALUES ('after')`))
		for _, err := range errs {
			assert.ErrorContains(t, err, "disk error")
		}
		assert.Equal(t, []string{"undone", "undone", ""}, hooks)
		require.NoError(t, l.Write(run(`INSERT INTO notes VALUES ('later')`)))
		assert.Equal(t, []string{"later"}, notes(t, l))
	})
}

func TestALockHeldByAnotherProgramFailsWritesButNotReads(t *testing.T) {
	l, path := openWithTable(t)
	require.NoError(t, l.Write(func(tx *Tx) error {
		_, err := One(tx, Column[int], `PRAGMA busy_timeout = 1`)
		return errors.Join(err, run(`INSERT INTO notes VALUES ('kept')`)(tx))
	}))
	other, err := sql.Open("sqlite3", dataSource(path, "_txlock=immediate"))
	require.NoError(t, err)
	defer other.Close()
	held, err := other.Begin()
	require.NoError(t, err)

	assert.ErrorContains(t, AsFault(l.Write(run(`DELETE FROM notes`))), "another program has locked the ledger")
	assert.Equal(t, []string{"kept"}, notes(t, l))
	require.NoError(t, held.Rollback())
	assert.NoError(t, l.Write(run(`DELETE FROM notes`)))
}

func TestAFileThatIsRefusedIsLeftAsItWas(t *testing.T) {
	edit := func(path, statement string) {
		db, err := sql.Open("sqlite3", dataSource(path, ""))
		require.NoError(t, err)
		_, err = db.Exec(statement)
		require.NoError(t, errors.Join(err, db.Close()))
	}
	for want, spoil := range map[string]func(path string, content []byte){
		"a newer approvald wrote it":    func(path string, _ []byte) { edit(path, `PRAGMA user_version = 9999`) },
		"some other program's database": func(path string, _ []byte) { edit(path, `PRAGMA application_id = 0`) },
		"the ledger is damaged":         func(path string, content []byte) { require.NoError(t, os.Truncate(path, int64(len(content)/2))) },
		"Restore a backup": func(path string, content []byte) {
			clear(content[len(content)-4096:])
			require.NoError(t, os.WriteFile(path, content, 0o600))
		},
	} {
		l, path := openWithTable(t)
		require.NoError(t, l.Close())
		read := func() []byte {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			return content
		}
		spoil(path, read())
		before := read()
		_, err := Open(path, time.Now)
		assert.ErrorContains(t, err, want)
		assert.True(t, bytes.Equal(before, read()), want)
	}
}

func TestALedgerAtAnyEarlierFormatIsMigratedToTheSameSchema(t *testing.T) {
	schemaAfterOpening := func(path string) []string {
		l, err := Open(path, time.Now)
		require.NoError(t, err)
		schema, err := All(l.Reader(t.Context()), Column[string], `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name`)
		require.NoError(t, errors.Join(err, l.Close()))
		return schema
	}
	want := schemaAfterOpening(filepath.Join(t.TempDir(), "new.db"))
	steps, err := sqliteFormat.migrations()
	require.NoError(t, err)
	script := fmt.Sprintf("PRAGMA synchronous = OFF; PRAGMA application_id = %d;", applicationID)
	for _, step := range steps {
		script += fmt.Sprintf("%s PRAGMA user_version = %d;", step.script, step.version)
		path := filepath.Join(t.TempDir(), "old.db")
		db, err := sql.Open("sqlite3", dataSource(path, ""))
		require.NoError(t, err)
		_, err = db.Exec(script)
		require.NoError(t, errors.Join(err, db.Close()))
		assert.Equal(t, want, schemaAfterOpening(path))
	}
}
