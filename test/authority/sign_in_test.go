package authority

import (
	"bufio"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/testoidc"
	"github.com/approvald/approvald/test/internal/teststack"
)

const team = `
reviewers: {ben: {email: Ben@Example.com}}
groups: {SRE: [], security: [ben]}
routes: [{match: {agents: main}, reviewers: ["@sre"]}, {reviewers: ["@security"]}]
`

// company is a world whose people sign in through a real provider.
type company struct {
	*world
	provider *testoidc.Provider
}

func startCompany(t *testing.T) *company {
	t.Parallel()
	addr := teststack.FreeAddr(t)
	provider := testoidc.Start(t, "http://"+addr)
	stack := teststack.New(t, teststack.Options{Config: team + provider.Config(), Env: []string{"APPROVALD_PUBLIC_URL=http://" + addr}})
	return &company{world: &world{Stack: stack, t: t, edge: stack.StartEdge("--listen", addr)}, provider: provider}
}

func (c *company) service() pb.SignInServiceClient {
	return pb.NewSignInServiceClient(c.Dial("").Conn())
}

func engineer(name string) testoidc.Account {
	return testoidc.Account{Subject: "id-" + name, Email: name + "@example.com", Groups: []string{"everybody", "Sre"}}
}

// authorize goes to the provider and back. alter may change the query of the way there.
func (c *company) authorize(account testoidc.Account, alter func(url.Values)) *pb.FinishSignInRequest {
	c.provider.Put(account)
	begun, err := c.service().BeginSignIn(c.t.Context(), &pb.BeginSignInRequest{})
	require.NoError(c.t, err)
	link, err := url.Parse(begun.GetUrl())
	require.NoError(c.t, err)
	require.NotContains(c.t, begun.GetUrl(), begun.GetTicket())
	if query := link.Query(); alter != nil {
		alter(query)
		link.RawQuery = query.Encode()
	}
	answer := c.provider.Authorize(link.String(), account.Subject).Query()
	return &pb.FinishSignInRequest{Ticket: begun.GetTicket(), State: answer.Get("state"), Code: answer.Get("code")}
}

func (c *company) login(account testoidc.Account) (*pb.FinishSignInResponse, error) {
	return c.service().FinishSignIn(c.t.Context(), c.authorize(account, nil))
}

func (c *company) mustLogin(account testoidc.Account) (person string, _ *sdk.Client) {
	finished, err := c.login(account)
	require.NoError(c.t, err)
	return finished.GetToken().GetOwner(), c.Dial(finished.GetSecret())
}

func (c *company) openPage(answer *pb.FinishSignInRequest) *gatewaytest.Client {
	code := url.Values{"ticket": {answer.GetTicket()}, "state": {answer.GetState()}, "code": {answer.GetCode()}}
	return c.edge.Open(gatewaytest.Page(gatewaytest.NewDevice(), c.edge.URL, map[string]string{"bootstrapToken": "oidc:" + code.Encode()}))
}

// One provider and one stack serve all the steps, since each costs a start.
func TestSigningInThroughAProvider(t *testing.T) {
	c := startCompany(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"nothing but a sound answer signs in", c.refusals},
		{"the subject is the person", c.identities},
		{"groups follow the claim", c.groups},
		{"a removed person stays out", c.removal},
		{"approvalctl login and logout", c.terminal},
		{"a sign-in expires", c.expiry},
		{"a vote outlasts its sign-in, but not the voter's right", c.votes},
		{"doctor tries the client's secret", c.doctor},
		{"those signed in answer without the provider", c.outage},
	} {
		t.Run(step.name, step.run)
	}
}

func (c *company) refusals(t *testing.T) {
	with := func(change func(*testoidc.Account)) func() *pb.FinishSignInRequest {
		return func() *pb.FinishSignInRequest {
			account := engineer("eve")
			change(&account)
			return c.authorize(account, nil)
		}
	}
	idToken := func(claims map[string]any) func() *pb.FinishSignInRequest {
		return with(func(a *testoidc.Account) { a.IDToken = claims })
	}
	const invalid = "ID token is not valid"
	for name, attempt := range map[string]struct {
		answer       func() *pb.FinishSignInRequest
		said, logged string
	}{
		"forged":           {with(func(a *testoidc.Account) { a.Forged = true }), invalid, "failed to verify signature"},
		"expired":          {idToken(map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}), invalid, "token is expired"},
		"wrong audience":   {idToken(map[string]any{"aud": "another"}), invalid, "expected audience"},
		"another client's": {idToken(map[string]any{"aud": []string{"another", testoidc.ClientID}, "azp": "another"}), invalid, "another client"},
		"wrong issuer":     {idToken(map[string]any{"iss": "https://id.example.com"}), invalid, "different provider"},
		"wrong nonce": {func() *pb.FinishSignInRequest {
			return c.authorize(engineer("eve"), func(query url.Values) { query.Set("nonce", "another") })
		}, invalid, "its nonce"},
		"wrong state": {func() *pb.FinishSignInRequest {
			return c.authorize(engineer("eve"), func(query url.Values) { query.Set("state", "another") })
		}, "belongs to another sign-in", ""},
		"a ticket given more time": {func() *pb.FinishSignInRequest {
			answer := c.authorize(engineer("eve"), nil)
			answer.Ticket = "9" + answer.Ticket
			return answer
		}, "belongs to another sign-in", ""},
		"another sign-in's code": {func() *pb.FinishSignInRequest {
			answer := c.authorize(engineer("eve"), nil)
			answer.Code = c.authorize(engineer("eve"), nil).Code
			return answer
		}, "does not accept the code", ""},
		"replayed code": {func() *pb.FinishSignInRequest {
			answer := c.authorize(engineer("ana"), nil)
			_, err := c.service().FinishSignIn(t.Context(), answer)
			require.NoError(t, err)
			return answer
		}, "does not accept the code", ""},
		"a second code for a finished sign-in": {func() *pb.FinishSignInRequest {
			var link url.Values
			answer := c.authorize(engineer("ana"), func(query url.Values) { link = query })
			_, err := c.service().FinishSignIn(t.Context(), answer)
			require.NoError(t, err)
			answer.Code = c.provider.Authorize(c.provider.Issuer+"/auth?"+link.Encode(), "id-ana").Query().Get("code")
			return answer
		}, "already been used", ""},
		"userinfo about another": {idToken(map[string]any{"sub": "id-ana"}), "cannot use the sign-in provider", "another subject"},
		"unverified address":     {with(func(a *testoidc.Account) { a.Email, a.Unverified = "ben@example.com", true }), "no verified e-mail address", ""},
		"unverified in the token": {
			idToken(map[string]any{"email": "ben@example.com", "email_verified": false}), "no verified e-mail address", "",
		},
		"a look-alike address": {with(func(a *testoidc.Account) { a.Email = "\u212aim@example.com" }), "cannot be a name", ""},
		"in no named group":    {with(func(a *testoidc.Account) { a.Groups = []string{"everybody"} }), "in none of approvald's groups", ""},
	} {
		seen := len(c.Approvald.Logs())
		_, err := c.service().FinishSignIn(t.Context(), attempt.answer())
		assert.ErrorContains(t, err, attempt.said, name)
		assert.Contains(t, c.openPage(attempt.answer()).Refused().Message, attempt.said, name)
		teststack.Await(t, "the log to explain "+name, func() bool { return strings.Contains(c.Approvald.Logs()[seen:], attempt.logged) })
	}
	assert.NotContains(t, c.MustCtl("reviewers", "list"), "eve")
	assert.Empty(t, c.person("ben").GetHoldings())
}

func (c *company) identities(t *testing.T) {
	person, _ := c.mustLogin(testoidc.Account{Subject: "id-ben", Email: "BEN@example.com"})
	assert.Equal(t, "ben", person, "the file gives ben that address, and a group")
	person, _ = c.mustLogin(testoidc.Account{Subject: "id-ben", Email: "ana@example.com"})
	assert.Equal(t, "ben", person, "a new address does not make him somebody else")
	_, err := c.login(testoidc.Account{Subject: "id-successor", Email: "ben@example.com"})
	assert.ErrorContains(t, err, "another account of the provider already signs in as ben")

	// An address without its own flag does not borrow that of userinfo.
	borrowing := engineer("fay")
	borrowing.IDToken = map[string]any{"email": "ben@example.com"}
	person, _ = c.mustLogin(borrowing)
	assert.Equal(t, "fay@example.com", person)
	person, _ = c.mustLogin(testoidc.Account{Subject: "id-gus", IDToken: map[string]any{"email": "Gus@example.com", "email_verified": "true", "groups": "sre"}})
	assert.Equal(t, "gus@example.com", person, "all may also be in the ID token")
}

func (c *company) groups(t *testing.T) {
	approval, cy := c.ask("make"), engineer("cy")
	browser := c.openPage(c.authorize(cy, nil)).Admitted()
	assert.Equal(t, []string{approval.GetId()}, sees(browser), "also what was asked before their first sign-in")

	cy.Groups = []string{"security"}
	_, client := c.mustLogin(cy)
	assert.Empty(t, sees(browser))
	cy.Groups = nil
	_, err := c.login(cy)
	require.ErrorContains(t, err, "in none of approvald's groups")
	assert.Equal(t, 4001, browser.CloseCode())
	assert.False(t, works(t, client))
	c.Resolve(approval, pb.Decision_DECISION_DENY, "")
}

func (c *company) removal(t *testing.T) {
	dee := engineer("dee")
	_, client := c.mustLogin(dee)
	c.MustCtl("reviewers", "remove", "DEE@example.com")
	assert.False(t, works(t, client))
	renamed, newcomer := dee, dee
	renamed.Email, newcomer.Subject = "dee.new@example.com", "id-dee-2"
	for _, account := range []testoidc.Account{dee, renamed, newcomer} {
		_, err := c.login(account)
		assert.ErrorContains(t, err, "an admin has removed this person")
	}
	assert.Regexp(t, `reviewer\.refused.*dee@example\.com.*removed`, c.MustCtl("audit", "list"))
	c.MustCtl("reviewers", "reinstate", "dee@example.com")
	c.mustLogin(newcomer)
	assert.False(t, works(t, client))
}

func (c *company) terminal(t *testing.T) {
	c.provider.Put(engineer("hal"))
	// The laptop has no admin token, and reaches approvald by its address.
	laptop := []string{"APPROVALD_STATE_DIR=" + t.TempDir(), "APPROVALD_ADDR=" + c.Addr}
	login := func(env []string, finish func(callback string, keyboard *bufio.Writer)) {
		cmd := teststack.Command(t, "approvalctl", env, "login")
		keyboard, err := cmd.StdinPipe()
		require.NoError(t, err)
		process := teststack.Launch(t, cmd)
		process.AwaitLog("Paste that address")
		finish(c.provider.Authorize(regexp.MustCompile(`http://\S+`).FindString(process.Stderr()), "id-hal").String(), bufio.NewWriter(keyboard))
		require.Zero(t, process.Wait(), process.Logs())
		assert.Contains(t, process.Stdout(), "Signed in as hal@example.com, in sre, until")
	}
	answeredBy := func(env []string) string {
		approval := c.ask("make")
		deny := teststack.StartProcess(t, "approvalctl", env, "deny", approval.GetId())
		require.Zero(t, deny.Wait(), deny.Logs())
		return c.Get(approval.GetId()).GetOutcome().GetResolver().GetName()
	}
	login(laptop, func(callback string, _ *bufio.Writer) {
		response, err := http.Get(callback)
		require.NoError(t, err)
		defer response.Body.Close()
		assert.Equal(t, http.StatusOK, response.StatusCode)
	})
	assert.Equal(t, "hal@example.com", answeredBy(laptop))
	run := teststack.StartProcess(t, "approvalctl", laptop, "run", "--", "true")
	assert.NotZero(t, run.Wait())
	assert.Contains(t, run.Stderr(), "agent.token", "asking never uses the person's token")
	require.Zero(t, teststack.StartProcess(t, "approvalctl", laptop, "logout").Wait())

	login(c.Env(), func(callback string, keyboard *bufio.Writer) {
		_, _ = keyboard.WriteString("what?\n" + callback + "\r\n")
		require.NoError(t, keyboard.Flush())
	})
	assert.Equal(t, "hal@example.com", answeredBy(c.Env()), "beside the admin token, which still administers")
	c.MustCtl("logout")
	assert.Equal(t, []string{"provider-account"}, kinds(c.person("hal@example.com").GetHoldings()))
	assert.Equal(t, "admin", answeredBy(c.Env()))
}

func (c *company) expiry(t *testing.T) {
	c.Reload(team + c.provider.Config("sign_in_for: 1s"))
	defer c.Reload(team + c.provider.Config())
	_, client := c.mustLogin(engineer("ida"))
	assert.Equal(t, 4001, c.openPage(c.authorize(engineer("ida"), nil)).Admitted().CloseCode())
	teststack.Await(t, "the claimed groups to end", func() bool { return len(c.person("ida@example.com").GetGroups()) == 0 })
	assert.False(t, works(t, client))
	assert.Equal(t, []string{"provider-account"}, kinds(c.person("ida@example.com").GetHoldings()))
}

func (c *company) doctorSays() string {
	doctor := c.Ctl("doctor", "--edge", c.edge.URL)
	doctor.Wait()
	return doctor.Stdout()
}

func (c *company) doctor(t *testing.T) {
	assert.Regexp(t, `ok +sign-in +\S+ answers and knows the client`, c.doctorSays())
	wrong := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(wrong, []byte("a-wrong-secret"), 0o600))
	c.Reload(team + regexp.MustCompile(`client_secret_file: "[^"]+"`).ReplaceAllString(c.provider.Config(), "client_secret_file: "+wrong))
	defer c.Reload(team + c.provider.Config())
	assert.Regexp(t, `problem +sign-in .*client id and secret`, c.doctorSays())
}

func (c *company) outage(t *testing.T) {
	_, client := c.mustLogin(engineer("ana"))
	c.provider.Kill()
	logs := c.Approvald.Logs() + c.edge.Logs()
	c.Restart()
	approval := c.ask("make")
	teststack.Await(t, "the client to reconnect", func() bool { return works(t, client) })
	answered, err := client.Resolve(t.Context(), &pb.ResolveApprovalRequest{Id: approval.GetId(), Kind: approval.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ONCE})
	require.NoError(t, err)
	assert.Equal(t, "ana@example.com", answered.GetApproval().GetOutcome().GetResolver().GetName())
	_, err = c.service().BeginSignIn(t.Context(), &pb.BeginSignInRequest{})
	assert.ErrorContains(t, err, "cannot use the sign-in provider")
	assert.Regexp(t, `problem +sign-in .*connection refused`, c.doctorSays())

	c.Reload(team)
	assert.False(t, works(t, client), "a sign-in ends with its provider's lines in the file")
	c.Stop()
	stored := c.Stored()
	require.Contains(t, stored, "id-ana")
	assert.NotContains(t, logs+c.Approvald.Logs()+stored, testoidc.ClientSecret)
}
