package gateway_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	gw "github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestAnInviteGivesWhatItWasMadeForWhateverTheBrowserHeld(t *testing.T) {
	w := start(t)
	admin := w.signIn("root", "--admin")
	reviewer := w.Connect(gw.Page(admin.Device(), w.URL, w.invite("ben")))
	require.Equal(t, gw.Scopes("approvals", "read"), reviewer.Hello.Each("auth.scopes", ""))
	assert.NotEqual(t, admin.Hello.Str("auth.deviceToken"), reviewer.Hello.Str("auth.deviceToken"))
	assert.Equal(t, 4001, admin.CloseCode())
}

func TestALimitedSetupCodeDoesNotFetchARotatedAdminToken(t *testing.T) {
	w := start(t)
	device := w.Operator("admin").Device()
	w.stack.MustCtl("devices", "rotate", device.ID)
	code := decodeSetupCode(t, w.stack.MustCtl("devices", "setup-code", "--access", "limited", "--url", w.URL))
	back := w.Connect(gw.Options{Device: device, Scopes: gw.Scopes("read"), Auth: fields{"bootstrapToken": code.Str("bootstrapToken")}})

	w.Connect(byOwnToken(back, "read"))
	assertDetail(t, w.Open(byOwnToken(back, "admin")).Refused(), "code", "AUTH_SCOPE_MISMATCH")
}
