package nodes

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const maxNameLength = 64

// approve makes surface the node's approved one, also on its open sockets.
func (s *Service) approve(tx *ledger.Tx, r *record, surface *pb.Surface) {
	r.Approved, r.ApprovedAt = surface, tx.Now
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, l := range s.links[r.ID] {
			l.approved = surface
		}
	})
}

// resolve ends the node's request or, for a removal, the node.
func (s *Service) resolve(tx *ledger.Tx, r *record, decision pb.SurfaceDecision) {
	event := &pb.NodeEvent{Event: &pb.NodeEvent_Resolved{Resolved: &pb.SurfaceResolution{
		RequestId: r.Request.GetId(), NodeId: r.ID, Decision: decision, Time: tx.Now.Proto(),
	}}}
	r.Request = nil
	tx.OnCommit(func() {
		s.publish(r.ID, event)
		if decision != pb.SurfaceDecision_SURFACE_DECISION_APPROVED {
			return
		}
		// A node publishes its tools again when it hears this.
		for _, conn := range s.Connections.OfDevice(r.ID) {
			if conn.Caller.Role == access.Node {
				conn.SendNodeEvent(event)
			}
		}
	})
}

// target says which node a change is for.
type target struct {
	matches func(*record) bool
	missing error
}

func byID(id string) target {
	return target{matches: func(r *record) bool { return r.ID == strings.TrimSpace(id) }, missing: errNoNode}
}

func byRequest(id string) target {
	return target{
		matches: func(r *record) bool { return r.Request != nil && r.Request.Id == strings.TrimSpace(id) },
		missing: fault.New(fault.NotFound, "no such surface request", "`approvalctl nodes` lists those that wait."),
	}
}

// change applies, logs and announces a change to a node that the caller manages.
func (s *Service) change(caller *access.Caller, t target, what string, apply func(*ledger.Tx, *record) error) (r *record, err error) {
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		all, err := store.Nodes(tx)
		if err != nil {
			return err
		}
		if found := slices.IndexFunc(all, t.matches); found >= 0 {
			r = all[found]
		}
		if r == nil || !manages(caller, r.ID) {
			return t.missing
		}
		err = apply(tx, r)
		tx.OnCommit(func() {
			s.Log.Info(what, zap.String("node", r.ID), zap.String("by", caller.Person(s.Names)))
			s.publishChange(r.ID)
		})
		return err
	})
	return r, err
}

// ApproveSurface makes a waiting surface the node's approved one.
func (s *Service) ApproveSurface(caller *access.Caller, req *pb.ApproveSurfaceRequest) (*pb.ApproveSurfaceResponse, error) {
	r, err := s.change(caller, byRequest(req.RequestId), "node surface approved", func(tx *ledger.Tx, r *record) error {
		for _, scope := range r.Request.RequiredScopes {
			if !caller.Has(scope) {
				return missingScope(scope)
			}
		}
		request := r.Request
		s.approve(tx, r, request.Surface)
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_APPROVED)
		return s.save(tx, r, journal.NodeApproved, surfaceDetails(request.Id, request.Surface))
	})
	if err != nil {
		return nil, err
	}
	return &pb.ApproveSurfaceResponse{Node: s.view(r, caller)}, nil
}

// RejectSurface drops a waiting surface.
func (s *Service) RejectSurface(caller *access.Caller, req *pb.RejectSurfaceRequest) (*pb.RejectSurfaceResponse, error) {
	r, err := s.change(caller, byRequest(req.RequestId), "node surface rejected", func(tx *ledger.Tx, r *record) error {
		request := r.Request
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REJECTED)
		return s.save(tx, r, journal.NodeRejected, surfaceDetails(request.Id, request.Surface))
	})
	if err != nil {
		return nil, err
	}
	return &pb.RejectSurfaceResponse{NodeId: r.ID}, nil
}

// RenameNode gives a node a name in place of its own.
func (s *Service) RenameNode(caller *access.Caller, req *pb.RenameNodeRequest) (*pb.RenameNodeResponse, error) {
	name := strings.TrimSpace(req.Name)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return nil, fault.Invalid("the name must be 1 to %d characters", maxNameLength)
	}
	r, err := s.change(caller, byID(req.NodeId), "node renamed", func(tx *ledger.Tx, r *record) error {
		before := shownName(r)
		if r.Name == sanitize.Escape(name) {
			return nil
		}
		r.Name = sanitize.Escape(name)
		return s.save(tx, r, journal.NodeRenamed, journal.Details{"before": before})
	})
	if err != nil {
		return nil, err
	}
	return &pb.RenameNodeResponse{Node: s.view(r, caller)}, nil
}

// RemoveNode takes the node role from a device.
func (s *Service) RemoveNode(caller *access.Caller, req *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	_, err := s.change(caller, byID(req.NodeId), "node removed", func(tx *ledger.Tx, r *record) error {
		if r.Request != nil {
			s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REJECTED)
		}
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REMOVED)
		if err := s.appendEntry(tx, r, journal.NodeRemoved, nil); err != nil {
			return err
		}
		return s.Devices.DropRole(tx, r.ID, devices.RoleNode)
	})
	return &pb.RemoveNodeResponse{}, err
}

func missingScope(scope string) error {
	return fault.New(fault.Forbidden, "missing scope: "+scope, "Ask an admin to do it.").With("missing_scope", scope)
}
