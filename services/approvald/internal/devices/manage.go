package devices

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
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

// checkNodeOwner keeps a node, or any other device that is no admin, from renaming or removing a node.
func checkNodeOwner(caller *access.Caller, r *record) error {
	if r.Tokens[RoleNode] != nil && caller.ByDeviceToken && !caller.IsAdmin() {
		return needsAdmin("rename or remove a node")
	}
	return nil
}

// ListDevices returns the devices and pairing requests that the caller manages.
func (s *Service) ListDevices(ctx context.Context, caller *access.Caller) (*pb.ListDevicesResponse, error) {
	reader := s.Ledger.Reader(ctx)
	// Requests are read first, so that one approved meanwhile shows twice rather than not at all.
	pending, err := store.PairingRequests(reader, s.Ledger.Reading())
	if err != nil {
		return nil, err
	}
	response := &pb.ListDevicesResponse{
		Pending: slices.DeleteFunc(pending, func(request *pb.PairingRequest) bool { return !Manages(caller, request.GetDeviceId()) }),
	}
	paired, err := store.Devices(reader)
	for _, device := range paired {
		if Manages(caller, device.ID) {
			response.Devices = append(response.Devices, s.view((*record)(device)))
		}
	}
	return response, err
}

// onRequest runs a change to a pending request that the caller manages.
func (s *Service) onRequest(caller *access.Caller, id string, change func(*ledger.Tx, *pb.PairingRequest) error) error {
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		request, err := store.PairingRequest(tx, strings.TrimSpace(id))
		if err != nil {
			return err
		}
		if request == nil || !Manages(caller, request.GetDeviceId()) {
			return errNoRequest
		}
		return change(tx, request)
	})
}

// ApprovePairing grants what a pairing request asks for.
func (s *Service) ApprovePairing(caller *access.Caller, call *pb.ApprovePairingRequest) (*pb.ApprovePairingResponse, error) {
	var r *record
	err := s.onRequest(caller, call.GetRequestId(), func(tx *ledger.Tx, request *pb.PairingRequest) (err error) {
		if err := checkAuthority(caller, request.GetRoles(), request.GetScopes()); err != nil {
			return err
		}
		if call.GetReviewer() != "" {
			if !caller.IsAdmin() {
				return needsAdmin("name a device's reviewer")
			}
			if err := s.People.Enrol(tx, access.Identity{ID: request.GetDeviceId()}, call.GetReviewer()); err != nil {
				return err
			}
		}
		if r, err = readRecord(tx, request.GetDeviceId()); err != nil {
			return err
		}
		r, err = s.grant(tx, r, request, pb.PairingMethod_PAIRING_METHOD_OWNER, theCaller)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &pb.ApprovePairingResponse{Device: s.view(r)}, nil
}

// RejectPairing drops a pairing request.
func (s *Service) RejectPairing(caller *access.Caller, call *pb.RejectPairingRequest) (*pb.RejectPairingResponse, error) {
	response := &pb.RejectPairingResponse{}
	err := s.onRequest(caller, call.GetRequestId(), func(tx *ledger.Tx, request *pb.PairingRequest) error {
		response.DeviceId = request.GetDeviceId()
		asking := &record{ID: request.GetDeviceId(), Description: request.GetDescription()}
		return errors.Join(s.note(tx, journal.DeviceRejected, asking, theCaller, requestDetails(request)), s.closeRequest(tx, request, false))
	})
	return response, err
}

// onDevice runs a change to a device that the caller manages, and announces it.
func (s *Service) onDevice(caller *access.Caller, id string, change func(*ledger.Tx, *record) error) error {
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		r, err := readRecord(tx, strings.TrimSpace(id))
		if err != nil {
			return err
		}
		if r == nil || !Manages(caller, r.ID) {
			return errNoDevice
		}
		s.announceChange(tx, r.ID)
		return change(tx, r)
	})
}

func (s *Service) announceChange(tx *ledger.Tx, deviceID string) {
	s.announce(tx, deviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_ChangedDeviceId{ChangedDeviceId: deviceID}})
}

// RenameDevice gives a device a label, and one that has no reviewer a reviewer.
func (s *Service) RenameDevice(caller *access.Caller, call *pb.RenameDeviceRequest) (*pb.RenameDeviceResponse, error) {
	label := strings.TrimSpace(call.GetLabel())
	if label == "" && call.GetReviewer() == "" || utf8.RuneCountInString(label) > maxLabelLength {
		return nil, fault.Invalid("label must be 1 to %d characters", maxLabelLength)
	}
	response := &pb.RenameDeviceResponse{}
	err := s.onDevice(caller, call.GetDeviceId(), func(tx *ledger.Tx, r *record) error {
		if err := checkNodeOwner(caller, r); err != nil {
			return err
		}
		if err := s.nameReviewer(tx, r, call.GetReviewer()); err != nil {
			return err
		}
		was := r.name()
		r.Label = cmp.Or(sanitize.Escape(label), r.Label)
		response.Device = s.view(r)
		return errors.Join(r.save(tx), s.note(tx, journal.DeviceRenamed, r, theCaller, journal.Details{"was": was}))
	})
	return response, err
}

// nameReviewer never moves a device from one person to another, or one holder could vote as both.
func (s *Service) nameReviewer(tx *ledger.Tx, r *record, reviewer string) error {
	switch {
	case reviewer == "":
		return nil
	case !tx.Caller.IsAdmin():
		return needsAdmin("name a device's reviewer")
	case r.live(RoleOperator) == nil:
		return errNoRole
	case s.reviewerOf(r.ID) != "":
		return fault.New(fault.Conflict, "the device already answers as "+s.reviewerOf(r.ID), "Remove it, and pair it again with an invite for the other person.")
	}
	return s.People.Enrol(tx, access.Identity{ID: r.ID}, reviewer)
}

// RemoveDevice unpairs a device that the caller manages.
func (s *Service) RemoveDevice(caller *access.Caller, call *pb.RemoveDeviceRequest) (*pb.RemoveDeviceResponse, error) {
	return &pb.RemoveDeviceResponse{}, s.onDevice(caller, call.GetDeviceId(), func(tx *ledger.Tx, r *record) error {
		if err := checkNodeOwner(caller, r); err != nil {
			return err
		}
		return s.remove(tx, journal.DeviceRemoved, r)
	})
}

// unpair removes a device that may already be gone.
func (s *Service) unpair(tx *ledger.Tx, deviceID string) error {
	r, err := readRecord(tx, deviceID)
	if r == nil {
		return err
	}
	s.announceChange(tx, deviceID)
	return s.remove(tx, journal.DeviceRemoved, r)
}

func (s *Service) remove(tx *ledger.Tx, what journal.Type, r *record) error {
	if err := s.note(tx, what, r, theCaller, nil); err != nil {
		return err
	}
	if err := s.People.Forget(tx, access.Identity{ID: r.ID}); err != nil {
		return err
	}
	return s.forget(tx, r.ID)
}

// DropRole takes one role from a device, and removes a device that has no other. The journal entry is the caller's to append.
func (s *Service) DropRole(tx *ledger.Tx, deviceID, role string) error {
	r, err := readRecord(tx, deviceID)
	if err != nil || r == nil || r.Tokens[role] == nil {
		return err
	}
	s.announceChange(tx, deviceID)
	if len(r.Tokens) == 1 {
		if err := s.People.Forget(tx, access.Identity{ID: deviceID}); err != nil {
			return err
		}
		return s.forget(tx, deviceID)
	}
	if err := errors.Join(s.endConnections(tx, deviceID, role), s.narrow(tx, deviceID, r.Tokens[role].Scopes, nil)); err != nil {
		return err
	}
	return store.DeleteDeviceToken(tx, deviceID, role)
}

// forget deletes a device, with all that rests on it.
func (s *Service) forget(tx *ledger.Tx, deviceID string) error {
	if err := errors.Join(s.endConnections(tx, deviceID, RoleOperator), s.endConnections(tx, deviceID, RoleNode), s.Cascade.DeviceRevoked(tx, deviceID)); err != nil {
		return err
	}
	if err := s.withdrawRequest(tx, deviceID); err != nil {
		return err
	}
	return store.DeleteDevice(tx, deviceID)
}
