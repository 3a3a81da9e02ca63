package grpcapi

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

var _ = permit(table{
	pb.SignInService_GetProvider_FullMethodName:   public,
	pb.SignInService_BeginSignIn_FullMethodName:   public,
	pb.SignInService_FinishSignIn_FullMethodName:  public,
	pb.SignInService_SignOut_FullMethodName:       operators,
	pb.SignInService_CheckProvider_FullMethodName: admins,
})
