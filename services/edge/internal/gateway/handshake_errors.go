package gateway

import (
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// handshakeDetail is how the protocol tells of one cause. Only a bad credential has a next step.
type handshakeDetail struct{ code, reason, nextStep string }

var handshakeDetails = map[approvaldv1.HandshakeCause]handshakeDetail{
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NO_ORIGIN:               {code: "CONTROL_UI_ORIGIN_NOT_ALLOWED", reason: "origin missing or invalid"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_FOREIGN_ORIGIN:          {code: "CONTROL_UI_ORIGIN_NOT_ALLOWED", reason: "origin not allowed"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NO_DEVICE:               {code: "DEVICE_IDENTITY_REQUIRED"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_BROWSER_WITHOUT_DEVICE:  {code: "CONTROL_UI_DEVICE_IDENTITY_REQUIRED"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_DEVICE_ID:         {code: "DEVICE_AUTH_DEVICE_ID_MISMATCH", reason: "device-id-mismatch"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_STALE_SIGNATURE:         {code: "DEVICE_AUTH_SIGNATURE_EXPIRED", reason: "device-signature-stale"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NO_NONCE:                {code: "DEVICE_AUTH_NONCE_REQUIRED", reason: "device-nonce-missing"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_NONCE:             {code: "DEVICE_AUTH_NONCE_MISMATCH", reason: "device-nonce-mismatch"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_SIGNATURE:         {code: "DEVICE_AUTH_SIGNATURE_INVALID", reason: "device-signature"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NO_TOKEN:                {code: "AUTH_TOKEN_MISSING", nextStep: "update_auth_configuration"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_TOKEN:             {code: "AUTH_TOKEN_MISMATCH", nextStep: "update_auth_credentials"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_TOKEN_WITH_DEVICE: {code: "AUTH_TOKEN_MISMATCH", nextStep: "retry_with_device_token"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_DEVICE_TOKEN:      {code: "AUTH_DEVICE_TOKEN_MISMATCH", nextStep: "update_auth_credentials"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_SCOPES_NOT_COVERED:      {code: "AUTH_SCOPE_MISMATCH", nextStep: "review_auth_configuration"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_CODE:              {code: "AUTH_BOOTSTRAP_TOKEN_INVALID", nextStep: "review_auth_configuration"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_RATE_LIMITED:            {code: "AUTH_RATE_LIMITED", nextStep: "wait_then_retry"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NOT_PAIRED:              {code: "PAIRING_REQUIRED"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_SIGNED_OUT:              {code: "SIGNED_OUT"},
	approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_SIGN_IN_FAILED:          {code: "SIGN_IN_FAILED"},
}

// handshakeError puts approvald's verdict against a handshake into the protocol's form.
func handshakeError(refusal *approvaldv1.HandshakeRefusal) *wire.Error {
	known, details := handshakeDetails[refusal.GetCause()], wire.Object{}
	fault := wire.Invalid("%s", refusal.GetMessage())
	if known.code != "" {
		details["code"] = known.code
	}
	if known.reason != "" {
		details["reason"] = known.reason
	}
	if known.nextStep != "" {
		fault.Message = "unauthorized: " + fault.Message
		details["recommendedNextStep"] = known.nextStep
		details["canRetryWithDeviceToken"] = refusal.GetCause() == approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_WRONG_TOKEN_WITH_DEVICE
	}
	switch refusal.GetCause() {
	case approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NOT_PAIRED:
		fault.Code = wire.CodeNotPaired
		addPairing(details, refusal.GetPairing())
	case approvaldv1.HandshakeCause_HANDSHAKE_CAUSE_NO_DEVICE:
		fault.Code = wire.CodeNotPaired
	default:
	}
	wait := refusal.GetRetryAfter().AsDuration()
	fault.Details, fault.Retryable, fault.RetryAfterMs = details, wait > 0, wait.Milliseconds()
	return fault
}

func addPairing(details wire.Object, pairing *approvaldv1.NeededPairing) {
	details["reason"] = pairing.GetReason()
	if pairing.GetRequestId() == "" {
		return
	}
	details["requestId"], details["deviceId"], details["requestedRole"] = pairing.GetRequestId(), pairing.GetDeviceId(), pairing.GetRole()
	for name, list := range map[string][]string{
		"requestedScopes": pairing.GetScopes(), "approvedRoles": pairing.GetApprovedRoles(), "approvedScopes": pairing.GetApprovedScopes(),
	} {
		if len(list) > 0 {
			details[name] = list
		}
	}
	if pairing.GetKeepTrying() {
		details["recommendedNextStep"], details["retryable"], details["pauseReconnect"] = "wait_then_retry", true, false
	}
}
