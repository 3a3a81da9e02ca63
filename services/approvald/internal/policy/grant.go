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

// Covers reports whether the grant answers something of its shape that has these flags and these reviewers.
func (g *Grant) Covers(risks RiskSet, consent access.Consent, names access.Names) bool {
	// A widened grant also fits other requests, which may take a route that its maker is not on.
	return risks&^g.Risks == 0 && g.Maker.MayReview(consent, names)
}

// consents returns one for each route that the grant's requests may take. Only their digest is stored, so a route by
// command, directory, tool or domain always may.
func (g *Grant) consents(current *config.Config) []access.Consent {
	requester := access.RequesterOfKey(g.Requester)
	// A list of devices from the approval runtime is above the routes.
	if slices.ContainsFunc(g.Viewers, func(key string) bool {
		id, isDevice := access.DeviceOfKey(key)
		return isDevice && id != requester.DeviceID
	}) {
		return []access.Consent{{Requester: requester, Reviewers: g.Viewers}}
	}
	return possibleConsents(current, requester, &config.Call{Kind: g.Shown.Kind, Agent: g.Shown.AgentId, Risks: g.Risks.List()})
}

// MakerKeepsRight is false once the grant's maker could no longer give it.
func (g *Grant) MakerKeepsRight(current *config.Config, roster access.Roster) bool {
	return g.Maker.IsOn(roster) && slices.ContainsFunc(g.consents(current), func(consent access.Consent) bool { return g.Maker.MayReview(consent, roster) })
}

// VisibleTo reports whether the caller may list and revoke the grant.
func (g *Grant) VisibleTo(caller *access.Caller, current *config.Config, names access.Names) bool {
	if caller.Sender.ID != "" {
		// A chat learns nothing of requests that are not routed to it.
		return access.Consent{Reviewers: g.Viewers}.Lists(names.ReviewerOf(caller.Sender), names) &&
			slices.ContainsFunc(g.consents(current), func(consent access.Consent) bool { return consent.Admits(caller, access.Resolve, names) })
	}
	keys := caller.ViewerKeys(names)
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
