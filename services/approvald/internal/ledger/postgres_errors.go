package ledger

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// ErrDeposed says that this process is not, or is no longer sure to be, the active approvald. A write that
// ends with it may have been stored.
var ErrDeposed = errors.New("this approvald has lost its hold on the database")

// SQLSTATE codes, or the classes that they begin with. enter_epoch raises codeOtherEpoch.
const (
	codeOtherEpoch    = "AP001"
	codeReadOnly      = "25006"
	codeDiskFull      = "53100"
	codeCancelled     = "57014"
	codeNoPrivilege   = "42501"
	codeNoDatabase    = "3D000"
	classBadLogin     = "28"
	classDisconnected = "08"
	classShutDown     = "57P"
)

func hasCode(err error, codes ...string) bool {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(cause.Code, code) })
}

func isDisconnected(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network || pgconn.Timeout(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) ||
		hasCode(err, classDisconnected, classShutDown)
}

// IsOutage reports whether opening a Database failed for a reason that may pass by itself.
func IsOutage(err error) bool {
	return (errors.Is(err, ErrDeposed) || isDisconnected(err) || hasCode(err, codeCancelled)) && !hasCode(err, classBadLogin, codeNoDatabase)
}

func postgresFault(err error) *fault.Error {
	var failure *fault.Error
	switch {
	case hasCode(err, codeDiskFull):
		failure = fault.New(fault.Storage, "the database's disk is full, and nothing was stored", "Free some space on it, then try again.")
	case hasCode(err, classBadLogin, codeNoDatabase):
		failure = fault.New(fault.Storage, "the database refuses approvald", "Check the user, password and database in APPROVALD_DATABASE_URL.")
	case hasCode(err, codeNoPrivilege):
		failure = fault.New(fault.Storage, "approvald's role lacks a right in the database", "Make it the database's owner, and use the same role for every approvald.")
	case IsOutage(err):
		failure = fault.New(fault.Storage, "the database cannot be reached", "Check that its primary runs, and the host, port and options in APPROVALD_DATABASE_URL.")
	default:
		return nil
	}
	failure.Cause = err
	return failure
}
