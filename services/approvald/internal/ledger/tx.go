package ledger

import (
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Tx is one change's view of the writer's transaction.
type Tx struct {
	// Reading is the one reading of the clocks that the whole change uses.
	timestamp.Reading
	// Caller is whom the change is made for, or nil for approvald itself.
	Caller *access.Caller

	session   session
	essential bool
	// optimistic is set in the first run of a change that may be run again.
	optimistic   bool
	changed      bool
	journaled    bool
	beforeCommit []func() error
	onCommit     []func()
	afterCommit  []func()
	onRollback   []func()
}

// Exec runs a statement and returns how many rows it changed. The text is prepared once and kept,
// so it must be a constant.
func (tx *Tx) Exec(query string, args ...any) (int64, error) { return tx.session.exec(query, args...) }

// Change is Exec for a statement that the journal must record. If it changes a row and the transaction
// appends no entry, the transaction fails.
func (tx *Tx) Change(query string, args ...any) (int64, error) {
	rows, err := tx.Exec(query, args...)
	tx.changed = tx.changed || rows > 0
	return rows, err
}

// ChangeOne is Change for a statement that changes one row unless it loses a race. The first run of an optimistic
// change may be told of that row before the database has answered. If there was none, it is rolled back and run again.
func (tx *Tx) ChangeOne(query string, args ...any) (int64, error) {
	if !tx.optimistic {
		return tx.Change(query, args...)
	}
	rows, err := tx.session.assumeOne(query, args...)
	tx.changed = tx.changed || rows > 0
	return rows, err
}

// Journaled is how the journal says that it has an entry for this transaction.
func (tx *Tx) Journaled() { tx.journaled = true }

// Queue is Exec for a statement that is not expected to fail, and whose count is not needed. It saves PostgreSQL a
// round trip. If it does fail there, so does every change of the commit.
func (tx *Tx) Queue(query string, args ...any) error { return tx.session.queue(query, args...) }

// Script runs statements that take no arguments, once.
func (tx *Tx) Script(text string) error { return tx.session.script(text) }

// Each runs a query that sees the changes made so far. Its text, too, must be a constant.
func (tx *Tx) Each(visit func(Row) error, query string, args ...any) error {
	return tx.session.Each(visit, query, args...)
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
