package policy

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Grant is a standing permission.
type Grant struct {
	// Sequence orders grants by age.
	Sequence int64
	ID       string
	// Requester is the key of the token or device that it is for.
	Requester string
	// Digest is keyed, over the requester and all that the grant holds fixed.
	Digest []byte
	// Risks are the flags that its maker saw. It covers no others.
	Risks RiskSet
	// Viewers are the keys of those who may see it, beside admins.
	Viewers []string
	Maker   access.Maker
	// Shown holds the parts of the API's message that never change.
	Shown *pb.Grant

	Expires           timestamp.Due
	Revoked, LastUsed timestamp.Millis
	RevokedBy         string
	Uses              int32
}

// Live reports whether the grant still answers requests.
func (g *Grant) Live(now timestamp.Due) bool {
	return g.Revoked == 0 && (g.Expires == 0 || g.Expires > now)
}

func (g *Grant) covers(facts Facts, names access.Names) bool {
	// A widened grant also fits requests with fewer risks, which may take a route that its maker is not on.
	return RiskSetOf(facts.Risks)&^g.Risks == 0 && g.Maker.MayReview(facts.Consent, names)
}

// MakerKeepsRight reports whether the grant's maker could still give it.
func (g *Grant) MakerKeepsRight(current *config.Config, roster access.Roster) bool {
	request := Request{Requester: access.RequesterOfKey(g.Requester), Kind: g.Shown.Kind, Agent: g.Shown.AgentId, Risks: g.Risks.List()}
	consent, _ := Route(current, request)
	// A list of devices from the approval runtime is above the routes.
	if slices.ContainsFunc(g.Viewers, func(key string) bool {
		id, isDevice := access.DeviceOfKey(key)
		return isDevice && id != request.Requester.DeviceID
	}) {
		consent = access.Consent{Requester: request.Requester, Reviewers: g.Viewers}
	}
	return g.Maker.IsOn(roster) && g.Maker.MayReview(consent, roster)
}

// VisibleTo reports whether the caller may list and revoke the grant.
func (g *Grant) VisibleTo(caller *access.Caller, names access.Names) bool {
	keys := caller.ViewerKeys(names.ReviewerOf(access.Identity{ID: caller.DeviceID}))
	return caller.IsAdmin() || slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(g.Viewers, key) })
}

// Snapshot returns the grant for the API.
func (g *Grant) Snapshot(now timestamp.Reading) *pb.Grant {
	shown := proto.CloneOf(g.Shown)
	shown.Live, shown.ExpireTime = g.Live(now.Clock), now.Wall(g.Expires).Proto()
	shown.RevokeTime, shown.RevokedBy = g.Revoked.Proto(), g.RevokedBy
	shown.LastUseTime, shown.UseCount = g.LastUsed.Proto(), g.Uses
	return shown
}

// RiskSet has one bit for each risk flag.
type RiskSet int64

// RiskSetOf returns the set of some flags.
func RiskSetOf(risks []pb.Risk) (set RiskSet) {
	for _, risk := range risks {
		set |= 1 << risk
	}
	return set
}

// List returns the flags in the set.
func (set RiskSet) List() (risks []pb.Risk) {
	for risk := range pb.Risk(63) {
		if set&(1<<risk) != 0 {
			risks = append(risks, risk)
		}
	}
	return risks
}
