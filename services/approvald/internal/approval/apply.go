package approval

import (
	"cmp"
	"fmt"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// An allow can be used until the later of its deadline and UseWindow after the decision.
const UseWindow = 5 * time.Minute

// Event is a change that a command has made.
type Event int

// The events. Requested is the storing of a new record, which no command makes.
const (
	Requested Event = iota + 1
	Narrowed
	Settled
	Used
	Withdrawn
	Replaced
	Voted
	Recounted
	Raised
	Escalated
)

// Command is something that is done to a record: Settle, Cancel, Expire, Narrow, Use, Replace, Cast, Recount, Raise
// or Escalate.
type Command interface {
	// apply changes r, which is a copy. It returns zero if there is nothing to change.
	apply(r *Record, now timestamp.Reading) (Event, error)
}

// Apply returns a record as a command leaves it. With no events, nothing has changed: the record was settled before.
// A pending record whose deadline has passed expires, whatever the command.
func Apply(r *Record, command Command, now timestamp.Reading) (*Record, []Event, error) {
	if r.Overdue(now.Clock) {
		command = Expire{}
	}
	next := *r
	event, err := command.apply(&next, now)
	if err != nil || event == 0 {
		return r, nil, err
	}
	return &next, []Event{event}, nil
}

// Settle answers a pending record with a decision, which the caller has checked is on offer.
// A zero Resolver is approvald itself.
type Settle Outcome

func (c Settle) apply(r *Record, now timestamp.Reading) (Event, error) {
	if c.Decision == AllowOnce || c.Decision == AllowAlways {
		if r.Status == Pending && !r.QuorumIsMet() {
			return 0, fmt.Errorf("approval %s has too few votes to be allowed", r.ID)
		}
		return r.settle(Allowed, Outcome(c), now), nil
	}
	c.Decision = Deny
	return r.settle(Denied, Outcome(c), now), nil
}

// Cancel ends a pending record, or withdraws an allow so that it can no longer be used.
type Cancel struct {
	Reason   pb.Reason
	Note     string
	Resolver Resolver
}

func (c Cancel) apply(r *Record, now timestamp.Reading) (Event, error) {
	if r.UsableUntil > now.Clock {
		r.UsableUntil, r.Withdrawn = 0, now.Now
		return Withdrawn, nil
	}
	return r.settle(Cancelled, Outcome{Reason: c.Reason, Note: c.Note, Resolver: c.Resolver}, now), nil
}

// Expire ends a pending record whose deadline has passed.
type Expire struct{}

func (Expire) apply(r *Record, now timestamp.Reading) (Event, error) {
	if !r.Overdue(now.Clock) {
		return 0, nil
	}
	return r.settle(Expired, Outcome{Reason: pb.Reason_REASON_TIMEOUT}, now), nil
}

// settle is the only way out of pending.
func (r *Record) settle(status pb.Status, outcome Outcome, now timestamp.Reading) Event {
	if r.Status != Pending {
		return 0
	}
	outcome.Resolved = now.Now
	outcome.Resolver.Kind = cmp.Or(outcome.Resolver.Kind, pb.ResolverKind_RESOLVER_KIND_SYSTEM)
	r.Status, r.Outcome = status, outcome
	if status == Allowed {
		r.UsableUntil = max(r.Deadline, now.Clock.Add(UseWindow))
	}
	return Settled
}

// Narrow leaves a pending record to those of its reviewers and channels that To has as well. It never widens.
type Narrow struct {
	To     access.Consent
	People access.Membership
}

func (c Narrow) apply(r *Record, _ timestamp.Reading) (Event, error) {
	narrowed, stepsChanged := r.Narrow(c.To, c.People), r.narrowEscalations(c.To, c.People)
	if r.Status != Pending || narrowed.Equal(r.Consent) && !stepsChanged {
		return 0, nil
	}
	r.Consent = narrowed
	return Narrowed, nil
}

// Replace names the request that takes the place of one that was lost to a restart.
type Replace struct {
	SuccessorID string
	Epoch       int64
}

func (c Replace) apply(r *Record, _ timestamp.Reading) (Event, error) {
	if r.SuccessorID != "" || !r.LostToRestart(c.Epoch) {
		return 0, fmt.Errorf("approval %s cannot be given a successor", r.ID)
	}
	r.SuccessorID, r.UsableUntil = c.SuccessorID, 0
	return Replaced, nil
}
