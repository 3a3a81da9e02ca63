package approval

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/quorum"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Quorum says whose votes it takes to allow a record.
type Quorum struct {
	quorum.Need
	// Independent keeps the request's owner and initiators from voting.
	Independent bool `json:"independent"`
	// StepUp takes only votes that were proven with a passkey.
	StepUp bool `json:"step_up"`
}

// Covers reports whether q asks for all that other does. Either may be nil.
func (q *Quorum) Covers(other *Quorum) bool {
	if q == nil || other == nil {
		return other == nil
	}
	return q.Equal(q.AtLeast(other.Need)) && (q.Independent || !other.Independent) && (q.StepUp || !other.StepUp)
}

// NeedsPasskey reports whether an allow has to be proven with a passkey.
func (r *Record) NeedsPasskey() bool { return r.Quorum != nil && r.Quorum.StepUp }

// QuorumIsMet reports whether the record has all the votes that it needs, which may be none.
func (r *Record) QuorumIsMet() bool {
	return r.Quorum == nil || r.Counted() == r.Quorum.Total
}

// Counted returns how many places of the record's Quorum its votes fill.
func (r *Record) Counted() int {
	counted, _ := r.tally()
	return counted
}

func (r *Record) tally() (counted int, byGroup map[string]int) {
	voters := make([][]string, len(r.Votes))
	for i, vote := range r.Votes {
		voters[i] = vote.Groups
	}
	return r.Quorum.Fill(voters)
}

// askerLike returns the owner or initiator whom a person is or may be, if the request needs independent people.
func (r *Record) askerLike(person string, people access.People) string {
	if !r.Quorum.Independent {
		return ""
	}
	for _, asker := range append([]string{r.Presentation.GetOwner()}, r.Presentation.GetInitiators()...) {
		if asker != "" && people.MayBeOne(asker, sanitize.Escape(person)) {
			return asker
		}
	}
	return ""
}

// CanMeetQuorum reports whether enough people could vote, now or after an escalation.
// openGroups says that a group may have members who are not known yet.
func (r *Record) CanMeetQuorum(people access.People, openGroups bool) bool {
	if r.Quorum == nil {
		return true
	}
	consent, need := r.Eventually(), r.Quorum.Need
	if openGroups && consent.ListsAGroup() {
		return true
	}
	if openGroups {
		need = quorum.Need{Total: need.Total}
	}
	return need.CanBeMet(consent.Listed(people.Members), people.Members, func(person string) bool {
		return r.askerLike(person, people) == "" && !people.Removed(person) && consent.Lists(person, people)
	})
}

// Raise makes a pending record's quorum at least as strict as To. Nothing lowers one.
type Raise struct{ To *Quorum }

func (c Raise) apply(r *Record, _ timestamp.Reading) (Event, error) {
	if r.Status != Pending || r.Quorum.Covers(c.To) {
		return 0, nil
	}
	raised := *c.To
	if was := r.Quorum; was != nil {
		raised = Quorum{Need: was.AtLeast(c.To.Need), Independent: was.Independent || c.To.Independent, StepUp: was.StepUp || c.To.StepUp}
		raised.Independent = raised.Independent || raised.Total > 1
	}
	r.Quorum = &raised
	r.Revision++
	return Raised, nil
}

// shown returns the presentation without the allow-always that it offered before it was given a quorum.
func (r *Record) shown() *pb.Presentation {
	if r.Quorum == nil || !slices.Contains(r.Presentation.GetDecisions(), AllowAlways) {
		return r.Presentation
	}
	shown := proto.CloneOf(r.Presentation)
	shown.Decisions, shown.GrantOffer = []pb.Decision{AllowOnce, Deny}, nil
	return shown
}

func (r *Record) quorumSnapshot() *pb.Quorum {
	if r.Quorum == nil {
		return nil
	}
	counted, byGroup := r.tally()
	snapshot := &pb.Quorum{Needed: uint32(r.Quorum.Total), Counted: uint32(counted), Independent: r.Quorum.Independent}
	for _, group := range slices.Sorted(maps.Keys(r.Quorum.Groups)) {
		snapshot.Groups = append(snapshot.Groups, &pb.GroupQuorum{Group: sanitize.Escape(group), Needed: uint32(r.Quorum.Groups[group]), Counted: uint32(byGroup[group])})
	}
	for _, vote := range r.Votes {
		snapshot.Votes = append(snapshot.Votes, &pb.Vote{
			Person: sanitize.Escape(vote.Person), Surface: vote.Surface, Note: vote.Note, CastTime: vote.Cast.Proto(), Answer: vote.Answer, Passkey: vote.Passkey != "",
		})
	}
	return snapshot
}
