package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	// maxBatch bounds how long the first write of a batch waits for the others.
	maxBatch = 128
	// A commit costs as much as several changes. So after a batch of busyBatch writes, the next one waits
	// for commitDelay to gather more. A lone caller never waits.
	busyBatch   = 6
	commitDelay = time.Millisecond
)

// Tx is one change's view of the writer's transaction.
type Tx struct {
	// Reading is the one reading of the clocks that the whole change uses.
	timestamp.Reading
	// Caller is whom the change is made for, or nil for approvald itself.
	Caller *access.Caller

	writer       *writer
	essential    bool
	changed      bool
	journaled    bool
	beforeCommit []func() error
	onCommit     []func()
	afterCommit  []func()
	onRollback   []func()
}

// Exec runs a statement and returns how many rows it changed. The text is prepared once and kept,
// so it must be a constant.
func (tx *Tx) Exec(query string, args ...any) (int64, error) { return tx.writer.exec(query, args...) }

// Change is Exec for a statement that the journal must record. If it changes a row and the transaction
// appends no entry, the transaction fails.
func (tx *Tx) Change(query string, args ...any) (int64, error) {
	rows, err := tx.Exec(query, args...)
	tx.changed = tx.changed || rows > 0
	return rows, err
}

// Journaled is how the journal says that it has an entry for this transaction.
func (tx *Tx) Journaled() { tx.journaled = true }

// Query runs a query that sees the changes made so far. Its text, too, must be a constant.
func (tx *Tx) Query(query string, args ...any) (*sql.Rows, error) {
	statement, err := tx.writer.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

// BeforeCommit runs step after the last change of the batch. If it fails, so does the commit.
func (tx *Tx) BeforeCommit(step func() error) { tx.beforeCommit = append(tx.beforeCommit, step) }

// OnCommit runs effect once the change is on disk, before Write returns. Effects run in commit order on the
// writer's goroutine, so they must neither block nor write.
func (tx *Tx) OnCommit(effect func()) { tx.onCommit = append(tx.onCommit, effect) }

// AfterCommit is OnCommit for an effect whose order among changes does not matter. It runs on the goroutine
// that called Write, so that other changes do not wait for it.
func (tx *Tx) AfterCommit(effect func()) { tx.afterCommit = append(tx.afterCommit, effect) }

// OnRollback runs undo if the change fails or its commit does. It is for memory that later changes
// of the same batch must already see changed, such as a revocation.
func (tx *Tx) OnRollback(undo func()) { tx.onRollback = append(tx.onRollback, undo) }

func (tx *Tx) rollBack() {
	for _, undo := range slices.Backward(tx.onRollback) {
		undo()
	}
	tx.beforeCommit, tx.onCommit, tx.afterCommit, tx.onRollback = nil, nil, nil, nil
}

type write struct {
	change func(*Tx) error
	tx     Tx
	err    error
	done   chan struct{}
}

type writer struct {
	conn       *sql.Conn
	now        func() timestamp.Reading
	statements map[string]*sql.Stmt
	reserve    *reserve
	// current is the change that is running.
	current *Tx

	admission sync.RWMutex
	stopped   bool
	queue     chan *write
	finished  chan struct{}
}

func startWriter(pool *sql.DB, now func() timestamp.Reading, reserve *reserve) (*writer, error) {
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	// Savepoint journals stay in memory. Fewer checkpoints write a page that keeps changing fewer times.
	if _, err := conn.ExecContext(context.Background(), `PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 33554432`); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	w := &writer{conn: conn, now: now, reserve: reserve, statements: map[string]*sql.Stmt{}, queue: make(chan *write, maxBatch), finished: make(chan struct{})}
	go w.run()
	return w, nil
}

// submit also reports whether the change may use the reserve.
func (w *writer) submit(change func(*Tx) error) (essential bool, _ error) {
	job := &write{change: change, done: make(chan struct{})}
	w.admission.RLock()
	if w.stopped {
		w.admission.RUnlock()
		return false, fault.ErrShuttingDown
	}
	w.queue <- job
	w.admission.RUnlock()
	<-job.done
	for _, effect := range job.tx.afterCommit {
		effect()
	}
	return job.tx.essential, job.err
}

func (w *writer) stop() (err error) {
	w.admission.Lock()
	w.stopped = true
	close(w.queue)
	w.admission.Unlock()
	<-w.finished
	for _, statement := range w.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, w.conn.Close())
}

func (w *writer) run() {
	defer close(w.finished)
	var busy bool
	for first := range w.queue {
		batch, err := w.commit(first, busy)
		busy = len(batch) >= busyBatch
		if err != nil {
			// SQLite has often rolled back by itself, and then this fails harmlessly.
			_, _ = w.exec("ROLLBACK")
			for _, job := range slices.Backward(batch) {
				job.tx.rollBack()
				// Even a refusal may rest on a change that has just been undone.
				job.err = err
			}
		}
		for _, job := range batch {
			for _, effect := range job.tx.onCommit {
				effect()
			}
		}
		for _, job := range batch {
			close(job.done)
		}
	}
}

// commit applies first, and the writes that are waiting or arrive meanwhile, in one transaction.
func (w *writer) commit(first *write, busy bool) ([]*write, error) {
	batch := []*write{first}
	if busy && len(w.queue) < maxBatch/2 {
		time.Sleep(commitDelay)
	}
	_, err := w.exec("BEGIN IMMEDIATE")
	for i := 0; i < len(batch); i++ {
		if err == nil {
			err = w.apply(batch[i])
		}
		// After a failure the waiting writes share it, instead of each sitting out the busy timeout in turn.
		if len(batch) < maxBatch && len(w.queue) > 0 {
			batch = append(batch, <-w.queue)
		}
	}
	for _, job := range batch {
		for _, step := range job.tx.beforeCommit {
			if err == nil {
				err = step()
			}
		}
	}
	if err == nil {
		_, err = w.exec("COMMIT")
	}
	return batch, err
}

// apply runs one change under a savepoint. It returns an error only if the whole transaction is lost.
func (w *writer) apply(job *write) error {
	if _, err := w.exec("SAVEPOINT change"); err != nil {
		return err
	}
	job.tx = Tx{Reading: w.now(), writer: w, essential: !w.reserve.guarded.Load()}
	w.current = &job.tx
	job.err = w.attemptWithinRoom(job)
	if job.err != nil {
		job.tx.rollBack()
		if _, lost := w.exec("ROLLBACK TO change"); lost != nil {
			return job.err // which made SQLite give up the transaction
		}
	}
	_, err := w.exec("RELEASE change")
	return err
}

// attemptWithinRoom refuses a change that would take what has been freed from the reserve for others.
func (w *writer) attemptWithinRoom(job *write) error {
	if w.reserve.whole.Load() || job.tx.essential {
		return job.attempt()
	}
	const countChanges = `SELECT total_changes()`
	before, err := One(&job.tx, Column[int64], countChanges)
	if err != nil {
		return err
	}
	if err := job.attempt(); err != nil || job.tx.essential {
		return err
	}
	after, err := One(&job.tx, Column[int64], countChanges)
	if err != nil || after == before {
		return err
	}
	return w.reserve.refill()
}

// attempt keeps a bug in one change from taking the service, and every pending approval, down with it.
func (job *write) attempt() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := job.change(&job.tx); err != nil {
		return err
	}
	if job.tx.changed && !job.tx.journaled {
		return errors.New("a change was made without an entry in the journal")
	}
	return nil
}

func (w *writer) prepare(query string) (*sql.Stmt, error) {
	if statement := w.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := w.conn.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	w.statements[query] = statement
	return statement, nil
}

func (w *writer) exec(query string, args ...any) (int64, error) {
	statement, err := w.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(plain(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
