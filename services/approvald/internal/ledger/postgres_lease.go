package ledger

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// The active approvald holds activeLock for as long as its session lasts. Each transaction of a writer holds writeLock.
	activeLock, writeLock = applicationID, applicationID + 1
	// Those that have had to wait share presenceLock, so that they can be counted.
	presenceLock = applicationID + 2
	lockHolders  = `pg_locks JOIN pg_stat_activity USING (pid) WHERE datname = current_database()
		AND locktype = 'advisory' AND classid = 0 AND objid = ?1 AND objsubid = 1 AND granted`

	heartbeatInterval = time.Second
	// leaseTime is how long the active approvald trusts its memory after a heartbeat. A standby ends a session that
	// has been silent for longer, for takeoverSilence.
	leaseTime       = 6 * time.Second
	takeoverSilence = 8 * time.Second
	standbyInterval = 250 * time.Millisecond
)

// lease is the right to be the active approvald. It has a connection of its own, so that no long write delays a heartbeat.
type lease struct {
	conn *pgx.Conn
	pid  uint32
	ctx  context.Context
	end  context.CancelCauseFunc
	// renewed is when the last answered heartbeat was sent.
	renewed atomic.Pointer[time.Time]
	stopped chan struct{}
	// committing is closed when the commit that is under way has its answer.
	committing atomic.Pointer[chan struct{}]
}

func acquireLease(ctx context.Context, config *pgx.ConnConfig, standBy func(Standby) error) (*lease, error) {
	conn, warning, err := connectWithWarnings(ctx, config)
	if err != nil {
		return nil, err
	}
	waiting := &candidate{conn: conn, view: Standby{warning: warning}}
	for {
		asked := time.Now()
		won, err := waiting.tryLock(ctx, standBy)
		if err != nil {
			hangUp(conn)
			return nil, err
		}
		if won {
			l := &lease{conn: conn, pid: conn.PgConn().PID(), stopped: make(chan struct{})}
			l.ctx, l.end = context.WithCancelCause(context.Background())
			l.renewed.Store(&asked)
			go l.keep()
			return l, nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(standbyInterval):
		}
	}
}

// candidate is an approvald that waits for the lock.
type candidate struct {
	conn *pgx.Conn
	view Standby
	// announced is whether it shares presenceLock, and checked the epoch whose format it has found usable.
	announced bool
	checked   int64
}

func (c *candidate) tryLock(ctx context.Context, standBy func(Standby) error) (won bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTime)
	defer cancel()
	c.view.postgresConn = postgresConn{ctx, c.conn}
	q := c.view
	if won, err = One(q, Column[bool], `SELECT pg_try_advisory_lock(?1)`, activeLock); won || err != nil {
		return won, err
	}
	if !c.announced {
		if c.announced, err = One(q, Column[bool], `SELECT pg_try_advisory_lock_shared(?1)`, presenceLock); err != nil {
			return false, err
		}
	}
	// The server keeps the session of a frozen or unreachable approvald open.
	_, err = All(q, Column[bool], `SELECT pg_terminate_backend(pid) FROM `+lockHolders+` AND state_change < clock_timestamp() - make_interval(secs => ?2)`,
		activeLock, takeoverSilence.Seconds())
	if err != nil {
		return false, err
	}
	if err := c.checkFormat(); err != nil || c.checked == 0 {
		return false, err
	}
	return false, standBy(c.view)
}

// checkFormat looks again after each takeover, which is when the format can change.
func (c *candidate) checkFormat() error {
	exists, err := One(c.view, Column[bool], `SELECT TRUE FROM pg_tables WHERE schemaname = 'approvald' AND tablename = 'ledger_state'`)
	if !exists {
		return err
	}
	epoch, err := One(c.view, Column[int64], `SELECT epoch FROM ledger_state`)
	if err != nil || epoch == c.checked {
		return err
	}
	version, err := postgresVersion(c.view)
	if err != nil {
		return err
	}
	known, err := postgresFormat.migrations()
	if err != nil {
		return err
	}
	c.checked, c.view.Older = epoch, version < known[len(known)-1].version
	return nil
}

func (l *lease) keep() {
	defer close(l.stopped)
	for l.ctx.Err() == nil {
		// Nothing is listened for. Reading, rather than sleeping, notices at once that the server has ended the session.
		pause, cancel := context.WithTimeout(l.ctx, heartbeatInterval)
		_ = l.conn.PgConn().WaitForNotification(pause)
		cancel()

		sent := time.Now()
		// Calls and streams that are already open must end with the lease too.
		ctx, cancel := context.WithDeadline(l.ctx, l.renewed.Load().Add(leaseTime))
		if err := l.conn.PgConn().Exec(ctx, `SELECT 1`).Close(); err != nil {
			l.end(fmt.Errorf("%w: the session that held the lock has ended, or has not answered in time: %w", ErrDeposed, err))
		} else {
			l.renewed.Store(&sent)
		}
		cancel()
	}
}

func (l *lease) active() context.Context { return l.ctx }

// leased asks the wall clock as well, because the monotonic one stands still while a machine is suspended.
func (l *lease) leased() bool {
	renewed, now := *l.renewed.Load(), time.Now()
	return l.ctx.Err() == nil && max(now.Sub(renewed), now.Round(0).Sub(renewed)) < leaseTime
}

// vouch reports whether what has just been read is known to be stored. A commit can be read a moment before its
// writer learns that no replica has it.
func (l *lease) vouch(ctx context.Context) error {
	if answered := l.committing.Load(); answered != nil {
		select {
		case <-*answered:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if !l.leased() {
		return ErrDeposed
	}
	return nil
}

func (l *lease) release() error {
	l.end(ErrDeposed)
	<-l.stopped
	hangUp(l.conn)
	return nil
}

// hangUp says goodbye if the server is still there to hear it.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
