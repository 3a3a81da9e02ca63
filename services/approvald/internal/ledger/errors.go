package ledger

import (
	"errors"

	"github.com/mattn/go-sqlite3"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// AsFault says in an operator's words why SQLite failed, or returns nil if err is not a storage failure.
func AsFault(err error) *fault.Error {
	cause, ok := errors.AsType[sqlite3.Error](err)
	if !ok {
		return nil
	}
	var failure *fault.Error
	switch cause.Code {
	case sqlite3.ErrFull:
		failure = fault.New(fault.Storage, "the ledger's disk is full, and nothing was stored", "Free some space on it, then try again.")
	case sqlite3.ErrBusy, sqlite3.ErrLocked:
		failure = fault.New(fault.Storage, "another program has locked the ledger, and nothing was stored", "Close whatever else has ledger.db open, then try again.")
	case sqlite3.ErrCorrupt, sqlite3.ErrNotADB:
		failure = fault.New(fault.Storage, "the ledger is damaged", "Restore a backup, or move ledger.db and its key aside to start empty.")
	case sqlite3.ErrIoErr, sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrPerm:
		failure = fault.New(fault.Storage, "the ledger cannot be read or written", "Check the free space, quota and permissions of the state directory.")
	default:
		return nil
	}
	failure.Cause = cause
	return failure
}
