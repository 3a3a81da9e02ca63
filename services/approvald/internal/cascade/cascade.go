// Package cascade ends what rests on a credential or a person when that ends: requests, unused allows, votes, grants
// and push subscriptions. Each call runs inside the transaction of the change that causes it.
package cascade

import (
	"errors"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
)

// Cascade holds the services that keep something for a credential or a person.
type Cascade struct {
	Directory *identity.Directory
	Grants    *grants.Service
	Approvals *lifecycle.Service
	// ForgetPush deletes a device's push subscription.
	ForgetPush func(tx *ledger.Tx, deviceID string) error
}

// TokenEnded follows a token that is revoked or replaced. Nothing that was asked with it remains.
func (c Cascade) TokenEnded(tx *ledger.Tx, tokenID string) error {
	requester := access.Requester{TokenID: tokenID}
	return errors.Join(c.Grants.EndAll(tx, requester), c.Approvals.EndRequester(tx, requester))
}

// TokenNameRevoked follows a token that ends with no successor. The grants that were given with it end too.
func (c Cascade) TokenNameRevoked(tx *ledger.Tx, name string) error {
	return c.Grants.EndMadeWith(tx, access.TokenNameKey(name))
}

// DeviceTokenEnded follows a device's operator token that is revoked or replaced.
func (c Cascade) DeviceTokenEnded(tx *ledger.Tx, deviceID string) error {
	return errors.Join(c.ForgetPush(tx, deviceID), c.Grants.EndAll(tx, access.Requester{DeviceID: deviceID}))
}

// DeviceRevoked follows a device that is removed or loses scopes.
func (c Cascade) DeviceRevoked(tx *ledger.Tx, deviceID string) error {
	return errors.Join(c.Grants.EndMadeWith(tx, access.DeviceKey(deviceID)), c.Approvals.EndRequester(tx, access.Requester{DeviceID: deviceID}))
}

// KeepVotes comes before the end of a token or a device that has merely expired or signed out. Its votes stand.
func (c Cascade) KeepVotes(tx *ledger.Tx, credential access.Requester) error {
	return c.Approvals.Recount(tx, approval.Recount{Lapsed: credential})
}

// ProviderSaid applies to pending votes the groups that the provider now gives some people, and the end of all trust
// in the sign-ins of others.
func (c Cascade) ProviderSaid(tx *ledger.Tx, claims map[string][]string, dismissed map[string]bool) error {
	return c.Approvals.Recount(tx, approval.Recount{Claims: claims, Dismissed: dismissed})
}

// EnrolmentEnded revokes the grants whose makers can no longer review.
func (c Cascade) EnrolmentEnded(tx *ledger.Tx) error {
	return c.Grants.Review(tx, c.Approvals.Config(), c.Directory.Roster())
}

// PeopleChanged applies a change of people or routes to what is pending. before is who was there until then.
func (c Cascade) PeopleChanged(tx *ledger.Tx, before access.Roster) error {
	return c.Approvals.Reconsider(tx, before, c.Directory.Roster())
}

// Reconfigured follows a configuration that has just been put in force.
func (c Cascade) Reconfigured(tx *ledger.Tx, next *config.Config, before access.Roster) error {
	return errors.Join(c.Grants.Review(tx, next, c.Directory.Roster()), c.PeopleChanged(tx, before))
}

// RestingOn lists the grants and requests that end with a person, who has these tokens and devices.
func (c Cascade) RestingOn(q ledger.Querier, person string, credentials []*pb.Holding) ([]*pb.Holding, error) {
	var requesters []access.Requester
	var makers []string
	for _, held := range credentials {
		switch held.Kind {
		case pb.HoldingKind_HOLDING_KIND_TOKEN:
			requesters, makers = append(requesters, access.Requester{TokenID: held.Id}), append(makers, access.TokenNameKey(held.Name))
		case pb.HoldingKind_HOLDING_KIND_DEVICE:
			requesters, makers = append(requesters, access.Requester{DeviceID: held.Id}), append(makers, access.DeviceKey(held.Id))
		default:
		}
	}
	given, err := c.Grants.RestingOn(q, person, requesters, makers)
	if err != nil {
		return nil, err
	}
	asked, err := c.Approvals.AskedBy(q, requesters)
	return append(given, asked...), err
}

// ResyncInboxes has an identity's open inboxes read again what it may see. It runs after the commit, and does not block.
func (c Cascade) ResyncInboxes(who access.Identity) {
	c.Approvals.Hub.Resync(func(inbox access.Identity) bool { return inbox == who })
}
