package devices

import (
	"errors"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// onToken runs a change that voids one of a device's tokens, and saves the device.
func (s *Service) onToken(caller *access.Caller, deviceID, role string, what journal.Type, change func(*ledger.Tx, *record, *token) error) error {
	return s.onDevice(caller, deviceID, func(tx *ledger.Tx, r *record) error {
		t := r.Tokens[strings.TrimSpace(role)]
		if t == nil {
			return errNoRole
		}
		if err := checkAuthority(caller, []string{t.Role}, t.Scopes); err != nil {
			return err
		}
		before := *t
		if err := change(tx, r, t); err != nil {
			return err
		}
		after := r.Tokens[t.Role]
		if after.Salt == before.Salt && after.Revoked == before.Revoked {
			return nil
		}
		if err := s.note(tx, what, r, theCaller, tokenDetails(after)); err != nil {
			return err
		}
		return errors.Join(s.endConnections(tx, r.ID, t.Role), s.narrow(tx, r.ID, t.Scopes, r.liveScopes(t.Role)), r.save(tx))
	})
}

// RotateDeviceToken replaces the token of one role.
func (s *Service) RotateDeviceToken(caller *access.Caller, call *pb.RotateDeviceTokenRequest) (*pb.RotateDeviceTokenResponse, error) {
	response := &pb.RotateDeviceTokenResponse{}
	err := s.onToken(caller, call.GetDeviceId(), call.GetRole(), journal.DeviceTokenRotated, func(tx *ledger.Tx, r *record, old *token) error {
		scopes := old.Scopes
		if len(call.GetScopes()) > 0 {
			scopes = wellFormed(call.GetScopes())
			if old.Role == RoleNode || !covers(scopes, call.GetScopes()) || !covers(r.Scopes, scopes) {
				return fault.New(fault.InvalidRequest, "those scopes are not approved for this device and role", "Have the device ask for them, and approve that.")
			}
		}
		if err := checkAuthority(caller, nil, scopes); err != nil {
			return err
		}
		issued := r.issue(old.Role, scopes, tx.Now)
		response.Token = tokenProto(issued)
		if caller.ByDeviceToken && caller.DeviceID == r.ID {
			response.Secret = s.secret(r.ID, issued)
		}
		return nil
	})
	return response, err
}

// RevokeDeviceToken ends the token of one role.
func (s *Service) RevokeDeviceToken(caller *access.Caller, call *pb.RevokeDeviceTokenRequest) (*pb.RevokeDeviceTokenResponse, error) {
	response := &pb.RevokeDeviceTokenResponse{}
	err := s.onToken(caller, call.GetDeviceId(), call.GetRole(), journal.DeviceTokenRevoked, func(tx *ledger.Tx, _ *record, t *token) error {
		if t.Revoked == 0 {
			t.Revoked = tx.Now
		}
		response.Token = tokenProto(t)
		return nil
	})
	return response, err
}
