package devices

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const maxLabelLength = 64

var (
	errNoRequest = fault.New(fault.NotFound, "no such pairing request", "Requests last 5 minutes; `approvalctl devices` lists them.")
	errNoDevice  = fault.New(fault.NotFound, "no such device", "`approvalctl devices` lists them.")
	errNoRole    = fault.New(fault.NotFound, "the device is not paired in that role", "`approvalctl devices` lists each device's roles.")
)

func needsAdmin(what string) error {
	return fault.New(fault.Forbidden, "only an admin may "+what, "Ask an admin, or use `approvalctl devices` on approvald's machine.")
}

// checkAuthority keeps a caller from handing out or taking away more than it holds.
func checkAuthority(caller *access.Caller, roles, scopes []string) error {
	switch {
	case slices.Contains(roles, RoleNode) && !caller.IsAdmin():
		return needsAdmin("decide about a node")
	case !covers(caller.Scopes, scopes):
		return needsAdmin("decide about scopes that the caller does not hold")
	}
	return nil
}

// ListDevices implements DeviceService.
func (s *Service) ListDevices(ctx context.Context, _ *pb.ListDevicesRequest) (*pb.ListDevicesResponse, error) {
	caller, reader := access.FromContext(ctx), s.Ledger.Reader(ctx)
	// Requests are read first, so that one approved meanwhile shows twice rather than not at all.
	pending, err := ledger.All(reader, scanRequest, `SELECT request FROM pairing_requests WHERE expires_at_ms > ? ORDER BY expires_at_ms DESC`, s.Ledger.Clock())
	if err != nil {
		return nil, err
	}
	response := &pb.ListDevicesResponse{
		Pending: slices.DeleteFunc(pending, func(request *pb.PairingRequest) bool { return !Manages(caller, request.GetDeviceId()) }),
	}
	records, err := readRecords(reader, selectRecords+`ORDER BY approved_at_ms DESC, device_id`)
	for _, r := range records {
		if Manages(caller, r.id) {
			response.Devices = append(response.Devices, s.view(r))
		}
	}
	return response, err
}

// onRequest runs a change to a pending request that the caller manages.
func (s *Service) onRequest(ctx context.Context, id string, change func(*ledger.Tx, *access.Caller, *pb.PairingRequest) error) error {
	return s.write(ctx, func(tx *ledger.Tx, caller *access.Caller) error {
		request, err := ledger.One(tx, scanRequest, `SELECT request FROM pairing_requests WHERE request_id = ? AND expires_at_ms > ?`, strings.TrimSpace(id), tx.Clock)
		if err != nil {
			return err
		}
		if request == nil || !Manages(caller, request.GetDeviceId()) {
			return errNoRequest
		}
		return change(tx, caller, request)
	})
}

// ApprovePairing implements DeviceService.
func (s *Service) ApprovePairing(ctx context.Context, call *pb.ApprovePairingRequest) (*pb.ApprovePairingResponse, error) {
	var r *record
	err := s.onRequest(ctx, call.GetRequestId(), func(tx *ledger.Tx, caller *access.Caller, request *pb.PairingRequest) (err error) {
		if err := checkAuthority(caller, request.GetRoles(), request.GetScopes()); err != nil {
			return err
		}
		if call.GetReviewer() != "" {
			if !caller.IsAdmin() {
				return needsAdmin("name a device's reviewer")
			}
			if err := s.Reviewers.Enrol(tx, access.Identity{ID: request.GetDeviceId()}, call.GetReviewer()); err != nil {
				return err
			}
		}
		if r, err = readRecord(tx, request.GetDeviceId()); err != nil {
			return err
		}
		s.audit(tx, "pairing approved", request.GetDeviceId(), zap.String("by", caller.Person(s.Reviewers)))
		r, err = s.grant(tx, r, request, pb.PairingMethod_PAIRING_METHOD_OWNER)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &pb.ApprovePairingResponse{Device: s.view(r)}, nil
}

// RejectPairing implements DeviceService.
func (s *Service) RejectPairing(ctx context.Context, call *pb.RejectPairingRequest) (*pb.RejectPairingResponse, error) {
	response := &pb.RejectPairingResponse{}
	err := s.onRequest(ctx, call.GetRequestId(), func(tx *ledger.Tx, caller *access.Caller, request *pb.PairingRequest) error {
		response.DeviceId = request.GetDeviceId()
		s.audit(tx, "pairing rejected", request.GetDeviceId(), zap.String("by", caller.Person(s.Reviewers)))
		return s.closeRequest(tx, request, false)
	})
	return response, err
}

// onDevice runs a change to a device that the caller manages, and logs and announces it.
func (s *Service) onDevice(ctx context.Context, id, what string, change func(*ledger.Tx, *access.Caller, *record) error) error {
	return s.write(ctx, func(tx *ledger.Tx, caller *access.Caller) error {
		r, err := readRecord(tx, strings.TrimSpace(id))
		if err != nil {
			return err
		}
		if r == nil || !Manages(caller, r.id) {
			return errNoDevice
		}
		if r.tokens[RoleNode] != nil && caller.ByDeviceToken && !caller.IsAdmin() && (what == renamed || what == removed) {
			return needsAdmin("rename or remove a node")
		}
		s.audit(tx, what, r.id, zap.String("by", caller.Person(s.Reviewers)))
		s.announceChange(tx, r.id)
		return change(tx, caller, r)
	})
}

const renamed, removed = "device renamed", "device removed"

func (s *Service) announceChange(tx *ledger.Tx, deviceID string) {
	s.announce(tx, deviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_ChangedDeviceId{ChangedDeviceId: deviceID}})
}

// RenameDevice implements DeviceService.
func (s *Service) RenameDevice(ctx context.Context, call *pb.RenameDeviceRequest) (*pb.RenameDeviceResponse, error) {
	label := strings.TrimSpace(call.GetLabel())
	if label == "" || utf8.RuneCountInString(label) > maxLabelLength {
		return nil, fault.Invalid("label must be 1 to %d characters", maxLabelLength)
	}
	response := &pb.RenameDeviceResponse{}
	err := s.onDevice(ctx, call.GetDeviceId(), renamed, func(tx *ledger.Tx, _ *access.Caller, r *record) error {
		r.label = sanitize.Escape(label)
		response.Device = s.view(r)
		return r.save(tx)
	})
	return response, err
}

// RemoveDevice implements DeviceService.
func (s *Service) RemoveDevice(ctx context.Context, call *pb.RemoveDeviceRequest) (*pb.RemoveDeviceResponse, error) {
	return &pb.RemoveDeviceResponse{}, s.onDevice(ctx, call.GetDeviceId(), removed, func(tx *ledger.Tx, _ *access.Caller, r *record) error {
		if err := s.Reviewers.Forget(tx, access.Identity{ID: r.id}); err != nil {
			return err
		}
		return s.forget(tx, r.id)
	})
}

// Unpair removes a device whose reviewer is being removed. Merely unnamed, it could still answer
// every request that has no reviewer list.
func (s *Service) Unpair(tx *ledger.Tx, identity access.Identity) error {
	if identity.Channel != "" {
		return nil
	}
	s.audit(tx, removed, identity.ID)
	s.announceChange(tx, identity.ID)
	return s.forget(tx, identity.ID)
}

// DropRole takes one role from a device, and removes a device that has no other.
func (s *Service) DropRole(tx *ledger.Tx, deviceID, role string) error {
	r, err := readRecord(tx, deviceID)
	if err != nil || r == nil || r.tokens[role] == nil {
		return err
	}
	s.announceChange(tx, deviceID)
	if len(r.tokens) == 1 {
		if err := s.Reviewers.Forget(tx, access.Identity{ID: deviceID}); err != nil {
			return err
		}
		return s.forget(tx, deviceID)
	}
	if err := errors.Join(s.endConnections(tx, deviceID, role), s.narrow(tx, deviceID, r.tokens[role].scopes, nil)); err != nil {
		return err
	}
	_, err = tx.Exec(`DELETE FROM device_tokens WHERE device_id = ? AND role = ?`, deviceID, role)
	return err
}

// forget deletes a device. Tables that refer to it cascade.
func (s *Service) forget(tx *ledger.Tx, deviceID string) error {
	if err := errors.Join(s.endConnections(tx, deviceID, RoleOperator), s.endConnections(tx, deviceID, RoleNode), s.revoked(tx, deviceID)); err != nil {
		return err
	}
	if err := s.withdrawRequest(tx, deviceID); err != nil {
		return err
	}
	_, err := tx.Exec(`DELETE FROM devices WHERE device_id = ?`, deviceID)
	return err
}

// onToken runs a change that voids one of a device's tokens, and saves the device.
func (s *Service) onToken(ctx context.Context, deviceID, role, what string, change func(*ledger.Tx, *access.Caller, *record, *token) error) error {
	return s.onDevice(ctx, deviceID, what, func(tx *ledger.Tx, caller *access.Caller, r *record) error {
		t := r.tokens[strings.TrimSpace(role)]
		if t == nil {
			return errNoRole
		}
		if err := checkAuthority(caller, []string{t.role}, t.scopes); err != nil {
			return err
		}
		if err := change(tx, caller, r, t); err != nil {
			return err
		}
		return errors.Join(s.endConnections(tx, r.id, t.role), s.narrow(tx, r.id, t.scopes, r.liveScopes(t.role)), r.save(tx))
	})
}

// RotateDeviceToken implements DeviceService.
func (s *Service) RotateDeviceToken(ctx context.Context, call *pb.RotateDeviceTokenRequest) (*pb.RotateDeviceTokenResponse, error) {
	response := &pb.RotateDeviceTokenResponse{}
	err := s.onToken(ctx, call.GetDeviceId(), call.GetRole(), "device token rotated", func(tx *ledger.Tx, caller *access.Caller, r *record, old *token) error {
		scopes := old.scopes
		if len(call.GetScopes()) > 0 {
			if scopes = wellFormed(call.GetScopes()); old.role == RoleNode || !covers(scopes, call.GetScopes()) || !covers(r.scopes, scopes) {
				return fault.New(fault.InvalidRequest, "those scopes are not approved for this device and role", "Have the device ask for them, and approve that.")
			}
		}
		if err := checkAuthority(caller, nil, scopes); err != nil {
			return err
		}
		issued := r.issue(old.role, scopes, tx.Now)
		if response.Token = issued.proto(); caller.ByDeviceToken && caller.DeviceID == r.id {
			response.Secret = s.secret(r.id, issued)
		}
		return nil
	})
	return response, err
}

// RevokeDeviceToken implements DeviceService.
func (s *Service) RevokeDeviceToken(ctx context.Context, call *pb.RevokeDeviceTokenRequest) (*pb.RevokeDeviceTokenResponse, error) {
	response := &pb.RevokeDeviceTokenResponse{}
	err := s.onToken(ctx, call.GetDeviceId(), call.GetRole(), "device token revoked", func(tx *ledger.Tx, _ *access.Caller, _ *record, t *token) error {
		if t.revoked == 0 {
			t.revoked = tx.Now
		}
		response.Token = t.proto()
		return nil
	})
	return response, err
}
