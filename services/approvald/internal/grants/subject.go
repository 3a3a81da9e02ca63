// Package grants stores the standing permissions that allow-always makes, and finds the one that covers a request.
package grants

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

// MaxPrefix is the most arguments that a prefix may have.
const MaxPrefix = 16

const maxLifetime = 3650 * 24 * time.Hour

// Subject is a request as grants see it. Every digest covers the requester, and none the session.
type Subject struct {
	// Requester is the key of who asked, and Credential what it asked with.
	Requester  string
	Credential *access.Credential
	// Exact covers the whole action.
	Exact keyring.Digest
	// Prefixes[i] covers the first i+1 arguments of a simple command, and where it runs.
	Prefixes []keyring.Digest
	// Tool, if not zero, covers the tool without its arguments.
	Tool    keyring.Digest
	Session string
	Risks   []pb.Risk
}

// Check refuses terms that the offer does not permit.
func Check(offer *pb.GrantOffer, terms *pb.GrantTerms) error {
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

// digest returns what a grant on these terms is stored under. The terms must have passed Check.
func (s *Subject) digest(key *keyring.Key, terms *pb.GrantTerms) keyring.Digest {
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

// candidates returns, as a JSON array of hex, the digest of every grant that could cover the request.
func (s *Subject) candidates(key *keyring.Key, ancestors []string) string {
	shapes := append([]keyring.Digest{s.Exact}, s.Prefixes...)
	if s.Tool != (keyring.Digest{}) {
		shapes = append(shapes, s.Tool)
	}
	var all []string
	for _, session := range slices.Compact(append([]string{"", s.Session}, ancestors...)) {
		for _, shape := range shapes {
			digest := key.Digest("grant", string(shape[:]), session)
			all = append(all, hex.EncodeToString(digest[:]))
		}
	}
	return `["` + strings.Join(all, `","`) + `"]`
}

func (s *Subject) riskBits() (bits int64) {
	for _, risk := range s.Risks {
		bits |= 1 << risk
	}
	return bits
}

func risksOf(bits int64) (risks []pb.Risk) {
	for risk := range pb.Risk(63) {
		if bits&(1<<risk) != 0 {
			risks = append(risks, risk)
		}
	}
	return risks
}
