package grpcapi

import (
	"context"
	"strings"

	"google.golang.org/grpc/metadata"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/history"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

var _ = permit(table{
	pb.ApprovalService_RequestApproval_FullMethodName:    requesters.onlyWhenConfirmed(),
	pb.ApprovalService_GetApproval_FullMethodName:        {scope: access.ScopeApprovals, roles: []access.Role{access.Agent, access.Channel, access.Auditor}},
	pb.ApprovalService_WaitApproval_FullMethodName:       requesters,
	pb.ApprovalService_ResolveApproval_FullMethodName:    answerers,
	pb.ApprovalService_ConsumeApproval_FullMethodName:    requesters,
	pb.ApprovalService_CancelApproval_FullMethodName:     requesters,
	pb.ApprovalService_CancelRun_FullMethodName:          requesters,
	pb.ApprovalService_ListApprovals_FullMethodName:      answerers.orOwnRequests(),
	pb.ApprovalService_ListHistory_FullMethodName:        {scope: access.ScopeApprovals, roles: []access.Role{access.Auditor}, ownRequests: true},
	pb.ApprovalService_SubscribeApprovals_FullMethodName: operators.orOwnRequests(),
})

// Approvals serves ApprovalService.
type Approvals struct {
	pb.UnsafeApprovalServiceServer
	Service *lifecycle.Service
	History *history.Reader
}

func (a Approvals) RequestApproval(ctx context.Context, req *pb.RequestApprovalRequest) (*pb.RequestApprovalResponse, error) {
	return a.Service.Request(ctx, callerOf(ctx), req)
}

func (a Approvals) GetApproval(ctx context.Context, req *pb.GetApprovalRequest) (*pb.GetApprovalResponse, error) {
	response, err := a.Service.Get(ctx, callerOf(ctx), req)
	if err != nil {
		return nil, err
	}
	return response, a.History.NameGrants(ctx, response.Approval)
}

func (a Approvals) WaitApproval(ctx context.Context, req *pb.WaitApprovalRequest) (*pb.WaitApprovalResponse, error) {
	return a.Service.Wait(ctx, callerOf(ctx), req)
}

func (a Approvals) ResolveApproval(ctx context.Context, req *pb.ResolveApprovalRequest) (*pb.ResolveApprovalResponse, error) {
	return a.Service.Resolve(withSurface(ctx), req)
}

func (a Approvals) ConsumeApproval(ctx context.Context, req *pb.ConsumeApprovalRequest) (*pb.ConsumeApprovalResponse, error) {
	return a.Service.Consume(ctx, callerOf(ctx), req)
}

func (a Approvals) CancelApproval(ctx context.Context, req *pb.CancelApprovalRequest) (*pb.CancelApprovalResponse, error) {
	return a.Service.Cancel(withSurface(ctx), req)
}

func (a Approvals) CancelRun(ctx context.Context, req *pb.CancelRunRequest) (*pb.CancelRunResponse, error) {
	return a.Service.CancelRun(withSurface(ctx), req)
}

func (a Approvals) ListApprovals(ctx context.Context, req *pb.ListApprovalsRequest) (*pb.ListApprovalsResponse, error) {
	return a.Service.List(callerOf(ctx), req)
}

func (a Approvals) ListHistory(ctx context.Context, req *pb.ListHistoryRequest) (*pb.ListHistoryResponse, error) {
	if err := a.Service.ExpireOverdue(); err != nil {
		return nil, err
	}
	return a.History.List(ctx, callerOf(ctx), req)
}

func (a Approvals) SubscribeApprovals(req *pb.SubscribeApprovalsRequest, stream pb.ApprovalService_SubscribeApprovalsServer) error {
	return a.Service.Subscribe(stream.Context(), callerOf(stream.Context()), req, stream.Send)
}

// withSurface tells approvalctl from other holders of a token. The label carries no authority.
func withSurface(ctx context.Context) *access.Caller {
	caller := callerOf(ctx)
	if agents := metadata.ValueFromIncomingContext(ctx, "user-agent"); caller.TokenID != "" && len(agents) > 0 && strings.HasPrefix(agents[0], "approvalctl") {
		labelled := *caller
		labelled.Surface = "terminal"
		return &labelled
	}
	return caller
}

var _ = permit(table{
	pb.GrantService_PreviewGrant_FullMethodName: answerers,
	pb.GrantService_CreateGrant_FullMethodName:  admins,
	pb.GrantService_ListGrants_FullMethodName:   {scope: access.ScopeApprovals, roles: []access.Role{access.Channel, access.Auditor}},
	pb.GrantService_RevokeGrant_FullMethodName:  answerers,
})

// Grants serves GrantService.
type Grants struct {
	pb.UnsafeGrantServiceServer
	Service   *grants.Service
	Approvals *lifecycle.Service
}

func (g Grants) PreviewGrant(ctx context.Context, req *pb.PreviewGrantRequest) (*pb.PreviewGrantResponse, error) {
	return g.Approvals.PreviewGrant(ctx, callerOf(ctx), req)
}

func (g Grants) CreateGrant(ctx context.Context, req *pb.CreateGrantRequest) (*pb.CreateGrantResponse, error) {
	return g.Service.Create(callerOf(ctx), g.Approvals.Config(), req)
}

func (g Grants) ListGrants(ctx context.Context, req *pb.ListGrantsRequest) (*pb.ListGrantsResponse, error) {
	return g.Service.List(ctx, callerOf(ctx), g.Approvals.Config(), req)
}

func (g Grants) RevokeGrant(ctx context.Context, req *pb.RevokeGrantRequest) (*pb.RevokeGrantResponse, error) {
	return g.Service.Revoke(callerOf(ctx), g.Approvals.Config(), req)
}

var _ = permit(table{
	pb.SessionService_ReportSession_FullMethodName: {scope: access.ScopeAdmin, runtime: true, roles: []access.Role{access.Agent}},
})

// Sessions serves SessionService.
type Sessions struct {
	pb.UnsafeSessionServiceServer
	Service *sessions.Service
}

func (s Sessions) ReportSession(ctx context.Context, req *pb.ReportSessionRequest) (*pb.ReportSessionResponse, error) {
	return s.Service.Report(callerOf(ctx), req)
}
