// Package approval says what an approval is and how it may change. It is pure: Apply takes a record, a command and
// the time, and returns the next record with what happened. Storing that is the caller's job.
package approval

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"time"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// The statuses and decisions, under shorter names.
const (
	Pending   = pb.Status_STATUS_PENDING
	Allowed   = pb.Status_STATUS_ALLOWED
	Denied    = pb.Status_STATUS_DENIED
	Expired   = pb.Status_STATUS_EXPIRED
	Cancelled = pb.Status_STATUS_CANCELLED

	AllowOnce   = pb.Decision_DECISION_ALLOW_ONCE
	AllowAlways = pb.Decision_DECISION_ALLOW_ALWAYS
	Deny        = pb.Decision_DECISION_DENY
)

// Record is one approval at one moment. It is shared and never changed: Apply makes a new one.
type Record struct {
	ID     string
	Ref    string
	Kind   pb.Kind
	Status pb.Status
	// Presentation is sanitized, like every other string here. PresentationDigest identifies it in the journal.
	Presentation       *pb.Presentation
	PresentationDigest string
	Source             *pb.Source
	Audience           []string
	access.Consent
	// Routed says that the routes gave the Consent, so that a change of routes can narrow it.
	Routed bool

	// Quorum is nil if any one reviewer decides. Votes are oldest first, one for each person.
	Quorum *Quorum
	Votes  []Vote
	// Escalations are the steps still to come, in order, and Escalated is when the last one was taken.
	Escalations []Escalation
	Escalated   timestamp.Millis
	// Revision counts the changes to those that left the record pending.
	Revision uint32

	// RequestDigest is what a retry must match, Binding what a use must match, and RunDigest stands for the run id.
	RequestDigest, Binding, RunDigest []byte

	// Durable keeps the request, and its unused allow, across restarts.
	Durable bool
	// Suppressed notifies nobody.
	Suppressed bool
	// EndsIfAbandoned cancels the request once its requester has stopped waiting.
	EndsIfAbandoned bool

	Epoch   int64
	Created timestamp.Millis
	// Expires is shown to people. Deadline is the same moment by the ledger clock, and decides.
	Expires  timestamp.Millis
	Deadline timestamp.Due

	// Outcome is zero while the record is pending.
	Outcome Outcome
	// UsableUntil is zero unless this is an allow that is neither spent nor withdrawn.
	UsableUntil         timestamp.Due
	Withdrawn, Consumed timestamp.Millis
	ConsumedBy          string
	// SuccessorID and PredecessorID link a record that a restart cut short with the one that took its place.
	SuccessorID, PredecessorID string

	// RemindAfter is the route's reminder, if any. It is not stored.
	RemindAfter time.Duration
	// Size is about how many bytes the record takes in memory. It is set only while the record is pending.
	Size int
}

// Outcome is how a record was settled.
type Outcome struct {
	Decision pb.Decision
	Reason   pb.Reason
	Note     string
	// Answer is set on an allowed question that takes one.
	Answer   *pb.Answer
	Resolved timestamp.Millis
	Resolver Resolver
	// GrantIDs are the grants that answered the request, or that its allow-always made.
	GrantIDs []string
	// Rules name the rule that denied the request, or those that allowed its parts.
	Rules []string
}

// Resolver is who settled a record.
type Resolver struct {
	Kind              pb.ResolverKind
	ID, Name, Surface string
}

// ResolverFor returns a caller as a resolver.
func ResolverFor(caller *access.Caller, names access.Names) Resolver {
	resolver := Resolver{Name: caller.Person(names), Surface: caller.Surface}
	switch {
	case caller.SpeaksForSender():
		platform, account := config.SplitChannel(caller.Sender.Channel)
		resolver.Kind, resolver.ID, resolver.Surface = pb.ResolverKind_RESOLVER_KIND_CHANNEL, platform+":"+account, caller.Sender.Channel
	case caller.DeviceID != "":
		resolver.Kind, resolver.ID = pb.ResolverKind_RESOLVER_KIND_DEVICE, caller.DeviceID
	case caller.TokenID != "" && !caller.Runtime:
		resolver.Kind, resolver.ID = pb.ResolverKind_RESOLVER_KIND_TOKEN, caller.TokenID
	default:
		resolver.Kind, resolver.ID = pb.ResolverKind_RESOLVER_KIND_RUNTIME, cmp.Or(caller.ClientID, caller.TokenID)
	}
	return resolver
}

// ResolutionRef returns the fixed-length lookup key that stands for an id in a small callback.
func ResolutionRef(kind pb.Kind, id string) string {
	sum := sha256.Sum256([]byte(words.Of(kind) + "\x00" + id))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// CouldBeRef reports whether text has the length of a resolution ref.
func CouldBeRef(text string) bool { return len(text) == base64.RawURLEncoding.EncodedLen(sha256.Size) }

// Admits reports whether the caller may review the record for a purpose. A nil record admits nobody.
func (r *Record) Admits(caller *access.Caller, purpose access.Purpose, names access.Names) bool {
	return r != nil && r.Consent.Admits(caller, purpose, names)
}

// Overdue reports whether the record is pending although its deadline has passed.
func (r *Record) Overdue(now timestamp.Due) bool { return r.Status == Pending && now >= r.Deadline }

// Offers reports whether a reviewer may give a decision.
func (r *Record) Offers(decision pb.Decision) bool {
	return slices.Contains(r.Presentation.Decisions, decision) || slices.Contains(r.shown().Decisions, decision)
}

// SingleUse holds for an allow-always too if it made a grant, because each further use is then a request of its own.
func (r *Record) SingleUse() bool {
	return r.Outcome.Decision == AllowOnce || len(r.Outcome.GrantIDs) > 0
}

// LostToRestart reports whether a restart left the record with no answer that can be acted on.
// Only such a record may get a successor, so at most one in a line of successors is ever consumed.
func (r *Record) LostToRestart(epoch int64) bool {
	if r.Status == Allowed {
		return r.Epoch != epoch && !r.Durable && r.Consumed == 0 && r.Withdrawn == 0
	}
	return r.Outcome.Reason == pb.Reason_REASON_GATEWAY_RESTART
}
