package lifecycle

import (
	"context"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// justSpent is how long an allow still vouches for the use that it was spent on.
const justSpent = 5 * time.Minute

// Screen says whether an action has to be requested although its requester would not ask. It writes nothing.
func (s *Service) Screen(ctx context.Context, caller *access.Caller, req *pb.ScreenActionRequest) (*pb.ScreenActionResponse, error) {
	if err := s.Limits.Admit("screenings", caller); err != nil {
		return nil, err
	}
	prepared, err := action.Prepare(action.Context{Key: s.Key, Names: s.Names, NodeName: s.NodeName}, caller, &pb.RequestApprovalRequest{Action: req.Action})
	if err != nil {
		return nil, err
	}
	if req.PlainRead {
		// The hook has already looked at a command's files, and sends no word on its parts.
		prepared.Call.Recalled = prepared.Call.Kind == pb.Kind_KIND_EXEC
		return &pb.ScreenActionResponse{NeedsApproval: policy.NamesRead(s.Config(), prepared.Call)}, nil
	}
	response := &pb.ScreenActionResponse{NeedsApproval: policy.NeedsApproval(s.Config(), prepared.Call, prepared.Breach)}
	if req.SpentId == "" {
		return response, nil
	}
	r, err := s.find(s.Ledger.Reader(ctx), req.SpentId)
	if err != nil {
		return nil, err
	}
	response.JustSpent = r != nil && r.Requester.Is(caller) && r.Consumed != 0 && s.Ledger.Now().Sub(r.Consumed).Abs() < justSpent &&
		r.CheckBinding(prepared.Record.Binding) == nil
	return response, nil
}
