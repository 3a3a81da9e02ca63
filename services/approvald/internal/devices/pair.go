package devices

import (
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// lastSeenPrecision spares the ledger a write for every reconnect.
const lastSeenPrecision = time.Minute

var nativeApps = []string{"openclaw-macos", "openclaw-ios", "openclaw-android", "openclaw-watchos", "openclaw-linux"}

// pair compares an authenticated device with its record, and admits it, pairs it or has it wait.
func (a *attempt) pair() (*refusal, error) {
	reason := a.pairingReason()
	var err error
	switch {
	case a.means == byInvite:
		err = a.grantNow(a.request(), pb.PairingMethod_PAIRING_METHOD_INVITE)
	case a.means == bySetupCode && a.fitsSetupCode():
		err = a.grantSetupCode()
	case reason == "":
	case a.means == bySharedToken && a.role == RoleOperator && a.isBackend() && a.isLocalProgram():
		// The local backend needs no pairing, and without one it reviews as if it had no device.
		return nil, nil
	default:
		waiting, readErr := store.PairingRequestOf(a.tx, a.deviceID)
		if readErr != nil {
			return nil, readErr
		}
		if waiting != nil && a.record != nil || !a.mayPairSilently(reason) {
			return a.askOwner(reason, waiting)
		}
		err = a.grantNow(a.request(), pb.PairingMethod_PAIRING_METHOD_SILENT)
	}
	if err != nil {
		return nil, err
	}
	return nil, a.admit()
}

// pairingReason says why the record does not admit this handshake, or nothing if it does.
func (a *attempt) pairingReason() string {
	live := a.record.live(a.role)
	switch {
	case a.record == nil, a.means == byNothing && (live == nil || !live.Collectable):
		return notPaired
	case !samePlatform(a.record.Description, a.description):
		return metadataUpgrade
	case live == nil:
		return roleUpgrade
	case !a.page && !covers(a.record.Scopes, a.scopes):
		return scopeUpgrade
	}
	return ""
}

// samePlatform lets a native app's system be upgraded, as from "iOS 18.4" to "iOS 19".
func samePlatform(recorded, now *pb.DeviceDescription) bool {
	system := func(d *pb.DeviceDescription) string {
		if slices.Contains(nativeApps, recorded.GetClientId()) {
			return strings.TrimRight(d.GetPlatform(), "0123456789. ")
		}
		return d.GetPlatform()
	}
	return strings.EqualFold(system(recorded), system(now)) && strings.EqualFold(recorded.GetDeviceFamily(), now.GetDeviceFamily())
}

func (a *attempt) mayPairSilently(reason string) bool {
	if !a.SilentPairing || a.page || !a.facts.GetLocal() || a.facts.GetOrigin() != "" && !a.isBrowserClient() {
		return false
	}
	switch reason {
	case notPaired:
		return true
	case metadataUpgrade:
		// A device token must not be widened by claiming another platform.
		return a.means == bySharedToken && a.role == RoleOperator && a.client.GetMode() == "ui" && slices.Contains(nativeApps, a.client.GetId())
	default:
		return a.means == bySharedToken && a.role == RoleOperator
	}
}

// grantNow pairs the device without a review, in place of any request that it has waiting.
func (a *attempt) grantNow(request *pb.PairingRequest, method pb.PairingMethod) (err error) {
	if err := a.withdrawRequest(a.tx, a.deviceID); err != nil {
		return err
	}
	a.record, err = a.grant(a.tx, a.record, request, method, a.actor())
	return err
}

// admit lets in a device whose record allows it, and puts its token in the hello.
func (a *attempt) admit() error {
	r, t, now := a.record, a.record.live(a.role), a.tx.Now
	stored := t
	changed := t.Collectable || r.RemoteIP != a.remoteIP || !proto.Equal(r.Description, a.description) || now.Sub(r.LastSeen) >= lastSeenPrecision
	switch {
	case a.page:
		a.scopes = t.Scopes
	case a.means == bySetupCode && !covers(a.setup.operatorScopes(), t.Scopes):
		// A code must not fetch a token that is wider than itself.
		if err := errors.Join(a.endConnections(a.tx, r.ID, a.role), a.narrow(a.tx, r.ID, t.Scopes, a.scopes)); err != nil {
			return err
		}
		t = r.issue(a.role, a.scopes, now)
	case !covers(t.Scopes, a.scopes):
		t = r.issue(a.role, union(t.Scopes, a.scopes), now)
	}
	if a.means == byDeviceToken {
		changed = changed || now.Sub(t.LastUsed) >= lastSeenPrecision
		t.LastUsed = now
		a.tx.UseReserve() // so that an admin can sign in on a full disk
	}
	t.Collectable, r.RemoteIP, r.Description, r.LastSeen = false, a.remoteIP, a.description, now
	var err error
	switch {
	case t != stored:
		err = errors.Join(r.save(a.tx), a.note(a.tx, journal.DeviceTokenRotated, r, a.actor(), tokenDetails(t)))
	case changed:
		err = store.NoteDeviceSeen(a.tx, (*store.Device)(r), t)
	}
	if err != nil {
		return err
	}
	a.hello.DeviceId, a.hello.DeviceToken = r.ID, a.issued(r.ID, t)
	a.credentials = append(a.credentials, a.standing(r.ID, a.role))
	a.replaceTabs()
	if a.means == bySetupCode {
		return a.spendSetupCode()
	}
	return nil
}
