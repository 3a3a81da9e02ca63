// Package testoidc runs a real OpenID Connect provider, npm's oidc-provider, on loopback.
package testoidc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/test/internal/teststack"
)

// The provider's one client.
const (
	ClientID     = "approvald"
	ClientSecret = "the-test-clients-secret"
)

// Missing says why the provider cannot run here, or nothing if it can.
func Missing(t testing.TB) string {
	_, noNode := exec.LookPath("node")
	_, noPackage := os.Stat(filepath.Join(directory(t), "node_modules/oidc-provider"))
	if noNode != nil || noPackage != nil {
		return "the sign-in tests need Node.js and oidc-provider, which `make test-provider` installs"
	}
	return ""
}

func directory(t testing.TB) string {
	return filepath.Join(teststack.Root(t), "test/internal/testoidc")
}

// Provider is a running provider. In a browser, its form has the field "account", for a subject, and the buttons
// "Continue" and "Decline".
type Provider struct {
	*teststack.Process
	Issuer string

	t          testing.TB
	secretFile string
}

// Start starts a provider that sends people back to the approvald with this public URL.
// Without what it needs it skips the test, or in CI fails it.
func Start(t testing.TB, publicURL string) *Provider {
	t.Helper()
	if notice := Missing(t); notice != "" {
		require.Empty(t, os.Getenv("CI"), notice)
		t.Skip(notice)
	}
	client, err := json.Marshal(map[string]any{"clientId": ClientID, "clientSecret": ClientSecret, "redirectUrls": []string{publicURL + settings.SignInCallbackPath}})
	require.NoError(t, err)
	p := &Provider{t: t, secretFile: filepath.Join(t.TempDir(), "oidc")}
	require.NoError(t, os.WriteFile(p.secretFile, []byte(ClientSecret+"\n"), 0o600))
	p.Process = teststack.Launch(t, exec.Command("node", filepath.Join(directory(t), "provider.mjs"), string(client)))
	p.AwaitLog(" ready")
	p.Issuer = regexp.MustCompile(`issuer (\S+) ready`).FindStringSubmatch(p.Logs())[1]
	return p
}

// Config returns the oidc line of a configuration file, with any further "name: value" settings.
func (p *Provider) Config(more ...string) string {
	return fmt.Sprintf("oidc: {issuer: %q, client_id: %s, client_secret_file: %q, groups_claim: groups, name: Acme, %s}\n",
		p.Issuer, ClientID, p.secretFile, strings.Join(more, ", "))
}

// Account is somebody whom the provider knows. It gives their address and groups only through userinfo.
type Account struct {
	Subject, Email string
	Unverified     bool
	Groups         []string
	// IDToken adds claims to their ID tokens, or replaces some.
	IDToken map[string]any
	// Forged has their ID tokens signed with a key that is not the provider's.
	Forged bool
}

// Put adds or replaces an account.
func (p *Provider) Put(a Account) {
	p.t.Helper()
	body, err := json.Marshal(map[string]any{
		"claims": map[string]any{"email": a.Email, "email_verified": !a.Unverified, "groups": a.Groups}, "idToken": a.IDToken, "forged": a.Forged,
	})
	require.NoError(p.t, err)
	response, err := http.Post(p.Issuer+"/accounts/"+url.PathEscape(a.Subject), "application/json", bytes.NewReader(body))
	require.NoError(p.t, err)
	defer response.Body.Close()
	require.Equal(p.t, http.StatusNoContent, response.StatusCode)
}

// Authorize does what a browser would at a sign-in URL, and returns where the provider then sends it, without going there.
func (p *Provider) Authorize(signInURL, subject string) *url.URL {
	p.t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(p.t, err)
	browser := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(next.URL.String(), p.Issuer+"/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	form, err := browser.Get(signInURL)
	require.NoError(p.t, err)
	defer form.Body.Close()
	require.Equal(p.t, http.StatusOK, form.StatusCode, form.Header.Get("Location"))
	answer, err := browser.PostForm(form.Request.URL.String(), url.Values{"account": {subject}})
	require.NoError(p.t, err)
	defer answer.Body.Close()
	back, err := answer.Location()
	require.NoError(p.t, err, answer.Status)
	return back
}
