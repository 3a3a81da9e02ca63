// Package fault is the one form of error that callers of approvald see: a stable reason for programs
// and a next step for people.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"google.golang.org/protobuf/protoadapt"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// The reasons, under shorter names.
const (
	InvalidRequest  = pb.ErrorReason_ERROR_REASON_INVALID_REQUEST
	InvalidID       = pb.ErrorReason_ERROR_REASON_INVALID_ID
	TooLarge        = pb.ErrorReason_ERROR_REASON_TOO_LARGE
	LimitReached    = pb.ErrorReason_ERROR_REASON_LIMIT_REACHED
	Unauthenticated = pb.ErrorReason_ERROR_REASON_UNAUTHENTICATED
	Forbidden       = pb.ErrorReason_ERROR_REASON_FORBIDDEN
	NotFound        = pb.ErrorReason_ERROR_REASON_NOT_FOUND
	AlreadyExists   = pb.ErrorReason_ERROR_REASON_ALREADY_EXISTS
	AmbiguousID     = pb.ErrorReason_ERROR_REASON_AMBIGUOUS_ID
	NotOffered      = pb.ErrorReason_ERROR_REASON_NOT_OFFERED
	NotAllowed      = pb.ErrorReason_ERROR_REASON_NOT_ALLOWED
	AlreadyConsumed = pb.ErrorReason_ERROR_REASON_ALREADY_CONSUMED
	BindingMismatch = pb.ErrorReason_ERROR_REASON_BINDING_MISMATCH
	AllowLapsed     = pb.ErrorReason_ERROR_REASON_ALLOW_LAPSED
	EpochEnded      = pb.ErrorReason_ERROR_REASON_EPOCH_ENDED
	Resync          = pb.ErrorReason_ERROR_REASON_RESYNC
	ShuttingDown    = pb.ErrorReason_ERROR_REASON_SHUTTING_DOWN
	Storage         = pb.ErrorReason_ERROR_REASON_STORAGE
	Internal        = pb.ErrorReason_ERROR_REASON_INTERNAL
	NotAReviewer    = pb.ErrorReason_ERROR_REASON_NOT_A_REVIEWER
	InvalidInvite   = pb.ErrorReason_ERROR_REASON_INVALID_INVITE
	Conflict        = pb.ErrorReason_ERROR_REASON_CONFLICT
	NodeUnavailable = pb.ErrorReason_ERROR_REASON_NODE_UNAVAILABLE
	NodeFailed      = pb.ErrorReason_ERROR_REASON_NODE_FAILED
	CannotAllow     = pb.ErrorReason_ERROR_REASON_CANNOT_ALLOW
	StepUpRequired  = pb.ErrorReason_ERROR_REASON_STEP_UP_REQUIRED
	PasskeyRefused  = pb.ErrorReason_ERROR_REASON_PASSKEY_REFUSED
)

// Errors that many packages return.
var (
	ErrShuttingDown = New(ShuttingDown, "approvald is stopping", "Try again once it is back.")
	ErrRevoked      = New(Unauthenticated, "the credential has been revoked", "Ask an admin for a new one.")
	ErrPageToken    = Invalid("page_token is not one that approvald gave out")
)

// Error is a refusal or a failure that is safe to show to the caller, and to log:
// its message never quotes the content of a request.
type Error struct {
	Reason   pb.ErrorReason
	Message  string
	NextStep string
	Metadata map[string]string
	// Detail is a further gRPC status detail, if any.
	Detail protoadapt.MessageV1
	// Cause is for the log only.
	Cause error
}

// New returns an error. The next step is a whole sentence.
func New(reason pb.ErrorReason, message, nextStep string) *Error {
	return &Error{Reason: reason, Message: message, NextStep: nextStep}
}

// Invalid returns the refusal of a malformed request.
func Invalid(format string, args ...any) *Error {
	return New(InvalidRequest, fmt.Sprintf(format, args...), "Correct the request and send it again.")
}

// Oversized returns the refusal of a field that is past its limit.
func Oversized(field string, limit int, unit string) *Error {
	return New(TooLarge, fmt.Sprintf("%s is over the limit of %d %s", field, limit, unit), "Shorten it, or split the work into several requests.").
		With("limit", field)
}

// With returns a copy that has one more metadata entry.
func (e *Error) With(key, value string) *Error {
	with := *e
	with.Metadata = map[string]string{key: value}
	maps.Copy(with.Metadata, e.Metadata)
	return &with
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// ReasonOf returns the reason of err, or the unspecified one if err is no Error.
func ReasonOf(err error) pb.ErrorReason {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Reason
	}
	return pb.ErrorReason_ERROR_REASON_UNSPECIFIED
}

// PageSize returns the page size that a request asks for, or fallback if it leaves that open.
func PageSize(asked int32, fallback, limit int) (int, error) {
	if asked < 0 || int(asked) > limit {
		return 0, Invalid("page_size must be between 1 and %d", limit)
	}
	return cmp.Or(int(asked), fallback), nil
}
