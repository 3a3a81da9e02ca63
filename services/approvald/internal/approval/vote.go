package approval

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// maxVotes bounds a record, since one group may go on voting while another is awaited.
const maxVotes = 100

// Vote is one person's allow of a record that has a Quorum.
type Vote struct {
	Person string `json:"person"`
	// Groups are those that the person was in when they voted, and still is.
	Groups []string `json:"groups"`
	// Claimed are those of Groups that the sign-in provider gave. They hold until it says otherwise, even past the sign-in's end.
	Claimed []string `json:"claimed"`
	// Identity is the device or chat account that it was cast with, and TokenID the token. Revoking one drops the vote.
	// Both are zero once that has merely expired or signed out.
	Identity access.Identity `json:"identity"`
	TokenID  string          `json:"token_id"`
	// Passkey names the passkey that proved it, if any.
	Passkey string           `json:"passkey"`
	Surface string           `json:"surface"`
	Note    string           `json:"note"`
	Answer  *pb.Answer       `json:"answer"`
	Cast    timestamp.Millis `json:"cast"`
}

// VoteOf returns a caller's allow as a vote. Its Person is empty if the caller is no person.
func VoteOf(caller *access.Caller, names access.People) Vote {
	vote := Vote{Person: caller.Voter(names), Identity: access.Identity{ID: caller.DeviceID}, TokenID: caller.TokenID, Surface: caller.Surface}
	if caller.Role == access.Channel {
		vote.Identity, vote.Surface = caller.Sender, caller.Sender.Channel
	}
	vote.Groups, vote.Claimed = names.GroupsOf(vote.Person), names.ClaimedGroupsOf(vote.Person)
	return vote
}

// Voters returns the names of those whose votes stand, oldest first.
func (r *Record) Voters() (names []string) {
	for _, vote := range r.Votes {
		names = append(names, sanitize.Escape(vote.Person))
	}
	return names
}

func cannotAllow(why, nextStep string) error {
	return fault.New(fault.CannotAllow, why, nextStep+" You can still deny it.")
}

// CheckVoter returns why somebody's allow would not count towards the record's Quorum, or nil.
func (r *Record) CheckVoter(person string, people access.People) error {
	if err := r.checkStanding(person, people.GroupsOf(person), people); err != nil {
		return err
	}
	for _, vote := range r.Votes {
		if vote.Person != person && people.MayBeOne(vote.Person, person) {
			return cannotAllow(sanitize.Escape(vote.Person)+" has already voted, and may be you under another name", tellThemApart)
		}
	}
	return nil
}

const tellThemApart = "If that is somebody else, an admin can give them their own `email` under `reviewers` in the configuration."

func (r *Record) checkStanding(person string, groups []string, people access.People) error {
	switch asker := r.askerLike(person, people); {
	case person == "":
		return cannotAllow("only a named person can allow this request, and this credential is nobody's",
			"Answer from a browser, chat account or reviewer token of one of its reviewers.")
	case asker != "" && people.Canonical(asker) == sanitize.Escape(person):
		return cannotAllow("this request is your own, so your allow does not count", "Ask its other reviewers.")
	case asker != "":
		return cannotAllow(asker+" is behind this request, and may be you under another name", tellThemApart)
	case !r.ListsAs(person, groups):
		return cannotAllow("you are not among this request's reviewers, so your allow does not count", "Ask its reviewers.")
	case !r.Quorum.HasPlaceFor(groups):
		needed := strings.Join(slices.Sorted(maps.Keys(r.Quorum.Groups)), ", ")
		return cannotAllow("this request needs people from groups that you are not in: "+needed, "Ask them.")
	}
	return nil
}

// Cast adds a vote to a pending record, in place of the person's earlier one. It never settles it.
type Cast struct {
	Vote
	People access.People
}

func (c Cast) apply(r *Record, now timestamp.Reading) (Event, error) {
	if r.Status != Pending {
		return 0, nil
	}
	if err := r.CheckVoter(c.Person, c.People); err != nil {
		return 0, err
	}
	if r.Quorum.StepUp && c.Passkey == "" {
		return 0, cannotAllow("this request needs a passkey", "Allow it on the approval page.")
	}
	if slices.ContainsFunc(r.Votes, c.repeats) {
		return 0, nil
	}
	others := slices.DeleteFunc(slices.Clone(r.Votes), func(vote Vote) bool { return vote.Person == c.Person })
	if len(others) > 0 && !proto.Equal(others[0].Answer, c.Answer) {
		return 0, fault.New(fault.Conflict, "another reviewer has voted for a different answer, and all must give the same one", "Give that answer, or deny it.")
	}
	vote := c.Vote
	vote.Cast = now.Now
	before := r.Counted()
	r.Votes = slices.Concat(others, []Vote{vote})
	if len(r.Votes) > maxVotes && r.Counted() <= before {
		return 0, cannotAllow("this request has all the votes that your groups can give", "Ask the other groups.")
	}
	r.Revision++
	return Voted, nil
}

func (c Cast) repeats(earlier Vote) bool {
	return earlier.Person == c.Person && slices.Equal(earlier.Groups, c.Groups) && proto.Equal(earlier.Answer, c.Answer) && (c.Note == "" || c.Note == earlier.Note)
}

// VotersNote joins the voters' notes, so that the requester hears from all of them.
func (r *Record) VotersNote() string {
	var notes []string
	for _, vote := range r.Votes {
		if len(r.Votes) == 1 {
			return vote.Note
		}
		if vote.Note != "" {
			notes = append(notes, sanitize.Escape(vote.Person)+": "+vote.Note)
		}
	}
	return strings.Join(notes, "\n")
}
