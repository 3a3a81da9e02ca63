package ledger

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// session is the writer's connection.
type session interface {
	Querier
	begin() error
	commit() error
	rollBack()
	exec(query string, args ...any) (changed int64, _ error)
	// queue may put the statement off until the next one. If it fails then, so does the whole transaction.
	queue(query string, args ...any) error
	// assumeOne is exec, but may put the statement off and report one row. If that is wrong, the transaction fails.
	assumeOne(query string, args ...any) (changed int64, _ error)
	// flush runs what has been put off.
	flush() error
	script(text string) error
	close() error
}

type write struct {
	change     func(*Tx) error
	optimistic bool
	tx         Tx
	err        error
	done       chan struct{}
}

type writer struct {
	session session
	now     func() timestamp.Reading
	reserve *reserve
	// current is the change that is running.
	current *Tx

	admission sync.RWMutex
	stopped   bool
	queue     chan *write
	batching  batching
	finished  chan struct{}
}

func startWriter(s session, now func() timestamp.Reading, reserve *reserve) *writer {
	w := &writer{session: s, now: now, reserve: reserve, queue: make(chan *write, maxBatch), finished: make(chan struct{})}
	go w.run()
	return w
}

// submit also reports whether the change may use the reserve.
func (w *writer) submit(change func(*Tx) error, optimistic bool) (essential bool, _ error) {
	job := &write{change: change, optimistic: optimistic, done: make(chan struct{})}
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

func (w *writer) stop() error {
	w.admission.Lock()
	w.stopped = true
	close(w.queue)
	w.admission.Unlock()
	<-w.finished
	return w.session.close()
}

func (w *writer) run() {
	defer close(w.finished)
	for first := range w.queue {
		w.batching.begin()
		batch, err := w.commit(first)
		w.batching.end(len(batch))
		if err != nil {
			w.rollBack(batch)
			for _, job := range batch {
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
func (w *writer) commit(first *write) ([]*write, error) {
	batch, applied := []*write{first}, 0
	err := w.session.begin()
	if err == nil && first.optimistic {
		var ok bool
		if batch, applied, ok = w.applyOptimistically(batch); !ok {
			w.rollBack(batch)
			applied, err = 0, w.session.begin()
		}
	}
	for i := applied; i < len(batch); i++ {
		if err == nil {
			err = w.apply(batch[i])
		}
		// After a failure the waiting writes share it, instead of each sitting out the busy timeout in turn.
		batch = w.batching.admit(batch, w.queue)
	}
	for _, job := range batch {
		for _, step := range job.tx.beforeCommit {
			if err == nil {
				err = step()
			}
		}
	}
	if err == nil {
		err = w.session.commit()
	}
	return batch, err
}

func (w *writer) rollBack(batch []*write) {
	w.session.rollBack()
	for _, job := range slices.Backward(batch) {
		job.tx.rollBack()
	}
}

// applyOptimistically runs the optimistic changes that begin a transaction, and returns how many they were. They get no
// savepoints, for which SQLite would copy every page that they touch, and need not wait for PostgreSQL's answers.
// So if any of them fails, all must be rolled back and applied again.
func (w *writer) applyOptimistically(batch []*write) (_ []*write, applied int, ok bool) {
	for ; applied < len(batch) && batch[applied].optimistic; applied++ {
		if w.attempt(batch[applied], true) != nil {
			return batch, applied, false
		}
		batch = w.batching.admit(batch, w.queue)
	}
	return batch, applied, w.session.flush() == nil
}

// apply runs one change under a savepoint. It returns an error only if the whole transaction is lost.
func (w *writer) apply(job *write) error {
	if err := w.session.queue("SAVEPOINT change"); err != nil {
		return err
	}
	if job.err = w.attempt(job, false); job.err != nil {
		job.tx.rollBack()
		if lost := w.session.queue("ROLLBACK TO change"); lost != nil {
			return job.err // which made the database give up the transaction
		}
	}
	return w.session.queue("RELEASE change")
}

func (w *writer) attempt(job *write, optimistic bool) error {
	job.tx = Tx{Reading: w.now(), session: w.session, essential: !w.reserve.guarded.Load(), optimistic: optimistic}
	w.current = &job.tx
	return w.runWithinRoom(job)
}

// runWithinRoom refuses a change that would take what has been freed from the reserve for others.
func (w *writer) runWithinRoom(job *write) error {
	if w.reserve.whole.Load() || job.tx.essential {
		return job.run()
	}
	const countChanges = `SELECT total_changes()`
	before, err := One(&job.tx, Column[int64], countChanges)
	if err != nil {
		return err
	}
	if err := job.run(); err != nil || job.tx.essential {
		return err
	}
	after, err := One(&job.tx, Column[int64], countChanges)
	if err != nil || after == before {
		return err
	}
	return w.reserve.refill()
}

// run keeps a bug in one change from taking the service, and every pending approval, down with it.
func (job *write) run() (err error) {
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
