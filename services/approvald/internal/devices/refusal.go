package devices

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// refusal is the verdict against a handshake. Some clients stop reconnecting on one, so an outage is never one.
type refusal = pb.HandshakeRefusal

func refuse(cause pb.HandshakeCause, message string) *refusal {
	return &refusal{Cause: cause, Message: message}
}

var (
	refusedRole      = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_UNKNOWN_ROLE, "invalid role")
	refusedBrowser   = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_BROWSER_WITHOUT_DEVICE, "this client needs a device identity, and so HTTPS or localhost")
	refusedAnonymous = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_NO_DEVICE, "device identity required")

	refusedNoToken     = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_NO_TOKEN, "gateway token missing")
	refusedToken       = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_TOKEN, "gateway token mismatch")
	refusedTokenRetry  = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_TOKEN_WITH_DEVICE, "gateway token mismatch")
	refusedDeviceToken = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_DEVICE_TOKEN, "device token mismatch; pair the device again")
	refusedScopes      = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_SCOPES_NOT_COVERED, "the device token does not cover the requested scopes")
	refusedCode        = refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_CODE, "the code is unknown, expired or used; ask for a new one")
)

func refusedOrigin(origin string) *refusal {
	const remedy = "; set APPROVALD_PUBLIC_URL, or add it to --allowed-origins"
	if origin == "" {
		return refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_NO_ORIGIN, "origin missing or invalid"+remedy)
	}
	return refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_FOREIGN_ORIGIN, "origin not allowed"+remedy)
}

func refusedFor(wait time.Duration) *refusal {
	return &refusal{Cause: pb.HandshakeCause_HANDSHAKE_CAUSE_RATE_LIMITED, Message: "too many attempts; try again later", RetryAfter: durationpb.New(wait)}
}

func refusedUntilPaired(message string, pairing *pb.NeededPairing) *refusal {
	return &refusal{Cause: pb.HandshakeCause_HANDSHAKE_CAUSE_NOT_PAIRED, Message: message, Pairing: pairing}
}
