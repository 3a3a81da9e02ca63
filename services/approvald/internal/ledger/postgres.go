package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/approvald/approvald/internal/settings"
)

const (
	connectTimeout = 5 * time.Second
	// A reader may be asked for much, and can be cancelled. This bounds the wait for a server that has vanished.
	readTimeout = 30 * time.Second
)

var postgresFormat = format{directory: "migrations/postgres", stamp: "UPDATE ledger_state SET format = %d;"}

var sessionSettings = map[string]string{
	"application_name": "approvald", "search_path": "approvald", "client_encoding": "UTF8", "bytea_output": "hex",
	// A role's own defaults must neither weaken a commit nor hide the warning that one was not replicated.
	"synchronous_commit": "on", "client_min_messages": "warning", "default_transaction_isolation": "read committed",
	"statement_timeout": "0", "lock_timeout": "0", "idle_session_timeout": "0", "idle_in_transaction_session_timeout": "0",
	// A plan that is made while a table is small is kept while it grows. Every frequent query has an index.
	"enable_seqscan": "off", "jit": "off",
}

// misplacedPassword matches a URL in which some of the password would be taken for a name, which errors show.
var misplacedPassword = regexp.MustCompile(`://.*[/?#@].*@|://[^?]*password=|=[^&]*password=`)

// Database is where a ledger in PostgreSQL is. All of it is in the schema "approvald".
type Database struct {
	config *pgxpool.Config
}

// ParseDatabase reads a PostgreSQL URL. Beyond loopback it must ask for TLS, unless allowPlaintext is set.
func ParseDatabase(url string, allowPlaintext bool) (*Database, error) {
	config, err := pgxpool.ParseConfig(url)
	// The parser would take any other text for a list of settings, and use its default server.
	isURL := strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
	if err != nil || !isURL || misplacedPassword.MatchString(url) || strings.Contains(config.ConnConfig.User, ":") {
		// The parser's own words may quote the password.
		return nil, errors.New("the database URL cannot be read, or a file that it names; write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters as %XX")
	}
	c := config.ConnConfig
	for _, server := range append([]*pgconn.FallbackConfig{{Host: c.Host, TLSConfig: c.TLSConfig}}, c.Fallbacks...) {
		if server.TLSConfig == nil && !allowPlaintext && !strings.HasPrefix(server.Host, "/") && !settings.IsLoopback(server.Host) {
			return nil, fmt.Errorf("the ledger could travel to %s unencrypted; add ?sslmode=verify-full to the database URL, or set APPROVALD_ALLOW_PLAINTEXT=1", server.Host)
		}
	}
	maps.Copy(c.RuntimeParams, sessionSettings)
	// Of several hosts, this finds the primary.
	c.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = connectTimeout
	}
	config.MaxConns = maxReaders
	return &Database{config}, nil
}

// String names the database without any secret.
func (d *Database) String() string {
	c := d.config.ConnConfig
	return fmt.Sprintf("the PostgreSQL database %q at %s", c.Database, net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))))
}

// Inspect lets look read the ledger, if there is one, whether or not approvald runs on it. It takes no lock and migrates nothing.
func (d *Database) Inspect(ctx context.Context, look func(Querier) error) error {
	conn, err := pgx.ConnectConfig(ctx, d.config.ConnConfig)
	if err != nil {
		return describe(d.String(), err)
	}
	defer conn.Close(ctx)
	q := postgresConn{ctx, conn}
	version, err := postgresVersion(q)
	if err != nil {
		return describe(d.String(), err)
	}
	if version == 0 {
		return nil
	}
	return look(q)
}

// postgresVersion returns the format of a ledger that this program can use, and zero for none.
func postgresVersion(q Querier) (int, error) {
	tables, err := All(q, Column[string], `SELECT tablename FROM pg_tables WHERE schemaname = 'approvald' ORDER BY tablename <> 'ledger_state' LIMIT 1`)
	if err != nil {
		return 0, err
	}
	if len(tables) == 0 {
		return 0, checkEncoding(q)
	}
	if tables[0] != "ledger_state" {
		return 0, errors.New("its schema approvald holds some other program's tables; choose another database")
	}
	version, err := One(q, Column[int], `SELECT format FROM ledger_state`)
	if err != nil {
		return 0, err
	}
	return version, postgresFormat.check(q, version)
}

// checkEncoding refuses at the start what would otherwise fail on the first text that is not ASCII.
func checkEncoding(q Querier) error {
	encoding, err := One(q, Column[string], `SELECT current_setting('server_encoding')`)
	if err == nil && encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s; make another with `createdb --encoding UTF8 --locale C --template template0`", encoding)
	}
	return err
}

// postgresServer is the engine of a ledger in PostgreSQL.
type postgresServer struct {
	*lease
	readers *pgxpool.Pool
	// scratch is the path at which a snapshot is made.
	scratch      string
	snapshotting sync.Mutex
}

// Open waits until no other approvald is active on the database, takes the ledger over and migrates it. While it
// waits it keeps calling standBy with a view of the ledger, and gives up if that fails. Snapshots are made beside scratch.
func (d *Database) Open(ctx context.Context, scratch string, standBy func(Standby) error, now func() time.Time) (_ *Ledger, err error) {
	defer func() {
		if err != nil {
			err = describe(d.String(), err)
		}
	}()
	held, err := acquireLease(ctx, d.config.ConnConfig, standBy)
	if err != nil {
		return nil, err
	}
	p := &postgresServer{lease: held, scratch: scratch + snapshotSuffix}
	if p.readers, err = pgxpool.NewWithConfig(ctx, d.config.Copy()); err != nil {
		return nil, errors.Join(err, held.release())
	}
	s, err := openPostgresSession(held, d.config.ConnConfig)
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	l := start(p, s, noReserve(), now)
	if err := l.Write(s.takeOver); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (p *postgresServer) reader(ctx context.Context) Querier { return postgresReader{ctx, p} }

func (p *postgresServer) close() error {
	err := p.release()
	p.readers.Close()
	return err
}

type postgresReader struct {
	ctx    context.Context
	server *postgresServer
}

func (r postgresReader) Each(visit func(Row) error, query string, args ...any) error {
	if !r.server.leased() {
		return ErrDeposed
	}
	ctx, cancel := context.WithTimeout(r.ctx, readTimeout)
	defer cancel()
	defer context.AfterFunc(r.server.active(), cancel)()
	err := r.server.readers.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		return postgresConn{ctx, conn.Conn()}.Each(visit, query, args...)
	})
	if err == nil {
		err = r.server.vouch(ctx)
	}
	if err != nil && r.ctx.Err() == nil && (ctx.Err() != nil || isDisconnected(err)) {
		return fmt.Errorf("%w: %w", ErrDeposed, err)
	}
	return err
}
