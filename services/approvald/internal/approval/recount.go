package approval

import (
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Recount drops the votes of a pending record whose voters have lost the right to them. It never makes one count for more.
// The fields after People say what has just happened, if anything.
type Recount struct {
	People access.People
	// Revoked is a token or a device whose votes end with it, and Lapsed one that expires or signs out and leaves them standing.
	Revoked, Lapsed access.Requester
	RemovedPasskey  string
	// Claims has the provider's newer word on some people's groups.
	Claims map[string][]string
	// Dismissed has people whose sign-ins are no longer trusted, not even those that have lapsed.
	Dismissed map[string]bool
}

func (c Recount) apply(r *Record, _ timestamp.Reading) (Event, error) {
	if r.Status != Pending {
		return 0, nil
	}
	var kept []Vote
	changed := false
	for _, was := range r.Votes {
		vote := c.revise(was)
		groups := slices.Concat(c.People.GroupsOf(vote.Person), vote.Claimed)
		vote.Groups = common(vote.Groups, groups)
		stands := c.credentialStands(vote) && r.checkStanding(vote.Person, groups, c.People) == nil && (vote.Passkey != "" || !r.Quorum.StepUp)
		if stands {
			kept = append(kept, vote)
		}
		changed = changed || !stands || len(vote.Groups) < len(was.Groups) || len(vote.Claimed) < len(was.Claimed) || vote.Lapsed() != was.Lapsed()
	}
	if !changed {
		return 0, nil
	}
	r.Votes = kept
	r.Revision++
	return Recounted, nil
}

func (c Recount) revise(vote Vote) Vote {
	if claimed, said := c.Claims[vote.Person]; said || c.Dismissed[vote.Person] {
		vote.Claimed = common(vote.Claimed, claimed)
	}
	if vote.castWith(c.Lapsed) {
		vote.Identity, vote.TokenID = access.Identity{}, ""
	}
	return vote
}

func (c Recount) credentialStands(vote Vote) bool {
	switch {
	case c.People.Removed(vote.Person), vote.castWith(c.Revoked), vote.Passkey != "" && vote.Passkey == c.RemovedPasskey:
		return false
	case vote.Lapsed():
		return !c.Dismissed[vote.Person]
	}
	return vote.Identity.ID == "" || c.People.ReviewerOf(vote.Identity) == vote.Person
}

// Lapsed reports whether the vote has outlasted the credential that it was cast with.
func (v Vote) Lapsed() bool { return v.Identity.ID == "" && v.TokenID == "" }

func (v Vote) castWith(credential access.Requester) bool {
	return credential.TokenID != "" && credential.TokenID == v.TokenID || credential.DeviceID != "" && v.Identity == access.Identity{ID: credential.DeviceID}
}

func common(groups, others []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !slices.Contains(others, group) })
}
