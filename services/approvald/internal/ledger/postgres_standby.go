package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Standby is the view of a ledger that another approvald is active on.
type Standby struct {
	postgresConn
	// Older means that a takeover would migrate the ledger, so the store's SQL may not fit it yet.
	Older   bool
	warning *string
}

// connectWithWarnings also returns where the server's latest warning is put.
func connectWithWarnings(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, *string, error) {
	config, warning := config.Copy(), new(string)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { *warning = notice.Message }
	conn, err := pgx.ConnectConfig(ctx, config)
	return conn, warning, err
}

// Replicated reports whether all that has been read so far would outlast the promotion of a synchronous replica.
// A commit whose wait for the replica was cut short can be read, and yet be lost.
func (s Standby) Replicated() (bool, error) {
	*s.warning = ""
	// This commit changes no table, but waits like any other, and the log is replicated in order.
	_, err := All(s, Column[bool], `SELECT pg_logical_emit_message(TRUE, 'approvald', '') IS NULL`)
	return err == nil && *s.warning == "", err
}

// Server is how the PostgreSQL server of a ledger is set up just now.
type Server struct {
	Standbys, Replicas int32
	Fsync, Synchronous bool
}

// DescribeServer must be given the active approvald's view of a ledger in PostgreSQL.
func DescribeServer(q Querier) (Server, error) {
	return One(q, func(row Row) (s Server, err error) {
		err = row.Scan(&s.Standbys, &s.Replicas, &s.Fsync, &s.Synchronous)
		return s, err
	}, `SELECT (SELECT count(*) FROM `+lockHolders+` AND state_change > clock_timestamp() - make_interval(secs => ?2)
			AND pid NOT IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND objid = ?3)),
		(SELECT count(*) FROM pg_stat_replication), current_setting('fsync') = 'on', current_setting('synchronous_standby_names') <> ''`,
		presenceLock, takeoverSilence.Seconds(), activeLock)
}
