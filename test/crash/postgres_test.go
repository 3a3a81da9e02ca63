package crash_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/testdb"
	"github.com/approvald/approvald/test/internal/teststack"
)

// Only processes are killed, so the page cache keeps what fsync would.
const serverSettings = `
listen_addresses = ''
fsync = off
shared_buffers = 16MB
max_connections = 40
max_wal_size = 32MB
wal_keep_size = 64MB
synchronous_standby_names = 'replica'
wal_retrieve_retry_interval = 50ms
log_min_messages = fatal
`

// server is a PostgreSQL server that listens on a socket in its directory.
type server struct {
	dir     string
	process *teststack.Process
	// replication is how the other server follows this one.
	replication *link
}

func (s *server) data() string   { return filepath.Join(s.dir, "data") }
func (s *server) socket() string { return filepath.Join(s.dir, ".s.PGSQL.5432") }

// postgres is a primary and its synchronous replica, with a database that the ordinary role approvald owns.
type postgres struct {
	t                testing.TB
	programs         string
	owner            *syscall.Credential
	primary, replica *server
	// conn is the superuser's. It ends with its server.
	conn *pgx.Conn
}

func startPostgres(t testing.TB) *postgres {
	p := &postgres{t: t, programs: testdb.NeedPrograms(t)}
	// PostgreSQL refuses to run as root.
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	p.primary, p.replica = p.newServer(), p.newServer()
	p.run("initdb", "--pgdata", p.primary.data(), "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync", "--wal-segsize=1")
	require.NoError(t, os.WriteFile(filepath.Join(p.primary.data(), "postgresql.conf"), []byte(serverSettings), 0o600))
	p.start(p.primary)
	p.cloneReplica()
	testdb.Exec(t, p.url("postgres"), `CREATE ROLE approvald LOGIN; ALTER DATABASE postgres OWNER TO approvald`)
	return p
}

func (p *postgres) newServer() *server {
	dir, err := os.MkdirTemp("", "postgres")
	require.NoError(p.t, err)
	p.t.Cleanup(func() { os.RemoveAll(dir) })
	if p.owner != nil {
		require.NoError(p.t, os.Chown(dir, int(p.owner.Uid), int(p.owner.Gid)))
	}
	s := &server{dir: dir}
	s.replication = newLink(p.t, s.socket())
	return s
}

func (p *postgres) launch(program string, args ...string) *teststack.Process {
	cmd := exec.Command(filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true, Credential: p.owner}
	return teststack.Launch(p.t, cmd)
}

func (p *postgres) run(program string, args ...string) {
	require.Zero(p.t, p.launch(program, args...).Wait(), program)
}

func (p *postgres) start(s *server) {
	process := p.launch("postgres", "-D", s.data(), "-k", s.dir, "-p", "5432")
	s.process = process
	// SIGKILL would leave its shared memory behind.
	p.t.Cleanup(func() {
		if !process.Exited() {
			stopServer(process, syscall.SIGQUIT)
		}
	})
	p.await("the primary to answer", `SELECT TRUE`)
}

// stopServer is a fast shutdown for SIGINT. After SIGQUIT the next start has to recover, as from a crash.
func stopServer(process *teststack.Process, signal syscall.Signal) {
	process.Signal(signal)
	process.Wait()
}

func (p *postgres) cloneReplica() {
	require.NoError(p.t, os.RemoveAll(p.replica.data()))
	host, port, _ := net.SplitHostPort(p.primary.replication.addr)
	p.run("pg_basebackup", "--pgdata", p.replica.data(), "--checkpoint=fast", "--no-sync", "--no-manifest", "--write-recovery-conf",
		"--dbname", "user=postgres application_name=replica sslmode=disable host="+host+" port="+port)
	p.start(p.replica)
	p.awaitReplica()
}

func (p *postgres) awaitReplica() {
	p.await("the replica to be synchronous", `SELECT count(*) > 0 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'`)
}

func (p *postgres) restart(signal syscall.Signal) {
	stopServer(p.primary.process, signal)
	p.start(p.primary)
	p.awaitReplica()
}

// promote loses the primary for good, with whatever it had not replicated.
func (p *postgres) promote() {
	stopServer(p.primary.process, syscall.SIGQUIT)
	p.primary.replication.cut()
	p.primary, p.replica = p.replica, p.primary
	p.await("the promotion", `SELECT CASE WHEN pg_is_in_recovery() THEN pg_promote() ELSE TRUE END`)
	p.cloneReplica()
}

func (p *postgres) url(role string) string {
	return "postgres://" + role + "@/postgres?port=5432&host=" + p.primary.dir
}

// query scans one row from the primary.
func (p *postgres) query(sql string, into ...any) error {
	ctx, stop := context.WithTimeout(context.Background(), teststack.Patience)
	defer stop()
	if p.conn == nil || p.conn.IsClosed() {
		var err error
		if p.conn, err = pgx.Connect(ctx, p.url("postgres")); err != nil {
			return err
		}
	}
	return p.conn.QueryRow(ctx, sql).Scan(into...)
}

func (p *postgres) await(what, condition string) {
	teststack.Await(p.t, what, func() (holds bool) {
		if p.query(condition, &holds) != nil || !holds {
			time.Sleep(50 * time.Millisecond)
		}
		return holds
	})
}
