package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/httptransport"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// providerTimeout covers all the calls of one sign-in, and lies within the 15 seconds that edge gives a handshake.
const providerTimeout = 10 * time.Second

// Provider is the configured OpenID Connect provider. It is first called when somebody signs in, so that approvald
// starts and answers without it.
type Provider struct {
	config.OIDC
	secret, redirectURL string
	http                *http.Client
	discovered          atomic.Pointer[endpoints]
}

type endpoints struct {
	*oidc.Provider
	client  oauth2.Config
	keysURL string
}

// NewProvider reads the client's secret. It returns nil for nil settings.
func NewProvider(chosen *config.OIDC, site settings.Site) (_ *Provider, err error) {
	if chosen == nil {
		return nil, nil
	}
	if site.Origin == "" {
		return nil, errors.New("oidc needs APPROVALD_PUBLIC_URL, the address to which the provider sends people back")
	}
	p := &Provider{OIDC: *chosen, redirectURL: site.Origin + site.BasePath + settings.SignInCallbackPath}
	// A redirect could carry the secret to another host.
	p.http = &http.Client{
		Transport: httptransport.New(), Timeout: providerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if chosen.ClientSecretFile != "" {
		if p.secret, err = settings.ReadSecret(chosen.ClientSecretFile); err != nil {
			return nil, fmt.Errorf("oidc.client_secret_file: %w", err)
		}
	}
	return p, nil
}

// calling returns the context for calls to the provider.
func (p *Provider) calling(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(ctx, p.http), providerTimeout)
}

func (p *Provider) endpoints(ctx context.Context) (*endpoints, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	return p.discover(ctx)
}

func (p *Provider) discover(ctx context.Context) (*endpoints, error) {
	found, err := oidc.NewProvider(ctx, p.Issuer)
	if err != nil {
		return nil, unavailable(err)
	}
	var offers struct {
		Keys    string   `json:"jwks_uri"`
		Scopes  []string `json:"scopes_supported"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := found.Claims(&offers); err != nil {
		return nil, unavailable(err)
	}
	client := oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.secret, RedirectURL: p.redirectURL, Endpoint: found.Endpoint(),
		Scopes: append([]string{oidc.ScopeOpenID, "email"}, p.Scopes...),
	}
	addresses := []string{client.Endpoint.AuthURL, client.Endpoint.TokenURL, offers.Keys}
	if found.UserInfoEndpoint() != "" {
		addresses = append(addresses, found.UserInfoEndpoint())
	}
	for _, address := range addresses {
		if !config.IsProviderURL(address) {
			return nil, unavailable(fmt.Errorf("its discovery document names %.100q, which is no HTTPS address", address))
		}
	}
	// Some providers give groups only for this scope, and others refuse a scope that they do not know.
	if p.Scopes == nil && p.GroupsClaim != "" && slices.Contains(offers.Scopes, "groups") {
		client.Scopes = append(client.Scopes, "groups")
	}
	// Left to guess, the library would present a refused code a second time, and report only that answer.
	client.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if p.secret == "" || len(offers.Methods) > 0 && !slices.Contains(offers.Methods, "client_secret_basic") {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	known := &endpoints{Provider: found, client: client, keysURL: offers.Keys}
	p.discovered.Store(known)
	return known, nil
}

var (
	errCode   = failed("the provider does not accept the code, which works only once", again)
	errClient = failed("the provider does not accept approvald's client id and secret", "An admin must check oidc.client_id and oidc.client_secret_file.")

	errorCodeForm = regexp.MustCompile(`^[a-z_]{1,40}$`)
)

// exchange trades a code for tokens. Of a refusal it keeps only the error code, since the rest may echo the secret.
func (e *endpoints) exchange(ctx context.Context, code, verifier string) (*oauth2.Token, error) {
	token, err := e.client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		return token, nil
	case !refused:
		return nil, unavailable(err)
	case refusal.ErrorCode == "invalid_grant":
		return nil, errCode
	case refusal.ErrorCode == "invalid_client", refusal.ErrorCode == "unauthorized_client", refusal.Response.StatusCode == http.StatusUnauthorized:
		return nil, errClient
	}
	return nil, unavailable(fmt.Errorf("its token endpoint answered %d %s", refusal.Response.StatusCode, errorCodeForm.FindString(refusal.ErrorCode)))
}

// check tries all that a sign-in needs, short of a person.
func (p *Provider) check(ctx context.Context) error {
	ctx, cancel := p.calling(ctx)
	defer cancel()
	known, err := p.discover(ctx)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, known.keysURL, http.NoBody)
	if err != nil {
		return unavailable(err)
	}
	keys, err := p.http.Do(request)
	if err != nil {
		return unavailable(err)
	}
	defer keys.Body.Close()
	if keys.StatusCode != http.StatusOK {
		return unavailable(fmt.Errorf("%s answered %d", known.keysURL, keys.StatusCode))
	}
	// A provider looks at the client before the code, so a refusal of the code vouches for the secret.
	if _, err := known.exchange(ctx, "approvald-check", oauth2.GenerateVerifier()); !errors.Is(err, errCode) {
		return err
	}
	return nil
}

const again = "Sign in again."

func failed(message, nextStep string) *fault.Error {
	return fault.New(fault.Unauthenticated, message, nextStep)
}

func because(refusal *fault.Error, cause error) *fault.Error {
	refusal.Cause = fmt.Errorf("%.300s", cause.Error())
	return refusal
}

func unavailable(cause error) *fault.Error {
	return because(failed("approvald cannot use the sign-in provider just now", "Try again later. If it stays so, approvald's log says why."), cause)
}
