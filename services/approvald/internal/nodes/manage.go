package nodes

import (
	"context"
	"strings"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const maxNameLength = 64

// approve makes surface the node's approved one, also on its open sockets.
func (s *Service) approve(tx *ledger.Tx, r *record, surface *pb.Surface) {
	r.approved, r.approvedAt = surface, tx.Now
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, l := range s.links[r.id] {
			l.approved = surface
		}
	})
}

// resolve ends the node's request or, for a removal, the node.
func (s *Service) resolve(tx *ledger.Tx, r *record, decision pb.SurfaceDecision) {
	event := &pb.NodeEvent{Event: &pb.NodeEvent_Resolved{Resolved: &pb.SurfaceResolution{
		RequestId: r.request.GetId(), NodeId: r.id, Decision: decision, Time: tx.Now.Proto(),
	}}}
	r.request = nil
	tx.OnCommit(func() {
		s.publish(r.id, event)
		if decision != pb.SurfaceDecision_SURFACE_DECISION_APPROVED {
			return
		}
		// A node publishes its tools again when it hears this.
		for _, conn := range s.Connections.OfDevice(r.id) {
			if conn.Caller.Role == access.Node {
				conn.SendNodeEvent(event)
			}
		}
	})
}

// target says which node a change is for.
type target struct {
	condition, value string
	missing          error
}

func byID(id string) target { return target{`AND device_id = ?`, id, errNoNode} }

func byRequest(id string) target {
	return target{`AND request ->> 'id' = ?`, id, fault.New(fault.NotFound, "no such surface request", "`approvalctl nodes` lists those that wait.")}
}

// change applies, logs and announces a change to a node that the caller manages.
func (s *Service) change(ctx context.Context, t target, what string, apply func(*ledger.Tx, *record) error) (r *record, err error) {
	caller := access.FromContext(ctx)
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if r, err = ledger.One(tx, scanRecord, selectRecords+t.condition, strings.TrimSpace(t.value)); err != nil {
			return err
		}
		if r == nil || !manages(caller, r.id) {
			return t.missing
		}
		err = apply(tx, r)
		tx.OnCommit(func() {
			s.Log.Info(what, zap.String("node", r.id), zap.String("by", caller.Person(s.Approvals.Names)))
			s.publishChange(r.id)
		})
		return err
	})
	return r, err
}

// ApproveSurface implements NodeService.
func (s *Service) ApproveSurface(ctx context.Context, req *pb.ApproveSurfaceRequest) (*pb.ApproveSurfaceResponse, error) {
	caller := access.FromContext(ctx)
	r, err := s.change(ctx, byRequest(req.RequestId), "node surface approved", func(tx *ledger.Tx, r *record) error {
		for _, scope := range r.request.RequiredScopes {
			if !caller.Has(scope) {
				return missingScope(scope)
			}
		}
		s.approve(tx, r, r.request.Surface)
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_APPROVED)
		return r.save(tx)
	})
	if err != nil {
		return nil, err
	}
	return &pb.ApproveSurfaceResponse{Node: s.view(r, caller)}, nil
}

// RejectSurface implements NodeService.
func (s *Service) RejectSurface(ctx context.Context, req *pb.RejectSurfaceRequest) (*pb.RejectSurfaceResponse, error) {
	r, err := s.change(ctx, byRequest(req.RequestId), "node surface rejected", func(tx *ledger.Tx, r *record) error {
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REJECTED)
		return r.save(tx)
	})
	if err != nil {
		return nil, err
	}
	return &pb.RejectSurfaceResponse{NodeId: r.id}, nil
}

// RenameNode implements NodeService.
func (s *Service) RenameNode(ctx context.Context, req *pb.RenameNodeRequest) (*pb.RenameNodeResponse, error) {
	name := strings.TrimSpace(req.Name)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return nil, fault.Invalid("the name must be 1 to %d characters", maxNameLength)
	}
	r, err := s.change(ctx, byID(req.NodeId), "node renamed", func(tx *ledger.Tx, r *record) error {
		r.name = sanitize.Escape(name)
		return r.save(tx)
	})
	if err != nil {
		return nil, err
	}
	return &pb.RenameNodeResponse{Node: s.view(r, access.FromContext(ctx))}, nil
}

// RemoveNode implements NodeService.
func (s *Service) RemoveNode(ctx context.Context, req *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	_, err := s.change(ctx, byID(req.NodeId), "node removed", func(tx *ledger.Tx, r *record) error {
		if r.request != nil {
			s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REJECTED)
		}
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REMOVED)
		return s.Devices.DropRole(tx, r.id, devices.RoleNode)
	})
	return &pb.RemoveNodeResponse{}, err
}

func missingScope(scope string) error {
	return fault.New(fault.Forbidden, "missing scope: "+scope, "Ask an admin to do it.").With("missing_scope", scope)
}
