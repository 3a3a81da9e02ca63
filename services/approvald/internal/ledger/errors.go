package ledger

import (
	"errors"
	"syscall"

	"github.com/mattn/go-sqlite3"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// isFull reports whether err comes of a full disk or a used-up quota.
func isFull(err error) bool {
	if cause, ok := errors.AsType[sqlite3.Error](err); ok {
		if cause.Code == sqlite3.ErrFull {
			return true
		}
		err = cause.SystemErrno
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// AsFault says in an operator's words why the database failed, or returns nil if err is not a storage failure.
func AsFault(err error) *fault.Error {
	if isFull(err) {
		failure := fault.New(fault.Storage, "the ledger's disk is full, and nothing was stored", "Free some space on it, then try again.")
		failure.Cause = err
		return failure
	}
	cause, ok := errors.AsType[sqlite3.Error](err)
	if !ok {
		return postgresFault(err)
	}
	var failure *fault.Error
	switch cause.Code {
	case sqlite3.ErrBusy, sqlite3.ErrLocked:
		failure = fault.New(fault.Storage, "another program has locked the ledger, and nothing was stored", "Close whatever else has ledger.db open, then try again.")
	case sqlite3.ErrCorrupt, sqlite3.ErrNotADB:
		failure = fault.New(fault.Storage, "the ledger is damaged", "Restore a backup with `approvalctl restore --replace FILE`.")
	case sqlite3.ErrIoErr, sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrPerm:
		failure = fault.New(fault.Storage, "the ledger cannot be read or written", "Check the free space, quota and permissions of the state directory.")
	default:
		return nil
	}
	failure.Cause = cause
	return failure
}
