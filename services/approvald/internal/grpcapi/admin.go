package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/identity"
)

var _ = permit(table{
	pb.AdminService_CreateToken_FullMethodName:       admins,
	pb.AdminService_ListTokens_FullMethodName:        admins,
	pb.AdminService_RevokeToken_FullMethodName:       admins,
	pb.AdminService_CreateInvite_FullMethodName:      admins,
	pb.AdminService_ListInvites_FullMethodName:       admins,
	pb.AdminService_RevokeInvite_FullMethodName:      admins,
	pb.AdminService_ListReviewers_FullMethodName:     admins,
	pb.AdminService_GetReviewer_FullMethodName:       admins,
	pb.AdminService_RemoveReviewer_FullMethodName:    admins,
	pb.AdminService_ReinstateReviewer_FullMethodName: admins,
})

// Admin serves AdminService.
type Admin struct {
	pb.UnsafeAdminServiceServer
	Tokens *identity.Tokens
	People *identity.People
}

func (a Admin) CreateToken(ctx context.Context, req *pb.CreateTokenRequest) (*pb.CreateTokenResponse, error) {
	return a.Tokens.Create(callerOf(ctx), req)
}

func (a Admin) ListTokens(ctx context.Context, _ *pb.ListTokensRequest) (*pb.ListTokensResponse, error) {
	return a.Tokens.List(ctx)
}

func (a Admin) RevokeToken(ctx context.Context, req *pb.RevokeTokenRequest) (*pb.RevokeTokenResponse, error) {
	return a.Tokens.Revoke(callerOf(ctx), req)
}

func (a Admin) CreateInvite(ctx context.Context, req *pb.CreateInviteRequest) (*pb.CreateInviteResponse, error) {
	return a.People.CreateInvite(callerOf(ctx), req)
}

func (a Admin) ListInvites(ctx context.Context, _ *pb.ListInvitesRequest) (*pb.ListInvitesResponse, error) {
	return a.People.ListInvites(ctx)
}

func (a Admin) RevokeInvite(ctx context.Context, req *pb.RevokeInviteRequest) (*pb.RevokeInviteResponse, error) {
	return a.People.RevokeInvite(callerOf(ctx), req)
}

func (a Admin) ListReviewers(ctx context.Context, _ *pb.ListReviewersRequest) (*pb.ListReviewersResponse, error) {
	return a.People.List(ctx)
}

func (a Admin) GetReviewer(ctx context.Context, req *pb.GetReviewerRequest) (*pb.GetReviewerResponse, error) {
	person, err := a.People.Get(ctx, req.Name)
	return &pb.GetReviewerResponse{Reviewer: person}, err
}

func (a Admin) RemoveReviewer(ctx context.Context, req *pb.RemoveReviewerRequest) (*pb.RemoveReviewerResponse, error) {
	return a.People.Remove(ctx, callerOf(ctx), req)
}

func (a Admin) ReinstateReviewer(ctx context.Context, req *pb.ReinstateReviewerRequest) (*pb.ReinstateReviewerResponse, error) {
	return a.People.Reinstate(ctx, callerOf(ctx), req)
}
