package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/signin"
)

var _ = permit(table{
	pb.SignInService_GetProvider_FullMethodName:   public,
	pb.SignInService_BeginSignIn_FullMethodName:   public,
	pb.SignInService_FinishSignIn_FullMethodName:  public,
	pb.SignInService_SignOut_FullMethodName:       operators,
	pb.SignInService_CheckProvider_FullMethodName: admins,
})

// SignIn serves SignInService.
type SignIn struct {
	pb.UnsafeSignInServiceServer
	Service     *signin.Service
	Unconfirmed Unconfirmed
}

func (s SignIn) GetProvider(context.Context, *pb.GetProviderRequest) (*pb.GetProviderResponse, error) {
	return &pb.GetProviderResponse{Name: s.Service.ProviderName()}, nil
}

func (s SignIn) BeginSignIn(ctx context.Context, req *pb.BeginSignInRequest) (*pb.BeginSignInResponse, error) {
	return s.Service.Begin(ctx, req)
}

func (s SignIn) FinishSignIn(ctx context.Context, req *pb.FinishSignInRequest) (*pb.FinishSignInResponse, error) {
	// A ledger that waits for confirmation may not know who has been removed.
	if s.Unconfirmed() {
		return nil, errUnconfirmed
	}
	return s.Service.Finish(ctx, req)
}

func (s SignIn) SignOut(ctx context.Context, _ *pb.SignOutRequest) (*pb.SignOutResponse, error) {
	return &pb.SignOutResponse{}, s.Service.SignOut(callerOf(ctx))
}

func (s SignIn) CheckProvider(ctx context.Context, _ *pb.CheckProviderRequest) (*pb.CheckProviderResponse, error) {
	return s.Service.Check(ctx)
}
