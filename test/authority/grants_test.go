package authority

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestAGrantEndsWithItsMakersRight(t *testing.T) {
	for name, c := range map[string]struct {
		change func(w *world, anas *gatewaytest.Device)
		left   []string
	}{
		"she is removed": {func(w *world, _ *gatewaytest.Device) { w.MustCtl("reviewers", "remove", "ana") }, nil},
		"she is off the route for a while": {func(w *world, _ *gatewaytest.Device) {
			w.Reload(onlyBen)
			w.Reload(anaAndBen)
		}, nil},
		"she is off the route at the next start": {func(w *world, _ *gatewaytest.Device) {
			w.Kill()
			w.WriteConfig(onlyBen)
			w.Start()
		}, nil},
		"the file gives her account to another": {func(w *world, _ *gatewaytest.Device) {
			w.Reload(anaAndBen + "reviewers: {ben: {accounts: {telegram: 1}}}")
		}, []string{"ana-browser"}},
		"her device is removed": {func(w *world, d *gatewaytest.Device) { w.MustCtl("devices", "remove", d.ID) }, []string{"ana-chat"}},
		"her device's token is revoked": {func(w *world, d *gatewaytest.Device) {
			_, err := pb.NewDeviceServiceClient(w.Client("admin").Conn()).RevokeDeviceToken(w.t.Context(), &pb.RevokeDeviceTokenRequest{DeviceId: d.ID, Role: "operator"})
			require.NoError(w.t, err)
		}, []string{"ana-chat"}},
		"another signs in on her device": {func(w *world, d *gatewaytest.Device) { w.signIn(d, "ben") }, []string{"ana-chat"}},
		"her channel is removed":         {func(w *world, _ *gatewaytest.Device) { w.Reload("routes: [{reviewers: [ana, ben]}]") }, []string{"ana-browser"}},
		"she only signs in again, and approvald restarts": {func(w *world, d *gatewaytest.Device) {
			w.signIn(d, "ana")
			w.chat("ana", "1")
			w.Restart()
		}, []string{"ana-browser", "ana-chat"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, anaAndBen)
			ana := w.browser("ana")
			alwaysOn(ana, w.ask("ana-browser"))
			w.always(w.Client("channel-telegram"), w.ask("ana-chat"), w.chat("ana", "1"), nil)
			alwaysOn(w.browser("ben"), w.ask("ben-browser"))
			w.always(w.Client("admin"), w.ask("admin"), nil, nil)

			c.change(w, ana.Device())
			var covered, listed []string
			for _, command := range []string{"ana-browser", "ana-chat", "ben-browser", "admin"} {
				if granted(w.ask(command)) {
					covered = append(covered, command)
				}
			}
			for grant, err := range w.Client("admin").ListGrants(t.Context(), nil) {
				require.NoError(t, err)
				listed = append(listed, grant.GetSubject())
			}
			assert.ElementsMatch(t, append([]string{"ben-browser", "admin"}, c.left...), covered)
			assert.ElementsMatch(t, covered, listed)
		})
	}
}

func TestAGrantEndsWithTheTokenThatGaveItButNotWithARotation(t *testing.T) {
	w := start(t, "")
	laptop, err := w.Client("admin").Admin().CreateToken(t.Context(), &pb.CreateTokenRequest{Name: "laptop", Role: pb.TokenRole_TOKEN_ROLE_ADMIN})
	require.NoError(t, err)
	w.always(w.Dial(laptop.GetSecret()), w.ask("lost"), nil, nil)
	w.always(w.Client("admin"), w.ask("kept"), nil, nil)
	unused := w.ask("lost")
	require.True(t, granted(unused))

	w.MustCtl("token", "revoke", "laptop")
	require.NoError(t, os.Remove(w.State.TokenFile("admin")))
	w.Reload("")
	assert.False(t, granted(w.ask("lost")))
	assert.True(t, granted(w.ask("kept")))
	_, err = w.Client("agent").Approvals().ConsumeApproval(t.Context(), &pb.ConsumeApprovalRequest{Id: unused.GetId(), Action: sdk.Command("/srv", "lost")})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_ALLOW_LAPSED, sdk.Reason(err))
	assert.Contains(t, w.MustCtl("grants", "list", "--all"), "its maker lost the right to review")
}

func TestAPrefixDoesNotReachARouteThatItsMakerIsNotOn(t *testing.T) {
	w := start(t, "channels: {telegram: {}}\nroutes: [{match: {risks: force-push}, reviewers: ana, channels: telegram}, {reviewers: ben}]")
	w.always(w.Client("channel-telegram"), w.ask("git", "push", "--force"), w.chat("ana", "1"), &pb.GrantTerms{PrefixLength: 2})
	assert.True(t, granted(w.ask("git", "push", "--force", "origin")))
	assert.False(t, granted(w.ask("git", "push", "origin")))
}

func TestASessionsGrantCoversTheSessionsBelowIt(t *testing.T) {
	w := start(t, "")
	agent := w.Client("agent")
	twin, err := w.Client("admin").Admin().CreateToken(t.Context(), &pb.CreateTokenRequest{Name: "twin", Role: pb.TokenRole_TOKEN_ROLE_AGENT, AgentId: "main"})
	require.NoError(t, err)
	sameAgent := w.Dial(twin.GetSecret())
	in := func(client *sdk.Client, session string) *pb.Approval {
		action := sdk.Command("/srv", "make")
		action.SessionKey = session
		return w.askAs(client, action)
	}
	report := func(client *sdk.Client, child, parent string) error {
		_, err := client.Sessions().ReportSession(t.Context(), &pb.ReportSessionRequest{SessionKey: child, Parent: parent})
		return err
	}
	const session = "claude:7d9f2c1e-5b3a-4f68-9c0d-e41a8b7f6253"
	const child = session + ":a4f09c2e7b1d83e56"
	w.always(w.Client("admin"), in(agent, session), nil, &pb.GrantTerms{SessionOnly: true})
	require.NoError(t, report(agent, session, "above"))
	require.NoError(t, report(agent, child, session))
	require.NoError(t, report(w.Client("runtime"), "grandchild", child))
	require.NoError(t, report(agent, "sibling", "above"))
	require.NoError(t, report(sameAgent, "adopted", session))

	for key, want := range map[string]bool{child: true, "grandchild": true, "above": false, "sibling": false, session + ":unreported": false, "adopted": false} {
		assert.Equal(t, want, granted(in(agent, key)), key)
	}
	assert.False(t, granted(in(sameAgent, "adopted")), "another token gains nothing by naming the session as its parent")
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_FORBIDDEN, sdk.Reason(report(w.Dial(w.NewAgentToken("other")), "mine", "agent:main:"+session)))
}
