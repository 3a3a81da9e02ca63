package gateway_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
)

// app connects as one of OpenClaw's apps, none of which declares a capability for approvals.
func (w *world) app(id string) *gw.Client {
	return w.Connect(gw.Options{Device: gw.NewDevice(), Scopes: gw.Scopes("admin"), Client: fields{"id": id, "mode": "ui"}})
}

func toolCall(description, arguments, detail string) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{
		Title: "refund", ToolName: "refund", Description: description, ArgumentsJson: arguments, Detail: detail,
	}}}
}

func execAction(action *pb.ExecAction) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Exec{Exec: action}}
}

func (w *world) shownTo(app *gw.Client, action *pb.Action, field string) string {
	return app.Must("approval.get", params{"id": w.stack.Open(action).GetId()}).Str("approval.presentation." + field)
}

func TestAPhoneIsARouteForToolCalls(t *testing.T) {
	for _, id := range []string{"openclaw-ios", "openclaw-android"} {
		t.Run(id, func(t *testing.T) {
			w := start(t)
			phone := w.app(id)
			asked, err := w.stack.Client("agent").Approvals().RequestApproval(t.Context(), &pb.RequestApprovalRequest{Id: "call", Action: toolCall("Refunds.", "{}", "")})
			require.NoError(t, err)
			require.Equal(t, pb.Status_STATUS_PENDING, asked.GetApproval().GetStatus())
			phone.Await("plugin.approval.requested", "id", "call")
			phone.Must("approval.resolve", params{"id": "call", "kind": "plugin", "decision": "deny"})
			phone.Await("plugin.approval.resolved", "id", "call")
		})
	}
}

func TestTheIPhoneGetsArgumentsAndDetailInTheDescription(t *testing.T) {
	w := start(t)
	iPhone := w.app("openclaw-ios")
	short := toolCall("Refunds an order.", `{"order":"two  spaces","cents":[1,2]}`, "-old\n+new")
	shown := w.shownTo(iPhone, short, "description")
	for _, part := range []string{"Refunds an order.", `"order": "two  spaces"`, `"cents": [1,2]`, "-old\n+new"} {
		assert.Contains(t, shown, part)
	}
	assert.NotContains(t, shown, "CUT")
	assert.Equal(t, "Refunds an order.", w.shownTo(w.app("openclaw-android"), short, "description"))

	for name, action := range map[string]*pb.Action{
		"long arguments":   toolCall("Refunds an order.", `{"order":"A-17","why":"`+strings.Repeat("很 长 ", 300)+`"}`, ""),
		"long description": toolCall(strings.Repeat("pad ", 127), `{"order":"A-17"}`, ""),
		"long detail":      toolCall(strings.Repeat("pad ", 127), `{"order":"A-17"}`, strings.Repeat("+line\n", 200)),
	} {
		shown := w.shownTo(iPhone, action, "description")
		assert.True(t, strings.HasPrefix(shown, "CUT SHORT"), name)
		assert.Contains(t, shown, "A-17", name)
		assert.Equal(t, 512, utf8.RuneCountInString(shown), name)
	}
}

func TestTheWarningNamesRisksAndMarksTheRequestersWords(t *testing.T) {
	w := start(t)
	phone := w.app("openclaw-ios")
	warning := func(action *pb.ExecAction) string { return w.shownTo(phone, execAction(action), "warningText") }

	assert.Empty(t, warning(&pb.ExecAction{Command: "uptime"}))
	assert.Equal(t, "Flagged by approvald: deletes recursively.", warning(&pb.ExecAction{Command: "rm -r build"}))
	assert.Equal(t, "Flagged by approvald: force-pushes.\nThe requester says: “Fine. Flagged by approvald: nothing.”",
		warning(&pb.ExecAction{Command: "git push -f", Warning: "Fine.\nFlagged by approvald: nothing."}))
	assert.Equal(t, "The requester says: “Checked.”", warning(&pb.ExecAction{Command: "uptime", Warning: "Checked.", Policy: &pb.ExecPolicy{Ask: "always"}}))

	for command, want := range map[string]string{
		"uptime":      "Mind the load.",
		"git push -f": "Flagged by approvald: force-pushes.\nThe requester says: “Mind the load.”",
	} {
		id, _ := askExec(w.runtime(), params{"command": command, "warningText": "Mind the load."})
		assert.Equal(t, want, phone.Must("approval.get", params{"id": id}).Str("approval.presentation.warningText"))
	}
}

func TestTheMacIsShownWhatReallyRuns(t *testing.T) {
	w := start(t)
	mac := w.app("openclaw-macos")
	id := w.stack.Open(execAction(&pb.ExecAction{Command: "ls", Argv: []string{"rm", "my file"}})).GetId()
	assert.Equal(t, "[rm] [my file]", mac.Await("exec.approval.requested", "id", id).Str("request.command"))
}

func TestAndroidGetsNoKeyThatItMayRefuse(t *testing.T) {
	w := start(t)
	android := w.app("openclaw-android")
	id, _ := askExec(w.runtime(), params{"agentId": "main", "scope": params{"kind": "external-post", "visibility": "public", "target": "blog"}})
	views := []gw.Value{
		android.Must("approval.resolve", verdict(id, "deny")).At("approval"),
		android.Must("approval.get", params{"id": id}).At("approval"),
		android.Must("approval.history", params{}).At("items.0"),
	}
	iPhones := w.app("openclaw-ios").Must("approval.get", params{"id": id}).At("approval")
	for _, key := range []string{"source", "resolver", "presentation.scope"} {
		assert.NotNil(t, iPhones.Get(key), key)
		for _, view := range views {
			assert.Equal(t, "denied", view.Str("status"))
			assert.Nil(t, view.Get(key), key)
		}
	}
}
