package gateway

import (
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var deviceEventNames = []string{
	"device.pair.requested", "device.pair.resolved", "device.pair.changed",
	"device.pair.setup.completed", "device.pair.setup.deliveryUncertain",
}

var pairingMethodNames = map[approvaldv1.PairingMethod]string{
	approvaldv1.PairingMethod_PAIRING_METHOD_OWNER:      "owner",
	approvaldv1.PairingMethod_PAIRING_METHOD_SILENT:     "silent",
	approvaldv1.PairingMethod_PAIRING_METHOD_SETUP_CODE: "bootstrap",
	approvaldv1.PairingMethod_PAIRING_METHOD_INVITE:     "bootstrap",
	approvaldv1.PairingMethod_PAIRING_METHOD_OIDC:       "bootstrap",
}

func (s *socket) sendDeviceEvent(event *approvaldv1.DeviceEvent) {
	switch event := event.GetEvent().(type) {
	case *approvaldv1.DeviceEvent_Requested:
		s.broadcast("device.pair.requested", pairingRequestOf(event.Requested))
	case *approvaldv1.DeviceEvent_Resolved:
		decision := "rejected"
		if event.Resolved.GetApproved() {
			decision = "approved"
		}
		s.broadcast("device.pair.resolved", wire.Object{
			"requestId": event.Resolved.GetRequestId(), "deviceId": event.Resolved.GetDeviceId(),
			"decision": decision, "ts": millis(event.Resolved.GetTime()),
		})
	case *approvaldv1.DeviceEvent_ChangedDeviceId:
		s.broadcast("device.pair.changed", wire.Object{})
	case *approvaldv1.DeviceEvent_Setup:
		name := "device.pair.setup.deliveryUncertain"
		if event.Setup.GetDelivered() {
			name = "device.pair.setup.completed"
		}
		s.broadcast(name, setupOutcomeOf(event.Setup))
	}
}

// deviceIdentity is what pairing requests and paired devices have in common.
type deviceIdentity struct {
	DeviceID     string   `json:"deviceId"`
	PublicKey    string   `json:"publicKey"`
	DisplayName  string   `json:"displayName,omitzero"`
	Platform     string   `json:"platform,omitzero"`
	DeviceFamily string   `json:"deviceFamily,omitzero"`
	ClientID     string   `json:"clientId,omitzero"`
	ClientMode   string   `json:"clientMode,omitzero"`
	Role         string   `json:"role,omitzero"`
	Roles        []string `json:"roles"`
	Scopes       []string `json:"scopes"`
	RemoteIP     string   `json:"remoteIp,omitzero"`
}

type describedDevice interface {
	GetPublicKey() string
	GetDescription() *approvaldv1.DeviceDescription
	GetRoles() []string
	GetScopes() []string
	GetRemoteIp() string
}

func identityOf(id, role string, device describedDevice) deviceIdentity {
	described := device.GetDescription()
	return deviceIdentity{
		DeviceID: id, PublicKey: device.GetPublicKey(), DisplayName: described.GetDisplayName(),
		Platform: described.GetPlatform(), DeviceFamily: described.GetDeviceFamily(),
		ClientID: described.GetClientId(), ClientMode: described.GetClientMode(),
		Role: role, Roles: device.GetRoles(), Scopes: device.GetScopes(), RemoteIP: device.GetRemoteIp(),
	}
}

type pairingRequest struct {
	RequestID string `json:"requestId"`
	deviceIdentity
	BrowserOrigin string `json:"browserOrigin,omitzero"`
	Silent        bool   `json:"silent"`
	IsRepair      bool   `json:"isRepair"`
	Ts            int64  `json:"ts"`
}

func pairingRequestOf(request *approvaldv1.PairingRequest) *pairingRequest {
	return &pairingRequest{
		RequestID: request.GetId(), deviceIdentity: identityOf(request.GetDeviceId(), request.GetRole(), request),
		BrowserOrigin: request.GetOrigin(), IsRepair: request.GetRepair(), Ts: millis(request.GetCreateTime()),
	}
}

type pairedDevice struct {
	deviceIdentity
	OperatorLabel string        `json:"operatorLabel,omitzero"`
	ApprovedVia   string        `json:"approvedVia"`
	CreatedAtMs   int64         `json:"createdAtMs"`
	ApprovedAtMs  int64         `json:"approvedAtMs"`
	LastSeenAtMs  int64         `json:"lastSeenAtMs,omitzero"`
	Connected     *bool         `json:"connected,omitzero"`
	Tokens        []deviceToken `json:"tokens"`
}

type deviceToken struct {
	Role         string   `json:"role"`
	Scopes       []string `json:"scopes"`
	CreatedAtMs  int64    `json:"createdAtMs"`
	RotatedAtMs  int64    `json:"rotatedAtMs,omitzero"`
	RevokedAtMs  int64    `json:"revokedAtMs,omitzero"`
	LastUsedAtMs int64    `json:"lastUsedAtMs,omitzero"`
}

func pairedDeviceOf(device *approvaldv1.Device) *pairedDevice {
	var role string
	if roles := device.GetRoles(); len(roles) > 0 {
		role = roles[len(roles)-1]
	}
	return &pairedDevice{
		deviceIdentity: identityOf(device.GetId(), role, device),
		OperatorLabel:  device.GetLabel(),
		ApprovedVia:    pairingMethodNames[device.GetPairingMethod()],
		CreatedAtMs:    millis(device.GetCreateTime()),
		ApprovedAtMs:   millis(device.GetApproveTime()),
		LastSeenAtMs:   millis(device.GetLastSeenTime()),
		Tokens: convertAll(device.GetTokens(), func(token *approvaldv1.DeviceToken) deviceToken {
			return deviceToken{
				Role: token.GetRole(), Scopes: token.GetScopes(), CreatedAtMs: millis(token.GetCreateTime()),
				RotatedAtMs: millis(token.GetRotateTime()), RevokedAtMs: millis(token.GetRevokeTime()), LastUsedAtMs: millis(token.GetLastUseTime()),
			}
		}),
	}
}

func setupOutcomeOf(outcome *approvaldv1.SetupOutcome) wire.Object {
	view := wire.Object{
		"setupId": outcome.GetSetupId(), "deviceId": outcome.GetDeviceId(),
		"access": words.Of(outcome.GetAccess()), "ts": millis(outcome.GetTime()),
	}
	if name := outcome.GetDeviceName(); name != "" {
		view["deviceName"] = name
	}
	return view
}
