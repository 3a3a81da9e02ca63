package policy

import (
	"fmt"
	"slices"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

// MaxPrefix is the most arguments that a prefix may have.
const MaxPrefix = 16

const maxLifetime = 3650 * 24 * time.Hour

// GrantSubject is a request as grants see it. Every digest covers the requester, and none the session.
type GrantSubject struct {
	// Exact covers the whole action.
	Exact keyring.Digest
	// Prefixes[i] covers the first i+1 arguments of a simple command, and where it runs.
	Prefixes []keyring.Digest
	// Tool, if not zero, covers the tool without its arguments.
	Tool    keyring.Digest
	Session string
}

// CheckTerms refuses terms that the offer does not permit.
func CheckTerms(offer *pb.GrantOffer, terms *pb.GrantTerms) error {
	var problem string
	switch lifetime := terms.GetLifetime(); {
	case offer == nil:
		problem = "this request does not store a grant"
	case lifetime != nil && (lifetime.AsDuration() < time.Second || lifetime.AsDuration() > maxLifetime):
		problem = "a grant's lifetime must be between a second and 3,650 days"
	case terms.GetSessionOnly() && !offer.Session:
		problem = "this request has no session to limit the grant to"
	case terms.GetWholeTool() && !offer.Tool:
		problem = "this request is not a tool call"
	case terms.GetPrefixLength() != 0 && len(offer.PrefixArguments) == 0:
		problem = "only a single plain command can be granted by prefix"
	case terms.GetPrefixLength() < 0 || int(terms.GetPrefixLength()) > len(offer.PrefixArguments):
		problem = fmt.Sprintf("the prefix must have 1 to %d arguments", len(offer.PrefixArguments))
	default:
		return nil
	}
	return fault.New(fault.NotOffered, problem, "Choose other terms, or allow it once.")
}

// Digest returns what a grant on these terms is stored under. The terms must have passed CheckTerms.
func (s *GrantSubject) Digest(key *keyring.Key, terms *pb.GrantTerms) keyring.Digest {
	shape, session := s.Exact, ""
	if terms.GetWholeTool() {
		shape = s.Tool
	} else if length := terms.GetPrefixLength(); length > 0 {
		shape = s.Prefixes[length-1]
	}
	if terms.GetSessionOnly() {
		session = s.Session
	}
	return key.Digest("grant", string(shape[:]), session)
}

// Candidates returns the digest of every grant that could cover the request.
// A grant for one of the ancestors, the sessions above the request's own, covers it too.
func (s *GrantSubject) Candidates(key *keyring.Key, ancestors []string) (digests []keyring.Digest) {
	shapes := append([]keyring.Digest{s.Exact}, s.Prefixes...)
	if s.Tool != (keyring.Digest{}) {
		shapes = append(shapes, s.Tool)
	}
	for _, session := range slices.Compact(append([]string{"", s.Session}, ancestors...)) {
		for _, shape := range shapes {
			digests = append(digests, key.Digest("grant", string(shape[:]), session))
		}
	}
	return digests
}
