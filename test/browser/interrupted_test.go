package browser_test

import (
	"testing"

	cdpnetwork "github.com/chromedp/cdproto/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestSigningInOutlastsAReloadAndSaysWhatIsInItsWay(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.visit("/settings/")
	headers := func(h cdpnetwork.Headers) {
		send(b, cdpnetwork.SetExtraHTTPHeaders, cdpnetwork.SetExtraHTTPHeadersParams{Headers: h})
	}
	headers(cdpnetwork.Headers{"X-Forwarded-For": "192.0.2.7"})
	b.click("No code?")
	b.awaitText("Add 127.0.0.1 to APPROVALD_EDGE_TRUSTED_PROXIES")
	headers(cdpnetwork.Headers{})

	b.click("No code?")
	b.awaitState("pairing")
	b.reload()
	b.awaitState("pairing")
	devices := pb.NewDeviceServiceClient(s.admin.Conn())
	list, err := devices.ListDevices(t.Context(), &pb.ListDevicesRequest{})
	require.NoError(t, err)
	require.Len(t, list.GetPending(), 1)
	id := list.GetPending()[0].GetDeviceId()
	_, err = devices.ApprovePairing(t.Context(), &pb.ApprovePairingRequest{RequestId: list.GetPending()[0].GetId()})
	require.NoError(t, err)
	b.awaitText("These apply to this browser only")
	assert.Regexp(t, `(?i)Chrome on Linux \(`+id[:4]+`\)`, b.text("main"))

	admin := s.administrator("/devices")
	admin.clickIn(`li[data-id="`+id+`"]`, "Rename")
	admin.fill(`[name="reviewer"]`, "Ana Lopez")
	admin.click("Rename")
	admin.awaitText("ana-lopez")
	_, err = devices.RenameDevice(t.Context(), &pb.RenameDeviceRequest{DeviceId: id, Reviewer: "ben"})
	require.ErrorContains(t, err, "already answers as ana-lopez")

	eval[any](b, `await navigator.serviceWorker.ready`)
	s.network.unplug(true)
	b.reload()
	b.awaitText("This device may be offline")
	s.network.unplug(false)
	b.reload()
	b.awaitText("ana-lopez")
}

func TestAnInviteWhoseReplyWasLostWorksAgainForTheSameKeyOnly(t *testing.T) {
	s := newSite(t, siteOptions{})
	code, device := map[string]string{"bootstrapToken": s.invite("ana", false)}, gatewaytest.NewDevice()
	connect := func(device *gatewaytest.Device, auth map[string]string) (*gatewaytest.Conn, error) {
		conn, err := gatewaytest.Connect(t.Context(), s.edge.SocketURL(), gatewaytest.Page(device, s.edge.URL, auth))
		if err == nil {
			conn.Close()
		}
		return conn, err
	}
	_, err := connect(device, code)
	require.NoError(t, err)
	_, err = connect(gatewaytest.NewDevice(), code)
	require.Error(t, err, "another key")
	_, err = connect(device, map[string]string{"bootstrapToken": "AAAA-AAAA-AA"})
	require.Error(t, err, "another code")
	again, err := connect(device, code)
	require.NoError(t, err)
	_, err = connect(device, map[string]string{"deviceToken": again.Hello.Str("auth.deviceToken")})
	require.NoError(t, err)
	_, err = connect(device, code)
	require.Error(t, err, "the token has been used, so it did arrive")
}
