package authority

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestARequestEndsWithItsRequester(t *testing.T) {
	w := start(t, "")
	w.front().Reviewer()
	over := func(socket *gatewaytest.Client) *pb.Approval {
		id, _ := socket.Ask("exec.approval.request", gatewaytest.Params{"command": "make"})
		return w.Get(id)
	}
	removed, rotated := w.front().Operator("approvals"), w.front().Operator("approvals")
	ofRemoved, ofRotated := over(removed), over(rotated)
	ofSocket := over(w.front().Connect(gatewaytest.Options{Scopes: gatewaytest.Scopes("approvals")}))
	ofToken, ofGenerated := w.askAs(w.Dial(w.NewAgentToken("ci")), sdk.Command("/", "make")), w.ask("make")

	_, err := pb.NewDeviceServiceClient(w.Client("admin").Conn()).RotateDeviceToken(t.Context(), &pb.RotateDeviceTokenRequest{DeviceId: rotated.Device().ID, Role: "operator"})
	require.NoError(t, err)
	for _, step := range []struct {
		approval *pb.Approval
		end      func()
	}{
		{ofToken, func() { w.MustCtl("token", "revoke", "ci") }},
		{ofRemoved, func() { w.MustCtl("devices", "remove", removed.Device().ID) }},
		{ofSocket, func() { w.MustCtl("token", "revoke", "gateway") }},
		{ofGenerated, func() {
			require.NoError(t, os.Remove(w.State.TokenFile("agent")))
			w.Reload("")
		}},
	} {
		require.Equal(t, "pending", w.outcome(step.approval))
		step.end()
		assert.Equal(t, "cancelled run-aborted", w.outcome(step.approval))
	}
	assert.Equal(t, "pending", w.outcome(ofRotated))
}

func TestAChannelsTokensEndWithIt(t *testing.T) {
	w := start(t, "channels: {telegram: {}, qq: {}}")
	made, err := w.Client("admin").Admin().CreateToken(t.Context(), &pb.CreateTokenRequest{Name: "standby", Role: pb.TokenRole_TOKEN_ROLE_CHANNEL, Channel: "telegram"})
	require.NoError(t, err)
	tokens := map[string]string{"telegram": w.Token("channel-telegram"), "qq": w.Token("channel-qq"), "standby": made.GetSecret()}
	working := func() (names []string) {
		for name, token := range tokens {
			_, err := pb.NewDeviceServiceClient(w.Dial(token).Conn()).WhoAmI(t.Context(), &pb.WhoAmIRequest{})
			if err == nil {
				names = append(names, name)
			}
		}
		return names
	}
	require.Len(t, working(), 3)
	w.Reload("channels: {qq: {}}")
	assert.Equal(t, []string{"qq"}, working())
	w.Stop()
	w.WriteConfig("channels: {telegram: {}}")
	w.Start()
	assert.Equal(t, []string{"telegram"}, working(), "a channel that is put back finds its generated token")
}

func TestARequestThatLosesItsLastReviewerIsRefusedAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		from   string
		change func(*world)
		want   string
	}{
		"she is replaced":           {onlyAna, func(w *world) { w.Reload(onlyBen) }, "denied no-route"},
		"she is removed":            {onlyAna, func(w *world) { w.MustCtl("reviewers", "remove", "ana") }, "denied no-route"},
		"her only channel is taken": {onlyAna, func(w *world) { w.Reload("channels: {telegram: {}}\nroutes: [{reviewers: ana}]") }, "denied no-route"},
		"its route is lost":         {onlyAna, func(w *world) { w.Reload("channels: {telegram: {}}\nroutes: [{match: {agents: ci}, reviewers: ana}]") }, "denied no-route"},
		"another is left":           {anaAndBen, func(w *world) { w.Reload(onlyBen) }, "pending"},
		"it always was for admins":  {"channels: {telegram: {}}\nroutes: [{reviewers: []}]", func(w *world) { w.Reload(onlyBen) }, "pending"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, c.from)
			w.chat("ana", "1")
			w.chat("ben", "2")
			approval := w.ask("make")
			c.change(w)
			assert.Equal(t, c.want, w.outcome(approval))
		})
	}
}

func TestAStartRefusesAFileThatHasLostItsRestrictions(t *testing.T) {
	w := start(t, onlyAna+"nodes: {deny: system.run}")
	w.Reload("")
	w.Kill()
	for _, step := range [][2]string{{"", "routes: []"}, {onlyAna, "nodes: {deny: []}"}} {
		w.WriteConfig(step[0])
		for _, command := range []string{"check", "serve"} {
			refused := w.StartProcess("approvald", nil, command)
			assert.Equal(t, settings.ExitBadSettings, refused.Wait(), command)
			assert.Contains(t, refused.Stderr(), step[1], command)
		}
	}
	w.WriteConfig("routes: []\nnodes: {deny: []}")
	w.Start()
}

func TestATokensRequestThatMatchesNoRouteIsForAdminsOnly(t *testing.T) {
	w := start(t, "")
	ana, ben := w.browser("ana"), w.browser("ben")
	early := w.ask("make")
	require.Equal(t, []string{early.GetId()}, sees(ben))

	w.Reload("routes: [{match: {agents: main}, reviewers: ana}]")
	unmatched := w.askAs(w.Dial(w.NewAgentToken("ci")), sdk.Command("/", "make"))
	assert.Equal(t, []string{early.GetId()}, sees(ana))
	assert.Empty(t, sees(ben), "the first routes also narrow what is pending")
	w.Resolve(unmatched, pb.Decision_DECISION_ALLOW_ONCE, "")
}
