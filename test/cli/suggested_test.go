package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

func lineIn(session, text string) *approvaldv1.Action {
	return &approvaldv1.Action{SessionKey: session, Kind: &approvaldv1.Action_Exec{Exec: &approvaldv1.ExecAction{Command: text, Cwd: "/srv/shop"}}}
}

func TestTheSuggestionIsShownTakenAndNamedInLaterVerdicts(t *testing.T) {
	w := start(t)
	id := w.Open(lineIn("s1", "go vet ./... && go test ./cart")).GetId()
	assert.Regexp(t, `(?s)Suggested +go vet, go test\n.*--always --suggested --session`, w.MustCtl("show", id))
	take := []string{"allow", id, "--always", "--suggested", "--session"}
	ends(t, w.Ctl(take...), 0, "allowed always", "in this session only")
	ends(t, w.Ctl(take...), 0, "was already")

	covered := w.Open(lineIn("s1", "go test ./pay; go vet ./pay"))
	require.Equal(t, allowed, covered.GetStatus())
	assert.Regexp(t, `allowed by grants \w+, \w+`, w.MustCtl("show", covered.GetId()))
	assert.Contains(t, w.MustCtl("history"), "2 grants")
	assert.Nil(t, w.Open(lineIn("s2", "go test ./pay")).GetOutcome())

	shown := w.MustCtl("show", w.Open(lineIn("s1", "go test ./pay && go build ./pay")).GetId())
	assert.Regexp(t, `Command +go test ./pay && go build ./pay\nNeeds you +▸ go build ./pay\n`, shown)
}

func TestWithoutASuggestionNothingChanges(t *testing.T) {
	w := start(t)
	id := w.Open(lineIn("s1", `python3 -c 'print(1)'`)).GetId()
	ends(t, w.Ctl("allow", id, "--always", "--suggested"), 1, "nothing can be suggested")
	ends(t, w.Ctl("allow", id, "--suggested"), 64, "needs --always")
	assert.Nil(t, w.Get(id).GetOutcome())
}

func TestARulesNameAndReasonReachTheRequesterAndTheHistory(t *testing.T) {
	w := prepare(t, teststack.Options{Config: `
rules:
  - {name: no-touch, match: {commands: [touch]}, decision: deny, reason: Ask the owner first.}
  - {name: echoes, match: {commands: [echo]}, decision: allow}
`})
	w.Start()
	ends(t, w.ctl(nil, "run", "--id", "t", "touch", "a"), 77, "denied by rule no-touch: Ask the owner first.")
	ends(t, w.ctl(nil, "run", "echo", "a"), 0, "allowed by rule echoes")
	assert.Regexp(t, `Reason +Ask the owner first`, w.MustCtl("show", "t="))
	assert.Contains(t, w.MustCtl("history"), "rule no-touch")

	hook := w.command(nil, "hook", "claude")
	hook.Stdin = strings.NewReader(fmt.Sprintf(
		`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":"touch a"}}`, w.dir))
	told, err := hook.Output()
	require.NoError(t, err)
	assert.Contains(t, string(told), "this call was denied by rule no-touch: Ask the owner first.")
}
