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

// Shapes are the grants that could cover a request. A shape is a keyed digest of the requester and of all that a
// grant holds fixed, apart from the session.
type Shapes struct {
	// Exact covers the whole action.
	Exact keyring.Digest
	// AsWritten is Exact as older ledgers hold it, for a tool call whose arguments have spacing.
	AsWritten []keyring.Digest
	// Parts has an entry for each of the call's Parts.
	Parts []PartShapes
}

// PartShapes are the grants that could cover one part.
type PartShapes struct {
	Covering []keyring.Digest
	// Suggested is the one to offer, and Subject its sanitized words. Subject is empty if there is none.
	Suggested keyring.Digest
	Subject   string
}

func (s *Shapes) whole() []keyring.Digest { return append([]keyring.Digest{s.Exact}, s.AsWritten...) }

// All returns each shape once.
func (s *Shapes) All() []keyring.Digest {
	all, seen := s.whole(), map[keyring.Digest]bool{}
	for _, part := range s.Parts {
		for _, shape := range part.Covering {
			if !seen[shape] {
				all, seen[shape] = append(all, shape), true
			}
		}
	}
	return all
}

// GrantSubject holds the shapes among which a reviewer chooses, in step with the request's GrantOffer.
type GrantSubject struct {
	Exact keyring.Digest
	// Prefixes[i] covers the first i+1 arguments in the directory that asked, and ProjectPrefixes[i] in the whole project.
	Prefixes, ProjectPrefixes []keyring.Digest
	// Tool and ProjectTool cover the tool without its arguments.
	Tool, ProjectTool keyring.Digest
	// Suggested has a shape for each subject of the suggestion.
	Suggested []keyring.Digest
	Session   string
}

// CheckTerms refuses terms that the offer does not permit.
func CheckTerms(offer *pb.GrantOffer, terms *pb.GrantTerms) error {
	var problem string
	widened := terms.GetWholeTool() || terms.GetPrefixLength() != 0
	switch lifetime := terms.GetLifetime(); {
	case offer == nil:
		problem = "this request does not store a grant"
	case lifetime != nil && (lifetime.AsDuration() < time.Second || lifetime.AsDuration() > maxLifetime):
		problem = "a grant's lifetime must be between a second and 3,650 days"
	case terms.GetSessionOnly() && !offer.Session:
		problem = "this request has no session to limit the grant to"
	case terms.GetSuggested() && offer.Suggestion == nil:
		problem = "there are no terms to suggest for this request"
	case terms.GetSuggested() && widened:
		problem = "suggested terms take no prefix or tool of your own"
	case terms.GetWholeProject() && offer.Project == "":
		problem = "this request has no project to widen the grant to"
	case terms.GetWholeProject() && !widened && !terms.GetSuggested():
		problem = "only a grant for a prefix or a tool can reach the whole project"
	case terms.GetWholeTool() && !offer.Tool:
		problem = "this request is not a tool call that can be granted whole"
	case terms.GetPrefixLength() != 0 && len(offer.PrefixArguments) == 0:
		problem = "only a single plain command can be granted by prefix"
	case terms.GetPrefixLength() < 0 || int(terms.GetPrefixLength()) > len(offer.PrefixArguments):
		problem = fmt.Sprintf("the prefix must have 1 to %d arguments", len(offer.PrefixArguments))
	default:
		return nil
	}
	return fault.New(fault.NotOffered, problem, "Choose other terms, or allow it once.")
}

// Digests returns what each grant on these terms is stored under. The terms must have passed CheckTerms.
func (s *GrantSubject) Digests(key *keyring.Key, terms *pb.GrantTerms) []keyring.Digest {
	prefixes, tool, session := s.Prefixes, s.Tool, ""
	if terms.GetWholeProject() {
		prefixes, tool = s.ProjectPrefixes, s.ProjectTool
	}
	if terms.GetSessionOnly() {
		session = s.Session
	}
	shapes := []keyring.Digest{s.Exact}
	switch length := terms.GetPrefixLength(); {
	case terms.GetSuggested():
		shapes = slices.Clone(s.Suggested)
	case terms.GetWholeTool():
		shapes[0] = tool
	case length > 0:
		shapes[0] = prefixes[length-1]
	}
	for i, shape := range shapes {
		shapes[i] = GrantDigest(key, shape, session)
	}
	return shapes
}

// GrantDigest returns what a grant is stored under. Without a session it holds in all.
func GrantDigest(key *keyring.Key, shape keyring.Digest, session string) keyring.Digest {
	return key.Digest("grant", string(shape[:]), session)
}
