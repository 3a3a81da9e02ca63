package gateway

import (
	"encoding/base64"

	"github.com/skip2/go-qrcode"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const maxQRDataURL = 16_384

var deviceMethods = map[string]method{
	"device.pair.list":        {role: roleOperator, scope: scopePairing, repeatable: true, handle: withParams(listDevices)},
	"device.pair.approve":     {role: roleOperator, scope: scopePairing, handle: withParams(approvePairing)},
	"device.pair.reject":      {role: roleOperator, scope: scopePairing, handle: withParams(rejectPairing)},
	"device.pair.remove":      {role: roleOperator, scope: scopePairing, handle: withParams(removeDevice)},
	"device.pair.rename":      {role: roleOperator, scope: scopePairing, repeatable: true, handle: withParams(renameDevice)},
	"device.token.rotate":     {role: roleOperator, scope: scopePairing, handle: withParams(rotateToken)},
	"device.token.revoke":     {role: roleOperator, scope: scopePairing, repeatable: true, handle: withParams(revokeToken)},
	"device.pair.setupCode":   {role: roleOperator, scope: scopeAdmin, unlisted: true, handle: withParams(createSetupCode)},
	"device.pair.setupStatus": {role: roleOperator, scope: scopeAdmin, unlisted: true, repeatable: true, handle: withParams(getSetupStatus)},
}

func listDevices(c *call, _ *struct{}) (any, error) {
	response, err := c.devices.ListDevices(c.ctx, &approvaldv1.ListDevicesRequest{})
	if err != nil {
		return nil, err
	}
	return wire.Object{
		"pending": convertAll(response.GetPending(), pairingRequestOf),
		"paired": convertAll(response.GetDevices(), func(device *approvaldv1.Device) *pairedDevice {
			view := pairedDeviceOf(device)
			view.Connected = &device.Connected
			return view
		}),
	}, nil
}

type pairingParams struct {
	RequestID wire.Text `json:"requestId" rule:"required"`
}

func approvePairing(c *call, p *pairingParams) (any, error) {
	response, err := c.devices.ApprovePairing(c.ctx, &approvaldv1.ApprovePairingRequest{RequestId: string(p.RequestID)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"requestId": p.RequestID, "device": pairedDeviceOf(response.GetDevice())}, nil
}

func rejectPairing(c *call, p *pairingParams) (any, error) {
	response, err := c.devices.RejectPairing(c.ctx, &approvaldv1.RejectPairingRequest{RequestId: string(p.RequestID)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"requestId": p.RequestID, "deviceId": response.GetDeviceId()}, nil
}

type deviceParams struct {
	DeviceID wire.Text `json:"deviceId" rule:"required"`
}

func removeDevice(c *call, p *deviceParams) (any, error) {
	if _, err := c.devices.RemoveDevice(c.ctx, &approvaldv1.RemoveDeviceRequest{DeviceId: string(p.DeviceID)}); err != nil {
		return nil, err
	}
	return p, nil
}

func renameDevice(c *call, p *struct {
	deviceParams
	Label wire.Text `json:"label" rule:"required max=64"`
}) (any, error) {
	response, err := c.devices.RenameDevice(c.ctx, &approvaldv1.RenameDeviceRequest{DeviceId: string(p.DeviceID), Label: string(p.Label)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"deviceId": p.DeviceID, "label": response.GetDevice().GetLabel()}, nil
}

type tokenParams struct {
	deviceParams
	Role wire.Text `json:"role" rule:"required"`
}

func rotateToken(c *call, p *struct {
	tokenParams
	Scopes []wire.Text `json:"scopes"`
}) (any, error) {
	response, err := c.devices.RotateDeviceToken(c.ctx, &approvaldv1.RotateDeviceTokenRequest{
		DeviceId: string(p.DeviceID), Role: string(p.Role), Scopes: wire.Strings(p.Scopes),
	})
	if err != nil {
		return nil, err
	}
	result := wire.Object{
		"deviceId": p.DeviceID, "role": p.Role, "scopes": response.GetToken().GetScopes(),
		"rotatedAtMs": millis(response.GetToken().GetRotateTime()), "tokenDelivery": "withheld-cross-device",
	}
	if secret := response.GetSecret(); secret != "" {
		result["token"], result["tokenDelivery"] = secret, "in-band"
	}
	return result, nil
}

func revokeToken(c *call, p *tokenParams) (any, error) {
	response, err := c.devices.RevokeDeviceToken(c.ctx, &approvaldv1.RevokeDeviceTokenRequest{DeviceId: string(p.DeviceID), Role: string(p.Role)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"deviceId": p.DeviceID, "role": p.Role, "revokedAtMs": millis(response.GetToken().GetRevokeTime())}, nil
}

type setupCodeParams struct {
	PublicURL        wire.Text `json:"publicUrl"`
	IncludeQR        *bool     `json:"includeQr"`
	BootstrapProfile wire.Text `json:"bootstrapProfile" rule:"in=limited|node"`
	// There is one public URL and no short link, so these two change nothing.
	PreferRemoteURL bool `json:"preferRemoteUrl"`
	JoinURL         bool `json:"joinUrl"`
}

func createSetupCode(c *call, p *setupCodeParams) (any, error) {
	request := &approvaldv1.CreateSetupCodeRequest{Url: string(p.PublicURL), Access: approvaldv1.SetupAccess_SETUP_ACCESS_FULL}
	if p.BootstrapProfile != "" {
		request.Access = words.Parse[approvaldv1.SetupAccess](string(p.BootstrapProfile))
	}
	setup, err := c.devices.CreateSetupCode(c.ctx, request)
	if err != nil {
		return nil, err
	}
	result := wire.Object{
		"setupId": setup.GetSetupId(), "setupCode": setup.GetCode(), "expiresAtMs": millis(setup.GetExpireTime()),
		"gatewayUrl": setup.GetGatewayUrl(), "auth": "token", "urlSource": "APPROVALD_PUBLIC_URL", "access": words.Of(setup.GetAccess()),
	}
	if p.PublicURL != "" {
		result["urlSource"] = "request.publicUrl"
	}
	if setup.GetAccess() != request.GetAccess() {
		result["accessDowngraded"] = true
	}
	if p.IncludeQR == nil || *p.IncludeQR {
		const pixelsPerModule = 6
		png, err := qrcode.Encode(setup.GetCode(), qrcode.Medium, -pixelsPerModule)
		// The code works without its picture.
		if url := "data:image/png;base64," + base64.StdEncoding.EncodeToString(png); err == nil && len(url) <= maxQRDataURL {
			result["qrDataUrl"] = url
		}
	}
	return result, nil
}

func getSetupStatus(c *call, p *struct {
	SetupID wire.Text `json:"setupId" rule:"required max=128"`
}) (any, error) {
	response, err := c.devices.GetSetupStatus(c.ctx, &approvaldv1.GetSetupStatusRequest{SetupId: string(p.SetupID)})
	switch outcome := response.GetOutcome(); {
	case err != nil:
		return nil, err
	case outcome == nil:
		return wire.Object{}, nil
	case outcome.GetDelivered():
		return wire.Object{"completion": setupOutcomeOf(outcome)}, nil
	default:
		return wire.Object{"deliveryUncertain": setupOutcomeOf(outcome)}, nil
	}
}
