package devices

import (
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

type details = map[string]any

// refusal is the verdict against a handshake. Clients act on its codes, and some stop reconnecting,
// so an outage is never one.
type refusal struct {
	code       string
	message    string
	details    details
	retryAfter time.Duration
}

func refuse(message string, details details) *refusal {
	return &refusal{code: "INVALID_REQUEST", message: message, details: details}
}

func badCredential(code, nextStep, message string) *refusal {
	return refuse("unauthorized: "+message, details{
		"code": code, "recommendedNextStep": nextStep, "canRetryWithDeviceToken": nextStep == "retry_with_device_token",
	})
}

var (
	refusedRole      = refuse("invalid role", nil)
	refusedBrowser   = refuse("this client needs a device identity, and so HTTPS or localhost", details{"code": "CONTROL_UI_DEVICE_IDENTITY_REQUIRED"})
	refusedAnonymous = &refusal{code: "NOT_PAIRED", message: "device identity required", details: details{"code": "DEVICE_IDENTITY_REQUIRED"}}

	refusedNoToken     = badCredential("AUTH_TOKEN_MISSING", "update_auth_configuration", "gateway token missing")
	refusedToken       = badCredential("AUTH_TOKEN_MISMATCH", "update_auth_credentials", "gateway token mismatch")
	refusedTokenRetry  = badCredential("AUTH_TOKEN_MISMATCH", "retry_with_device_token", "gateway token mismatch")
	refusedDeviceToken = badCredential("AUTH_DEVICE_TOKEN_MISMATCH", "update_auth_credentials", "device token mismatch; pair the device again")
	refusedScopes      = badCredential("AUTH_SCOPE_MISMATCH", "review_auth_configuration", "the device token does not cover the requested scopes")
	refusedCode        = badCredential("AUTH_BOOTSTRAP_TOKEN_INVALID", "review_auth_configuration", "the code is unknown, expired or used; ask for a new one")
)

func refusedOrigin(origin string) *refusal {
	reason := "origin not allowed"
	if origin == "" {
		reason = "origin missing or invalid"
	}
	return refuse(reason+"; set APPROVALD_PUBLIC_URL, or add it to --allowed-origins", details{"code": "CONTROL_UI_ORIGIN_NOT_ALLOWED", "reason": reason})
}

func refusedFor(wait time.Duration) *refusal {
	limited := badCredential("AUTH_RATE_LIMITED", "wait_then_retry", "too many attempts; try again later")
	limited.retryAfter = wait
	return limited
}

func (r *refusal) proto() (*pb.GatewayError, error) {
	details, err := structpb.NewStruct(r.details)
	return &pb.GatewayError{
		Code: r.code, Message: r.message, Details: details, Retryable: r.retryAfter > 0, RetryAfterMs: r.retryAfter.Milliseconds(),
	}, err
}
