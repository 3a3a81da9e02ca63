package rest

import (
	"context"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const seeDocument = "Compare the request with " + documentPath + "."

// newStatus returns an error of edge's own in the form that approvald gives its errors.
func newStatus(code codes.Code, reason approvaldv1.ErrorReason, message, nextStep string) *status.Status {
	st := status.New(code, strings.ToValidUTF8(message, "?"))
	info := &errdetails.ErrorInfo{Domain: "approvald", Reason: reason.String(), Metadata: map[string]string{"next_step": nextStep}}
	if detailed, err := st.WithDetails(info); err == nil {
		return detailed
	}
	return st
}

func invalid(message string) *status.Status {
	return newStatus(codes.InvalidArgument, approvaldv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, message, seeDocument)
}

// explain gives a reason and a next step to an error that did not come from approvald.
func explain(_ context.Context, err error) *status.Status {
	st := status.Convert(err)
	switch {
	case sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_UNSPECIFIED:
		return st
	case st.Code() == codes.InvalidArgument:
		// protojson puts either kind of space after its prefix.
		return invalid(strings.TrimSpace(strings.TrimPrefix(st.Message(), "proto:")))
	case st.Code() == codes.ResourceExhausted:
		return newStatus(codes.InvalidArgument, approvaldv1.ErrorReason_ERROR_REASON_TOO_LARGE, st.Message(), "Shorten the request.")
	case st.Code() == codes.Unimplemented:
		return newStatus(codes.Unimplemented, approvaldv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, st.Message(), "Run the same release of approvald and edge.")
	default:
		// The transport's own words would show strangers a path or an inner address.
		return newStatus(codes.Unavailable, approvaldv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN, "approvald is unavailable",
			"Try again shortly. A change may or may not have been made, so read the record back.")
	}
}

func handleError(ctx context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
	st := explain(ctx, err)
	code := runtime.HTTPStatusFromCode(st.Code())
	if st.Code() == codes.FailedPrecondition {
		code = http.StatusConflict
	}
	// A body that edge took may still be more than approvald takes for that call.
	if status.Code(err) == codes.ResourceExhausted && st.Code() == codes.InvalidArgument {
		code = http.StatusRequestEntityTooLarge
	}
	writeStatus(w, code, st)
}

func handleRoutingError(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, code int) {
	writeStatus(w, code, invalid("no route has this method and path"))
}

func writeStatus(w http.ResponseWriter, code int, st *status.Status) {
	switch code {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	body, _ := protojson.Marshal(st.Proto())
	_, _ = w.Write(append(body, '\n'))
}
