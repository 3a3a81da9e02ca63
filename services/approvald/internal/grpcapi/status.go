package grpcapi

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

var codeOf = map[pb.ErrorReason]codes.Code{
	fault.InvalidRequest:  codes.InvalidArgument,
	fault.InvalidID:       codes.InvalidArgument,
	fault.TooLarge:        codes.InvalidArgument,
	fault.LimitReached:    codes.ResourceExhausted,
	fault.Unauthenticated: codes.Unauthenticated,
	fault.Forbidden:       codes.PermissionDenied,
	fault.NotFound:        codes.NotFound,
	fault.AlreadyExists:   codes.AlreadyExists,
	fault.AmbiguousID:     codes.InvalidArgument,
	fault.NotOffered:      codes.InvalidArgument,
	fault.NotAllowed:      codes.FailedPrecondition,
	fault.AlreadyConsumed: codes.FailedPrecondition,
	fault.BindingMismatch: codes.FailedPrecondition,
	fault.AllowLapsed:     codes.FailedPrecondition,
	fault.EpochEnded:      codes.FailedPrecondition,
	fault.Resync:          codes.Aborted,
	fault.ShuttingDown:    codes.Unavailable,
	fault.Storage:         codes.Unavailable,
	fault.Internal:        codes.Internal,
	fault.NotAReviewer:    codes.PermissionDenied,
	fault.InvalidInvite:   codes.PermissionDenied,
	fault.Conflict:        codes.FailedPrecondition,
	fault.NodeUnavailable: codes.FailedPrecondition,
	fault.NodeFailed:      codes.Aborted,
	fault.CannotAllow:     codes.PermissionDenied,
	fault.StepUpRequired:  codes.PermissionDenied,
	fault.PasskeyRefused:  codes.PermissionDenied,
}

// statusOf makes a fault a gRPC status with an ErrorInfo detail.
func statusOf(e *fault.Error) *status.Status {
	info := &errdetails.ErrorInfo{Domain: "approvald", Reason: e.Reason.String(), Metadata: e.With("next_step", e.NextStep).Metadata}
	details := []protoadapt.MessageV1{info}
	if e.Detail != nil {
		details = append(details, e.Detail)
	}
	code, known := codeOf[e.Reason]
	if !known {
		code = codes.Internal
	}
	bare := status.New(code, e.Message)
	if detailed, err := bare.WithDetails(details...); err == nil {
		return detailed
	}
	return bare
}
