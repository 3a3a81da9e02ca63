package gateway_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// knock attempts a handshake that must be reviewed, and returns the pairing request's id.
func (w *world) knock(options gw.Options, reason string) string {
	w.t.Helper()
	refusal := w.Open(w.withOrigin(options)).Refused()
	require.Equal(w.t, []string{"NOT_PAIRED", reason}, []string{refusal.Code, refusal.Details.Str("reason")})
	return refusal.Details.Str("requestId")
}

func TestADeviceTokenIsGoodForOneDeviceRoleAndItsScopes(t *testing.T) {
	w := start(t)
	paired, other := w.Operator("write"), w.Operator("write")
	token := paired.Hello.Str("auth.deviceToken")
	w.stack.Restart()
	w.AwaitReady()
	for _, auth := range []fields{{"deviceToken": token}, {"token": token}, {"token": "stale", "deviceToken": token}} {
		assert.Equal(t, token, w.Connect(gw.Options{Device: paired.Device(), Scopes: gw.Scopes("read"), Auth: auth}).Hello.Str("auth.deviceToken"))
	}
	assertDetail(t, w.Open(byOwnToken(paired, "admin")).Refused(), "code", "AUTH_SCOPE_MISMATCH")
	own := fields{"deviceToken": token}
	for _, options := range []gw.Options{{Device: other.Device(), Auth: own}, {Device: paired.Device(), Role: "node", Auth: own}} {
		assertDetail(t, w.Open(options).Refused(), "code", "AUTH_DEVICE_TOKEN_MISMATCH")
	}

	w.stack.Stop()
	ledger := w.stack.Stored()
	require.Contains(t, ledger, paired.Device().ID)
	assert.NotContains(t, ledger+w.stack.Approvald.Logs()+w.Logs(), strings.TrimPrefix(token, "apd_"))
}

func TestARequestIDNeverGrantsMoreThanItShowed(t *testing.T) {
	w := start(t)
	admin, device := w.localCLI("admin"), gw.NewDevice()
	narrow := w.knock(gw.Options{Device: device, Scopes: gw.Scopes("read")}, "not-paired")
	admin.Await("device.pair.requested", "requestId", narrow, "deviceId", device.ID)
	assert.Equal(t, narrow, w.knock(gw.Options{Device: device}, "not-paired"))

	wide := w.knock(gw.Options{Device: device, Scopes: gw.Scopes("approvals")}, "not-paired")
	admin.Await("device.pair.resolved", "requestId", narrow, "decision", "rejected")
	admin.Fails("device.pair.approve", params{"requestId": narrow})
	assert.Equal(t, gw.Scopes("approvals", "read"), admin.Must("device.pair.approve", params{"requestId": wide}).Each("device.scopes", ""))
	admin.Await("device.pair.resolved", "requestId", wide, "decision", "approved")
	w.Connect(w.withOrigin(gw.Options{Device: device, Scopes: gw.Scopes("approvals")}))
}

func TestAskingAgainAndAgainDoesNotGrowARequestWithoutEnd(t *testing.T) {
	w, device := start(t), gw.NewDevice()
	for _, initial := range "ab" {
		var names []string
		for letter := 'a'; letter <= 'z'; letter++ {
			names = append(names, string([]rune{initial, letter}))
		}
		w.knock(gw.Options{Device: device, Scopes: gw.Scopes(names...)}, "not-paired")
	}
	assert.Len(t, w.localCLI("admin").Must("device.pair.list", params{}).List("pending")[0].List("scopes"), 26)
}

func TestUpgradesWaitWhileTheOldGrantWorks(t *testing.T) {
	w := start(t)
	admin := w.localCLI("admin")
	for reason, upgrade := range map[string]gw.Options{
		"scope-upgrade": {Scopes: gw.Scopes("write")}, "role-upgrade": {Role: "node"}, "metadata-upgrade": {Client: fields{"platform": "windows"}},
	} {
		paired := w.Operator("read")
		upgrade.Device = paired.Device()
		id := w.knock(upgrade, reason)
		w.Connect(byOwnToken(paired, "read"))
		assertDetail(t, w.Open(upgrade).Refused(), "requestId", id)
		admin.Must("device.pair.approve", params{"requestId": id})
		w.Connect(w.withOrigin(upgrade))
	}
}

func TestManualPairingAlsoStopsLocalPrograms(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_LOCAL_PAIRING=manual"}})
	assertDetail(t, w.Open(gw.Options{Device: gw.NewDevice()}).Refused(), "code", "PAIRING_REQUIRED")
}

func TestAPairerHandsOutOnlyWhatItHolds(t *testing.T) {
	w := start(t)
	pairer := w.Operator("pairing", "read")
	for _, wanted := range []gw.Options{{Scopes: gw.Scopes("approvals")}, {Role: "node"}} {
		wanted.Device = gw.NewDevice()
		assert.Equal(t, "INVALID_REQUEST", pairer.Fails("device.pair.approve", params{"requestId": w.knock(wanted, "not-paired")}).Code)
	}
	pairer.Fails("device.token.revoke", params{"deviceId": w.Operator("admin").Device().ID, "role": "operator"})
	id := w.knock(gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("read")}, "not-paired")
	pairer.Fails("approvald.call", params{"method": "approvald.v1.DeviceService/ApprovePairing", "request": params{"requestId": id, "reviewer": "ana"}})
	pairer.Must("device.pair.approve", params{"requestId": id})
}

func TestANonAdminOnItsDeviceTokenIsConfinedToItself(t *testing.T) {
	w := start(t)
	self := w.Connect(byOwnToken(w.Operator("pairing", "read"), "pairing", "read"))
	other := w.Operator("read").Device().ID
	request := w.knock(gw.Options{Device: gw.NewDevice()}, "not-paired")

	listed := self.Must("device.pair.list", nil)
	assert.Empty(t, listed.List("pending"))
	assert.Equal(t, []string{self.Device().ID}, listed.Each("paired", "deviceId"))
	for method, target := range map[string]params{
		"device.pair.approve": {"requestId": request}, "device.pair.reject": {"requestId": request}, "device.pair.remove": {"deviceId": other},
		"device.pair.rename": {"deviceId": other, "label": "x"}, "device.token.rotate": {"deviceId": other, "role": "operator"},
	} {
		assert.Equal(t, "INVALID_REQUEST", self.Fails(method, target).Code, method)
	}
	self.Must("device.pair.rename", params{"deviceId": self.Device().ID, "label": "mine"})
	self.Await("device.pair.changed")
	assert.Len(t, self.Events(), 1, "it hears nothing of other devices")
}

func TestRotationAnswersFirstAndThenCloses(t *testing.T) {
	w := start(t)
	paired := w.Operator("pairing")
	self := w.Connect(byOwnToken(paired, "pairing"))
	target := params{"deviceId": paired.Device().ID, "role": "operator"}
	rotated := self.Must("device.token.rotate", target)
	assert.Equal(t, []int{4001, 4001}, []int{self.CloseCode(), paired.CloseCode()})
	w.Open(byOwnToken(paired)).Refused()
	again := w.Connect(gw.Options{Device: paired.Device(), Auth: fields{"deviceToken": rotated.Str("token")}})

	admin := w.localCLI("admin")
	admin.Fails("device.token.rotate", params{"deviceId": paired.Device().ID, "role": "operator", "scopes": gw.Scopes("admin")})
	withheld := admin.Must("device.token.rotate", target)
	assert.Equal(t, []any{nil, "withheld-cross-device"}, []any{withheld.Get("token"), withheld.Get("tokenDelivery")})
	assert.Equal(t, 4001, again.CloseCode())
}

func TestRevokingOneRoleLeavesTheOtherConnected(t *testing.T) {
	w := start(t)
	node := w.Connect(gw.Options{Device: gw.NewDevice(), Role: "node"})
	operator := w.Connect(gw.Options{Device: node.Device(), Scopes: gw.Scopes("approvals"), Caps: []string{"approvals"}})
	w.localCLI("admin").Must("device.token.revoke", params{"deviceId": node.Device().ID, "role": "operator"})
	assert.Equal(t, 4001, operator.CloseCode())
	node.Must("health", nil)
	assertDetail(t, w.Open(byOwnToken(operator)).Refused(), "code", "AUTH_DEVICE_TOKEN_MISMATCH")
}

func TestRevokingTheSharedTokenClosesOnlyWhatRestsOnIt(t *testing.T) {
	w := start(t)
	shared, runtime := w.Operator("read"), w.runtime()
	own := w.Connect(byOwnToken(shared, "read"))
	w.stack.MustCtl("token", "revoke", "gateway")
	assert.Equal(t, []int{4001, 4001}, []int{shared.CloseCode(), runtime.CloseCode()})
	own.Bridge("DeviceService/WhoAmI", nil)
}

func decodeSetupCode(t *testing.T, code string) (content gw.Value) {
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(code))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &content))
	return content
}

func redeeming(content gw.Value, client fields) gw.Options {
	return gw.Options{Device: gw.NewDevice(), Role: "node", Client: client, Auth: fields{"bootstrapToken": content.Str("bootstrapToken")}}
}

func TestOfSeveralRacersOneRedeemsASetupCode(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_PUBLIC_URL=https://example.com/approvals"}})
	admin := w.localCLI("admin")
	setup := admin.Must("device.pair.setupCode", params{"bootstrapProfile": "node"})
	content := decodeSetupCode(t, setup.Str("setupCode"))
	assert.Equal(t, "wss://example.com/approvals", content.Str("url"))
	assert.True(t, strings.HasPrefix(setup.Str("qrDataUrl"), "data:image/png;base64,iVBOR"))

	const racers = 8
	won := make(chan bool)
	for range racers {
		racer := w.Open(redeeming(content, fields{"id": "node-host", "mode": "node"}))
		go func() { won <- racer.Handshake(t.Context()) == nil }()
	}
	winners := 0
	for range racers {
		if <-won {
			winners++
		}
	}
	assert.Equal(t, 1, winners)
	completed := admin.Await("device.pair.setup.completed", "setupId", setup.Str("setupId"))
	assert.Equal(t, completed, admin.Must("device.pair.setupStatus", params{"setupId": setup.Str("setupId")}).At("completion"))
}

func TestAPhoneGetsAdminOnlyOverAProtectedConnection(t *testing.T) {
	w := start(t)
	admin, phone := w.localCLI("admin"), fields{"id": "openclaw-ios", "mode": "node", "platform": "iOS 18.4", "deviceFamily": "iPhone"}
	for url, access := range map[string]string{"https://example.com": "full", "ws://192.168.1.4:18789": "limited"} {
		setup := admin.Must("device.pair.setupCode", params{"publicUrl": url, "includeQr": false})
		assert.Equal(t, access, setup.Str("access"))
		assert.Equal(t, access == "limited", setup.Get("accessDowngraded") == true)
		node := w.Connect(redeeming(decodeSetupCode(t, setup.Str("setupCode")), phone))
		handed := node.Hello.At("auth.deviceTokens.0")
		assert.Equal(t, access == "full", strings.Contains(handed.String(), "operator.admin"))
		w.Connect(gw.Options{
			Device: node.Device(), Scopes: handed.Each("scopes", ""), Auth: fields{"deviceToken": handed.Str("deviceToken")},
			Client: fields{"id": "openclaw-ios", "mode": "ui", "platform": "iOS 19", "deviceFamily": "iPhone"},
		})
	}
	for _, request := range []params{{}, {"publicUrl": "ws://example.com"}, {"publicUrl": "ftp://example.com"}} {
		assert.Equal(t, "INVALID_REQUEST", admin.Fails("device.pair.setupCode", request).Code)
	}
}

func TestASetupCodeInOtherHandsNeedsAReview(t *testing.T) {
	w := start(t)
	content := decodeSetupCode(t, w.stack.MustCtl("devices", "setup-code", "--url", w.URL))
	operator := redeeming(content, nil)
	operator.Role, operator.Scopes = "operator", gw.Scopes("admin")
	assertDetail(t, w.Open(operator).Refused(), "code", "AUTH_BOOTSTRAP_TOKEN_INVALID")

	stranger := redeeming(content, fields{"id": "test", "mode": "node"})
	w.stack.MustCtl("devices", "approve", w.knock(stranger, "not-paired"))
	assert.Nil(t, w.Connect(w.withOrigin(stranger)).Hello.Get("auth.deviceTokens"))
	assertDetail(t, w.Open(stranger).Refused(), "code", "AUTH_BOOTSTRAP_TOKEN_INVALID")
}

func TestApprovalctlManagesDevices(t *testing.T) {
	w := start(t)
	options := gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("approvals"), Client: fields{"displayName": "Desk\x1b[2J"}}
	rejected := w.knock(options, "not-paired")
	assert.Regexp(t, rejected+` +approvals +this machine +yes +Desk\\u\{1B\}`, w.stack.MustCtl("devices"))
	assert.Equal(t, 64, w.stack.Ctl("devices", "approve", rejected[:3]).Wait())
	w.stack.MustCtl("devices", "reject", rejected)
	assert.Equal(t, 1, w.stack.Ctl("devices", "approve", rejected).Wait())

	w.stack.MustCtl("devices", "approve", w.knock(options, "not-paired")[:8], "--reviewer", "Ana")
	client, short := w.Connect(w.withOrigin(options)), options.Device.ID[:12]
	w.stack.MustCtl("devices", "rename", short, "Kitchen")
	assert.Regexp(t, short+` +ana +approvals +connected +Kitchen`, w.stack.MustCtl("devices", "list"))
	w.stack.MustCtl("devices", "remove", short)
	assert.Equal(t, 4001, client.CloseCode())
	assert.NotContains(t, w.stack.MustCtl("devices", "--json")+w.stack.MustCtl("reviewers", "list"), short)
}
