package browser_test

import (
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// plugIn gives the tab one of Chromium's virtual authenticators, whose user is there and verified.
func (b *tab) plugIn() webauthn.AuthenticatorID {
	send(b, webauthn.Enable, webauthn.EnableParams{})
	return send(b, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: "ctap2", Transport: "internal", HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}}).AuthenticatorID
}

// submitPasskey fills in the form under Settings, which must be open.
func (b *tab) submitPasskey(code, name string) {
	b.t.Helper()
	b.fill(`dialog [name="code"]`, code)
	b.fill(`dialog [name="name"]`, name)
	b.click("Add passkey")
}

// up runs `approvalctl up` for a site that the browser reaches directly, at the address that it prints.
func up(t *testing.T, stack *teststack.Stack, flags ...string) *site {
	teststack.Binary(t, "approvald")
	teststack.Binary(t, "approval-edge")
	process := stack.Ctl(append([]string{"up"}, flags...)...)
	process.AwaitLog("Try it")
	printed := regexp.MustCompile(`Page +http://(localhost:\d+)/`).FindStringSubmatch(process.Logs())
	require.NotNil(t, printed, process.Logs())
	return &site{Stack: stack, t: t, network: &relay{addr: printed[1]}}
}

func TestAPasskeyIsAddedUsedAndRemovedWithNoPublicURL(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	s := up(t, teststack.Prepare(t, teststack.Options{Config: "routes: [{reviewers: ana, step_up: passkey}]"}), "--listen", "127.0.0.1:0")
	b := s.visit("/").signIn(s.MustCtl("invite", "ana"))
	key := b.plugIn()
	run := s.Ctl("run", "--id", "deploy", "--", "echo", "deployed")
	b.click("Allow with passkey")
	b.awaitText("approvalctl passkeys code ana")

	terminal := s.Ctl("allow", "deploy")
	assert.Equal(t, 1, terminal.Wait())
	assert.Contains(t, terminal.Logs(), s.origin()+"/approve/deploy")

	b.open("/settings").click("Add a passkey")
	b.submitPasskey("AAAA-AAAA-AAAA-AAAA", "laptop")
	b.awaitText("unknown, expired")
	b.submitPasskey(s.MustCtl("passkeys", "code", "ana"), "<b>laptop")
	b.awaitText("Passkey, added")
	assert.Regexp(t, `ana +<b>laptop +localhost .* never`, s.MustCtl("passkeys", "list"))
	// The first passkey vouches for a second, which the same device then refuses to make.
	b.click("Add a passkey")
	b.click("Add passkey")
	b.awaitText("already holds a passkey")

	b.open("/approve/deploy")
	send(b, webauthn.SetResponseOverrideBits, webauthn.SetResponseOverrideBitsParams{AuthenticatorID: key, IsBadUV: new(true)})
	b.click("Allow with passkey")
	b.awaitText("did not check a PIN")
	assert.Equal(t, pending, s.Get("deploy").GetStatus())
	send(b, webauthn.SetResponseOverrideBits, webauthn.SetResponseOverrideBitsParams{AuthenticatorID: key})
	b.click("Allow with passkey")
	require.Zero(t, run.Wait())
	assert.Equal(t, "deployed\n", run.Stdout())

	b.open("/settings").awaitText("Passkey, last used")
	b.click("Remove")
	b.await(`$("dialog[open]")`)
	b.click("Remove")
	b.awaitCount("li[data-id]", 0)
	assert.NotContains(t, s.MustCtl("passkeys", "list", "ana"), "laptop")
}
