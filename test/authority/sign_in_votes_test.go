package authority

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func (c *company) votes(t *testing.T) {
	voting := strings.Replace(team, `reviewers: ["@sre"]`, `reviewers: ["@sre"], approvals: 9`, 1)
	c.Reload(voting + c.provider.Config())
	defer c.Reload(team + c.provider.Config())
	asked := c.ask("deploy")
	defer c.Resolve(asked, pb.Decision_DECISION_DENY, "")
	voters := func() string {
		var names []string
		for _, vote := range c.Get(asked.GetId()).GetQuorum().GetVotes() {
			names = append(names, strings.TrimSuffix(vote.GetPerson(), "@example.com"))
		}
		return strings.Join(names, " ")
	}
	signIn := func(device *gatewaytest.Device, name string) *gatewaytest.Client {
		answer := c.authorize(engineer(name), nil)
		code := url.Values{"ticket": {answer.GetTicket()}, "state": {answer.GetState()}, "code": {answer.GetCode()}}
		return c.edge.Connect(gatewaytest.Page(device, c.edge.URL, map[string]string{"bootstrapToken": "oidc:" + code.Encode()}))
	}
	browsers := map[string]*gatewaytest.Client{}
	for _, name := range []string{"ivy", "jo", "kim", "lu"} {
		browsers[name] = signIn(gatewaytest.NewDevice(), name)
		browsers[name].Bridge("ApprovalService/ResolveApproval", gatewaytest.Params{"id": asked.GetId(), "kind": "KIND_EXEC", "decision": "DECISION_ALLOW_ONCE"})
	}
	for _, name := range []string{"max", "noa"} {
		_, client := c.mustLogin(engineer(name))
		_, err := client.Resolve(t.Context(), &pb.ResolveApprovalRequest{Id: asked.GetId(), Kind: asked.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ONCE})
		require.NoError(t, err)
		_, err = pb.NewSignInServiceClient(client.Conn()).SignOut(t.Context(), &pb.SignOutRequest{})
		require.NoError(t, err)
	}
	signOut := gatewaytest.Page(nil, c.edge.URL, map[string]string{"deviceToken": browsers["ivy"].Hello.Str("auth.deviceToken")})
	signOut.Caps, signOut.Client["instanceId"] = append(signOut.Caps, "approvald-sign-out"), browsers["ivy"].Device().ID
	c.edge.Open(signOut).Refused()
	assert.Equal(t, 4001, browsers["ivy"].CloseCode())
	signIn(browsers["jo"].Device(), "jo")
	c.MustCtl("devices", "remove", browsers["lu"].Device().ID)
	assert.Equal(t, "ivy jo kim max noa", voters(), "signing out, or in again, keeps a vote, and revoking the browser does not")

	// All of a person's sign-ins end with their latest.
	c.Reload(voting + c.provider.Config("sign_in_for: 1s"))
	for _, name := range []string{"kim", "max", "noa"} {
		c.mustLogin(engineer(name))
	}
	teststack.Await(t, "the claimed groups to end", func() bool { return len(c.person("noa@example.com").GetGroups()) == 0 })
	c.Reload(voting + c.provider.Config())
	assert.Equal(t, "ivy jo kim max noa", voters(), "nor does an expiry drop it, or the next reload")

	moved, outsider := engineer("max"), engineer("noa")
	moved.Groups, outsider.Groups = []string{"security"}, nil
	c.mustLogin(moved)
	_, err := c.login(outsider)
	require.ErrorContains(t, err, "in none of approvald's groups")
	assert.Equal(t, "ivy jo kim", voters(), "the provider's next word does")

	c.Reload(strings.Replace(voting, "{ben:", "{kimberly: {email: kim@example.com}, ben:", 1) + c.provider.Config())
	assert.Equal(t, "ivy jo", voters(), "under a new name, kim could vote again")
	c.Reload(strings.Replace(voting, "SRE: []", "SRE: [ivy@example.com, jo@example.com, a, b, c, d, e, f, g]", 1))
	assert.Empty(t, voters(), "votes end with their provider, even where the file lists the voter")
	assert.Equal(t, "pending", c.outcome(asked))
}
