package devices

import (
	"errors"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	// capKeep, followed by an instance id, names a connection that another tab of the same browser still uses.
	capKeep = "approvald-keep:"
	// capSignOut marks a handshake that hands a device's token back.
	capSignOut = "approvald-sign-out"
)

// signedOut is the answer to a sign-out, also where there was nothing left to revoke.
var signedOut = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_SIGNED_OUT, "the device is signed out")

// replaceTabs revokes the connections that a browser has given up, on every edge. An answer that one of them
// still has on its way is then either committed before this handshake or refused, so the page can trust what it reads.
func (a *attempt) replaceTabs() {
	instance, deviceID := a.client.GetInstanceId(), a.deviceID
	if !a.page || instance == "" {
		return
	}
	before := a.tabs[deviceID]
	after := map[string]*access.Credential{instance: access.NewCredential()}
	for other, credential := range before {
		if other != instance && slices.Contains(a.params.GetCaps(), capKeep+other) {
			after[other] = credential
		} else {
			credential.Revoke(a.tx)
		}
	}
	a.tabs[deviceID] = after
	a.tx.OnRollback(func() { a.tabs[deviceID] = before })
	a.credentials = append(a.credentials, after[instance])
}

// signOut removes the browser whose id is the handshake's instance id. It takes the token without a proof,
// since the page destroys its key at once, even when it can tell approvald only later.
func (a *attempt) signOut() (*refusal, error) {
	deviceID, verdict := a.client.GetInstanceId(), signedOut
	err := a.Ledger.Write(func(tx *ledger.Tx) error {
		r, err := readRecord(tx, deviceID)
		if err != nil {
			return err
		}
		// An unknown device and a wrong token look alike.
		verdict = a.try(wrongDeviceToken, signedOut, func() bool {
			return a.matches(r, RoleOperator, a.params.GetAuth().GetDeviceToken()) && r.Description.GetClientId() == controlUI
		})
		if verdict != nil {
			return nil
		}
		verdict = signedOut
		a.deviceID = deviceID
		if err := a.note(tx, journal.DeviceSignedOut, r, a.actor(), nil); err != nil {
			return err
		}
		return errors.Join(a.keepVotes(tx, deviceID), a.DropRole(tx, deviceID, RoleOperator))
	})
	return verdict, err
}
