package approval

import (
	"bytes"

	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const askAgain = "Do not act on it. Ask again."

// Refusals of a use that callers also give for reasons of their own.
var (
	ErrConsumed = fault.New(fault.AlreadyConsumed, "the allow has already been used", askAgain)
	ErrLapsed   = fault.New(fault.AllowLapsed, "the allow went unused for too long", askAgain)
)

// Use spends an allow. The caller has checked that it is the requester's.
type Use struct {
	// By is the id of the token, device or client.
	By    string
	Epoch int64
	// GrantEnded says that one of the record's grants has been revoked or has run out.
	GrantEnded bool
	// Mismatch is the refusal to give if what is about to be done is not what was approved.
	Mismatch error
}

func (c Use) apply(r *Record, now timestamp.Reading) (Event, error) {
	restarted := r.Epoch != c.Epoch && !r.Durable
	switch {
	case r.Status != Allowed:
		return 0, NotAllowed(r)
	case r.Consumed != 0 && (r.SingleUse() || restarted):
		return 0, ErrConsumed
	case r.Withdrawn != 0:
		return 0, fault.New(fault.AllowLapsed, "the request was withdrawn after the allow", "Do not act on it.")
	case restarted:
		return 0, fault.New(fault.EpochEnded, "approvald has restarted since the allow", askAgain)
	case now.Clock >= r.UsableUntil:
		return 0, ErrLapsed
	case c.GrantEnded:
		return 0, fault.New(fault.AllowLapsed, "the grant behind the allow has ended", askAgain)
	case c.Mismatch != nil:
		return 0, c.Mismatch
	}
	if r.Consumed == 0 {
		r.Consumed, r.ConsumedBy = now.Now, c.By
	}
	if r.SingleUse() {
		r.UsableUntil = 0
	}
	return Used, nil
}

// NotAllowed is the refusal to use a record that is no allow.
func NotAllowed(r *Record) error {
	return fault.New(fault.NotAllowed, "the approval is "+words.Of(r.Status)+", not allowed", "Do not act on it.")
}

// CheckBinding returns the Mismatch of a Use for an action with this binding.
func (r *Record) CheckBinding(binding []byte) error {
	if bytes.Equal(r.Binding, binding) {
		return nil
	}
	return fault.New(fault.BindingMismatch, "this is not the action that was approved",
		"Do not act on it. Send the same command, directory, environment, agent and session as in the request, or ask again.")
}
