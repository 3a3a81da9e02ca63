package ledger

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/testdb"
)

var errOtherIsActive = errors.New("another is active")

func tryPostgres(t *testing.T, url string, standBy error) (*Ledger, error) {
	database, err := ParseDatabase(url, true)
	require.NoError(t, err)
	l, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"), func(Standby) error { return standBy }, time.Now)
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, l.Close()) })
	}
	return l, err
}

func openPostgres(t *testing.T, url string) *Ledger {
	l, err := tryPostgres(t, url, nil)
	require.NoError(t, err)
	require.NoError(t, l.Write(run(`CREATE TABLE IF NOT EXISTS notes (text text COLLATE "C" UNIQUE)`)))
	return l
}

func note(text string) func(*Tx) error { return run(`INSERT INTO notes VALUES (?1)`, text) }

// together runs changes in order under one commit.
func together(l *Ledger, changes ...func(*Tx) error) []error {
	jobs := make([]*write, len(changes))
	for i, change := range changes {
		jobs[i] = &write{change: change}
	}
	return inOneCommit(l, jobs)
}

func inOneCommit(l *Ledger, jobs []*write) []error {
	var queued sync.WaitGroup
	queued.Add(1)
	for _, job := range jobs {
		change := job.change
		job.done, job.change = make(chan struct{}), func(tx *Tx) error {
			queued.Wait()
			return change(tx)
		}
		l.writer.queue <- job
	}
	queued.Done()
	errs := make([]error, len(jobs))
	for i, job := range jobs {
		<-job.done
		errs[i] = job.err
	}
	return errs
}

func TestOnPostgresAFailedChangeSparesItsBatch(t *testing.T) {
	l := openPostgres(t, testdb.New(t))
	errs := together(l,
		note("first"),
		run(`SELECT no_such_column FROM notes`),
		note("second"),
		note("first"),
		note("not UTF-8: \xff"),
		func(tx *Tx) error {
			return errors.Join(tx.Queue(`INSERT INTO notes VALUES (?1)`, "refused"), errors.New("refused"))
		},
		func(tx *Tx) error { return tx.Each(func(Row) error { panic("in a row") }, `SELECT text FROM notes`) },
		note("last"),
	)
	for i, err := range errs {
		assert.Equal(t, i == 0 || i == 2 || i == 7, err == nil, "change %d: %v", i, err)
	}
	assert.ElementsMatch(t, []string{"first", "second", "last"}, notes(t, l))

	errs = together(l, note("lost"), func(tx *Tx) error { return tx.Queue(`INSERT INTO notes VALUES (?1)`, "first") }, note("also lost"))
	for _, err := range errs {
		assert.ErrorContains(t, err, "duplicate key", "a queued statement fails the whole commit")
	}
	require.NoError(t, l.Write(note("later")))
	assert.ElementsMatch(t, []string{"first", "second", "last", "later"}, notes(t, l))
}

func TestOnPostgresACommitThatRollsBackIsAnError(t *testing.T) {
	l := openPostgres(t, testdb.New(t))
	err := l.Write(func(tx *Tx) error {
		tx.BeforeCommit(func() error {
			assert.Error(t, note("twice")(tx))
			return nil
		})
		return note("twice")(tx)
	})
	assert.ErrorContains(t, err, "nothing was stored")
	require.NoError(t, l.Write(note("later")))
	assert.Equal(t, []string{"later"}, notes(t, l))
}

func TestPostgresKeepsAndOrdersEveryTextThatSQLiteDoes(t *testing.T) {
	l := openPostgres(t, testdb.New(t))
	texts := []string{"", "a", "a\x00", "a\x00b", "a\x01", "a\x01\x01", "a\x02", "a?1", "b", "审批"}
	for _, text := range texts {
		require.NoError(t, l.Write(note(text)))
	}
	stored, err := All(l.Reader(t.Context()), Column[string], `SELECT text FROM notes ORDER BY text`)
	require.NoError(t, err)
	assert.Equal(t, texts, stored)
}

func TestOneApprovaldIsActiveAndTheEpochShutsOutTheLast(t *testing.T) {
	url := testdb.New(t)
	first := openPostgres(t, url)
	_, err := tryPostgres(t, url, errOtherIsActive)
	require.ErrorIs(t, err, errOtherIsActive)

	// The lock goes without its holder hearing of it, as when the network drops one connection.
	held := first.engine.(*postgresServer).lease
	session := first.writer.session.(*postgresSession)
	unaware := &lease{}
	unaware.ctx, unaware.end = context.WithCancelCause(t.Context())
	require.NoError(t, first.Write(func(*Tx) error { session.lease = unaware; return nil }))
	require.NoError(t, held.release())
	second := openPostgres(t, url)

	assert.ErrorIs(t, first.Write(note("from the deposed")), ErrDeposed)
	require.NoError(t, second.Write(note("from the active")))
	assert.Equal(t, []string{"from the active"}, notes(t, second))
}

func TestATakeoverEndsATransactionThatWasLeftOpen(t *testing.T) {
	url := testdb.New(t)
	first := openPostgres(t, url)
	var second *Ledger
	err := first.Write(func(tx *Tx) error {
		err := errors.Join(note("half done")(tx), run(`SELECT pg_terminate_backend(?1)`, first.engine.(*postgresServer).pid)(tx))
		second = openPostgres(t, url)
		return err
	})
	assert.ErrorIs(t, err, ErrDeposed)
	assert.Empty(t, notes(t, second))
	assert.False(t, first.Leased())
	_, err = All(first.Reader(t.Context()), Column[string], `SELECT text FROM notes`)
	assert.ErrorIs(t, err, ErrDeposed)
}

func TestALeaseThatHasRunOutEndsTheTurn(t *testing.T) {
	l := openPostgres(t, testdb.New(t))
	lapsed := time.Now().Add(-leaseTime)
	assert.Eventually(t, func() bool {
		l.engine.(*postgresServer).renewed.Store(&lapsed)
		return l.Active().Err() != nil
	}, time.Minute, 10*time.Millisecond)
	assert.ErrorIs(t, l.Write(note("too late")), ErrDeposed)
}

// That is how PostgreSQL reports a commit whose wait for a synchronous replica was cancelled.
func TestACommitWithAWarningIsNotTakenAsStored(t *testing.T) {
	url := testdb.New(t)
	l := openPostgres(t, url)
	testdb.Exec(t, url, `CREATE FUNCTION warn() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'not replicated'; RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER warn AFTER INSERT ON approvald.notes INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION warn()`)
	assert.ErrorIs(t, l.Write(note("in doubt")), ErrDeposed)
	assert.Error(t, l.Active().Err())
}

func TestAReadSharesTheDoubtOfTheCommitUnderWay(t *testing.T) {
	l := openPostgres(t, testdb.New(t))
	held, answered := l.engine.(*postgresServer).lease, make(chan struct{})
	held.committing.Store(&answered)
	err := l.Reader(t.Context()).Each(func(Row) error {
		time.AfterFunc(50*time.Millisecond, func() {
			held.end(ErrDeposed)
			close(answered)
		})
		return nil
	}, `SELECT 1`)
	assert.ErrorIs(t, err, ErrDeposed)
}

func TestAStandbyKnowsWhetherItsTakeoverWouldMigrate(t *testing.T) {
	url := testdb.New(t)
	openPostgres(t, url)
	database, err := ParseDatabase(url, true)
	require.NoError(t, err)
	var older []bool
	_, err = database.Open(t.Context(), "", func(s Standby) error {
		older = append(older, s.Older)
		if s.Older {
			return errOtherIsActive
		}
		testdb.Exec(t, url, `UPDATE approvald.ledger_state SET format = format - 1, epoch = epoch + 1`)
		return nil
	}, time.Now)
	assert.ErrorIs(t, err, errOtherIsActive)
	assert.Equal(t, []bool{false, true}, older)
}

func TestAStandbyOutlastsACancelledQuery(t *testing.T) {
	url := testdb.New(t)
	openPostgres(t, url)
	database, err := ParseDatabase(url, true)
	require.NoError(t, err)
	_, err = database.Open(t.Context(), "", func(s Standby) error {
		return s.Each(nil, `SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(5)`)
	}, time.Now)
	assert.ErrorContains(t, err, codeCancelled)
	assert.True(t, IsOutage(err))
}

func TestADatabaseThatCannotBeUsedSaysWhy(t *testing.T) {
	url := testdb.New(t)
	testdb.Exec(t, url, `CREATE SCHEMA approvald; CREATE TABLE approvald.orders ()`)
	_, err := tryPostgres(t, url, nil)
	assert.ErrorContains(t, err, "some other program's tables")

	testdb.Exec(t, url, `DROP TABLE approvald.orders`)
	require.NoError(t, openPostgres(t, url).Close())
	testdb.Exec(t, url, `UPDATE approvald.ledger_state SET format = 9999`)
	_, err = tryPostgres(t, url, nil)
	assert.ErrorContains(t, err, "a newer approvald wrote it")
	assert.False(t, IsOutage(err))

	_, err = tryPostgres(t, strings.Replace(url, "approvald_test_", "missing_", 1), nil)
	assert.ErrorContains(t, err, "Check the user, password and database")
	assert.False(t, IsOutage(err))

	ascii := strings.Replace(url, "approvald_test_", "approvald_ascii_", 1)
	name := regexp.MustCompile(`approvald_ascii_\w+`).FindString(ascii)
	testdb.Exec(t, url, `CREATE DATABASE `+name+` ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0`)
	defer testdb.Exec(t, url, `DROP DATABASE `+name+` WITH (FORCE)`)
	_, err = tryPostgres(t, ascii, nil)
	assert.ErrorContains(t, err, "its encoding is SQL_ASCII")

	_, err = tryPostgres(t, "postgres://approvald:hunter2@/approvald?host="+t.TempDir(), nil)
	assert.ErrorContains(t, err, "the database cannot be reached")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.True(t, IsOutage(err))
}

func TestADatabaseURLMustBeSafeAndIsNeverQuoted(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://a:hunter2@db.example.com/a":                     "unencrypted",
		"postgres://a:hunter2@127.0.0.1,db.example.com/a":           "unencrypted",
		"postgres://a:hunter2%zz@db.example.com/a":                  "cannot be read",
		"postgres://a:hunter2@db.example.com/a?sslmode=verify-full": "",
		"postgres://a:/hunter2@db/a?sslmode=verify-full":            "cannot be read",
		"postgres://a:12/hunter2@db/a?sslmode=verify-full":          "cannot be read",
		"a:hunter2@db/a?sslmode=verify-full":                        "cannot be read",
		"postgres://a%3Ahunter2@127.0.0.1/a":                        "cannot be read",
		"postgres://a:x@hunter2@db/a":                               "cannot be read",
		"postgres://a@127.0.0.1/a&password=hunter2":                 "cannot be read",
		"postgres://127.0.0.1/a?user=a?password=hunter2":            "cannot be read",
		"postgres://a@127.0.0.1/a?sslmode=disable&password=hunter2": "",
		"postgres://a%40b:%2Fhunter2@127.0.0.1/a":                   "",
		"postgres://a:hunter2@127.0.0.1/a":                          "",
		"postgres:///a?host=/run/postgresql":                        "",
	} {
		_, err := ParseDatabase(url, false)
		if want == "" {
			assert.NoError(t, err, url)
		} else if assert.ErrorContains(t, err, want, url) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestBothEnginesEndAtOneFormat(t *testing.T) {
	last := func(f format) int {
		steps, err := f.migrations()
		require.NoError(t, err)
		return steps[len(steps)-1].version
	}
	assert.Equal(t, last(sqliteFormat), last(postgresFormat), "a migration needs a file of the same number in migrations/postgres")
}

func TestBothEnginesHaveTheSameColumnsAndIndexes(t *testing.T) {
	names := func(l *Ledger, query string) []string {
		all, err := All(l.Reader(t.Context()), Column[string], query)
		require.NoError(t, err)
		require.NotEmpty(t, all)
		return all
	}
	server := openPostgres(t, testdb.New(t))
	file, _ := openWithTable(t)
	assert.ElementsMatch(t,
		names(file, `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`),
		names(server, `SELECT table_name || '.' || column_name FROM information_schema.columns
			WHERE table_schema = 'approvald' AND table_name NOT IN ('ledger_state', 'revocation_lines')`))
	assert.ElementsMatch(t,
		names(file, `SELECT name FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL`),
		names(server, `SELECT indexname::text FROM pg_indexes WHERE schemaname = 'approvald' AND indexname NOT IN (SELECT conname FROM pg_constraint)`))
}
