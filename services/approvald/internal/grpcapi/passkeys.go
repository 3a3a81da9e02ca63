package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/passkeys"
)

var _ = permit(table{
	pb.PasskeyService_CreatePasskeyCode_FullMethodName:         admins,
	pb.PasskeyService_BeginPasskeyRegistration_FullMethodName:  operators,
	pb.PasskeyService_FinishPasskeyRegistration_FullMethodName: operators,
	pb.PasskeyService_BeginPasskeyAssertion_FullMethodName:     operators,
	pb.PasskeyService_ListPasskeys_FullMethodName:              operators,
	pb.PasskeyService_RemovePasskey_FullMethodName:             operators,
})

// Passkeys serves PasskeyService.
type Passkeys struct {
	pb.UnsafePasskeyServiceServer
	Service   *passkeys.Service
	Approvals *lifecycle.Service
}

func (p Passkeys) CreatePasskeyCode(ctx context.Context, req *pb.CreatePasskeyCodeRequest) (*pb.CreatePasskeyCodeResponse, error) {
	return p.Service.CreateCode(withSurface(ctx), req)
}

func (p Passkeys) BeginPasskeyRegistration(ctx context.Context, req *pb.BeginPasskeyRegistrationRequest) (*pb.BeginPasskeyRegistrationResponse, error) {
	return p.Service.BeginRegistration(callerOf(ctx), req)
}

func (p Passkeys) FinishPasskeyRegistration(ctx context.Context, req *pb.FinishPasskeyRegistrationRequest) (*pb.FinishPasskeyRegistrationResponse, error) {
	return p.Service.FinishRegistration(callerOf(ctx), req)
}

func (p Passkeys) BeginPasskeyAssertion(ctx context.Context, req *pb.BeginPasskeyAssertionRequest) (*pb.BeginPasskeyAssertionResponse, error) {
	return p.Service.BeginAssertion(ctx, callerOf(ctx), req)
}

func (p Passkeys) ListPasskeys(ctx context.Context, req *pb.ListPasskeysRequest) (*pb.ListPasskeysResponse, error) {
	return p.Service.List(ctx, callerOf(ctx), req)
}

func (p Passkeys) RemovePasskey(ctx context.Context, req *pb.RemovePasskeyRequest) (*pb.RemovePasskeyResponse, error) {
	return p.Service.Remove(withSurface(ctx), req, p.Approvals.PasskeyRemoved)
}
