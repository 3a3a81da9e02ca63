package browser_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/testoidc"
	"github.com/approvald/approvald/test/internal/teststack"
)

// newCompany is a site with a real sign-in provider. The browser reaches edge directly, at the public URL.
func newCompany(t *testing.T, basePath, config string) (*site, *testoidc.Provider) {
	t.Helper()
	needBrowser(t)
	t.Parallel()
	addr := teststack.FreeAddr(t)
	public := "http://" + addr + basePath
	provider := testoidc.Start(t, public)
	stack := teststack.New(t, teststack.Options{Config: config + provider.Config(), Env: []string{"APPROVALD_PUBLIC_URL=" + public}})
	return &site{
		Stack: stack, t: t, edge: stack.StartEdge("--listen", addr), network: &relay{addr: addr}, basePath: basePath, issuer: provider.Issuer,
		admin: stack.Client("admin"), agent: stack.Dial(stack.NewAgentToken("claude-code")),
	}, provider
}

// atProvider goes from the sign-in page to the provider's form, and presses one of its buttons there.
func (b *tab) atProvider(subject, button string) {
	b.t.Helper()
	b.click("Sign in with Acme")
	b.await(`document.title === "Provider" && document.readyState === "complete"`)
	eval[bool](b, `(document.forms[0].account.value = %s, setTimeout(() => [...document.querySelectorAll("button")].find((each) => each.textContent === %s).click()), true)`, subject, button)
	b.await(`document.title !== "Provider"`)
}

func TestAPersonSignsInThroughTheProviderAndAnAdminRemovesThem(t *testing.T) {
	s, provider := newCompany(t, "/approvals", "groups: {sre: [ben]}\nroutes: [{reviewers: '@sre'}]\n")
	provider.Put(testoidc.Account{Subject: "7", Email: "Cy@example.com", Groups: []string{"sre"}})
	admin := s.administrator("/people")
	admin.awaitText("Nothing to answer with yet")
	approval := s.ask(shell("make deploy"))

	b := s.visit("/signin/callback?code=x&state=y")
	b.awaitText("did not begin in this browser")
	b.open(s.pathOf(approval)).atProvider("7", "Decline")
	b.awaitText("The provider did not sign you in")
	b.atProvider("7", "Continue")
	b.awaitState("pending")
	assert.Equal(t, approval.GetUrl(), eval[string](b, "location.href"))
	b.click("Allow once")
	assert.Equal(t, "cy@example.com", s.awaitStatus(approval, allowed).GetResolver().GetName())
	for _, visited := range b.requested() {
		address, err := url.Parse(visited)
		require.NoError(t, err)
		for name := range address.Query() {
			assert.Contains(t, strings.Fields("client_id code_challenge code_challenge_method nonce redirect_uri response_type scope state code iss error"), name)
		}
	}

	admin.awaitText("Single sign-on")
	admin.open("/people?name=CY@example.com").awaitText("From the sign-in provider")
	s.MustCtl("token", "create", "pipeline", "--owner", "cy@example.com", "--expires", "90d")
	admin.awaitText("pipeline")
	admin.click("Remove…")
	admin.awaitCount("dialog .row", 4)
	assert.Contains(t, admin.text("dialog"), "pipeline")
	admin.inspect("person-removal")
	admin.clickIn("dialog", "Remove person")
	admin.awaitState("removed")
	b.awaitState("sign-in")

	// The provider remembers the browser, and sends it straight back.
	b.click("Sign in with Acme")
	b.awaitText("An admin has removed this person")
}
