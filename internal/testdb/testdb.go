// Package testdb gives a test a PostgreSQL database of its own.
package testdb

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Variable holds the URL of a server on which tests may create databases.
const Variable = "APPROVALD_TEST_POSTGRES"

// Need skips a test if there is no such server. CI is meant to have one, so there the test fails.
func Need(t testing.TB) (server string) {
	t.Helper()
	return need(t, os.Getenv(Variable), "the PostgreSQL tests need the URL of a server in "+Variable)
}

// New returns the URL of an empty database, which is dropped when the test ends.
func New(t testing.TB) string {
	t.Helper()
	server, name := Need(t), "approvald_test_"+strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

// Exec runs SQL on a connection of its own, as an operator would.
func Exec(t testing.TB, database, statements string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, database)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	require.NoError(t, err)
}

// Dump returns the bytes of every row in a ledger.
func Dump(t testing.TB, database string) string {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, database)
	require.NoError(t, err)
	defer conn.Close(ctx)
	var tables []string
	require.NoError(t, conn.QueryRow(ctx, `SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'approvald'`).Scan(&tables))
	var all strings.Builder
	for _, table := range tables {
		_, err := conn.PgConn().CopyTo(ctx, &all, "COPY approvald."+table+" TO STDOUT (FORMAT binary)")
		require.NoError(t, err)
	}
	return all.String()
}

// Programs returns the directory of PostgreSQL's server programs, or "". Debian keeps them off the PATH.
func Programs() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	if path, err := exec.LookPath("initdb"); err == nil && len(found) == 0 {
		found = append(found, path)
	}
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
}

// NeedPrograms is Need for a test that starts servers of its own.
func NeedPrograms(t testing.TB) (dir string) {
	t.Helper()
	return need(t, Programs(), "the failover tests need PostgreSQL's server programs")
}

func need(t testing.TB, found, notice string) string {
	t.Helper()
	if found == "" && os.Getenv("CI") != "" {
		t.Fatal(notice)
	}
	if found == "" {
		t.Skip(notice)
	}
	return found
}
