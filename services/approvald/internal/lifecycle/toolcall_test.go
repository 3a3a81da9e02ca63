package lifecycle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func bareCall(tool, arguments string) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{ToolName: tool, ArgumentsJson: arguments}}}
}

func TestAToolCallNeedsOnlyItsNameAndArguments(t *testing.T) {
	f := newFixture(t)
	shown := f.ask(f.agent, bareCall("refund", `{"eur":5}`)).Presentation.GetPlugin()
	assert.Equal(t, "refund", shown.Title)
	assert.JSONEq(t, `{"eur":5}`, shown.Arguments)

	assert.Equal(t, `refund: { "eur": 5 }`, (&approval.Record{Presentation: &pb.Presentation{Kind: &pb.Presentation_Plugin{Plugin: shown}}}).Summary())

	long := strings.Repeat("tool ", 40) + "end"
	shown = f.ask(f.agent, bareCall(long, "")).Presentation.GetPlugin()
	assert.Len(t, []rune(shown.Title), 80)
	assert.Equal(t, long, shown.ToolName)

	_, err := f.Request(t.Context(), f.agent, request(bareCall(" ", "{}")))
	requireFault(t, fault.InvalidRequest, err)
	_, err = f.Request(t.Context(), connection("phone"), request(bareCall("refund", "{}")))
	requireFault(t, fault.InvalidRequest, err)
}

func TestArgumentsThatDifferOnlyInSpacingAreOneAction(t *testing.T) {
	f := newFixture(t)
	spaced, compact := bareCall("pay", " {\r\n\t\"to\" : \"a b\", \"n\": [ 1, 2 ] }\n"), bareCall("pay", `{"to":"a b","n":[1,2]}`)
	asked := f.ask(f.agent, spaced, withID("once"))
	assert.Equal(t, asked.Id, f.ask(f.agent, compact, withID("once")).Id)
	f.decide(asked, allowOnce)
	require.NoError(t, f.consume(f.agent, asked.Id, compact))

	f.grant(spaced, nil)
	assert.True(t, f.covered(compact))
	assert.True(t, f.covered(bareCall("pay", `{"to": "a b", "n": [1, 2]}`)))
}

func TestArgumentsThatDifferInAnythingElseAreNot(t *testing.T) {
	f := newFixture(t)
	for allowed, other := range map[string]string{
		`{"id": 9007199254740993}`: `{"id": 9007199254740992}`,
		`{"eur": 1e400}`:           `{"eur": 1e401}`,
		`{"eur": 1}`:               `{"eur": 1.0}`,
		`{"eur": 5}`:               `{"eur": 500, "eur": 5}`,
		`{"a": 1, "a": 2}`:         `{"a": 2, "a": 1}`,
		`{"a": 1, "b": 2}`:         `{"b": 2, "a": 1}`,
		`{"path": "/ tmp"}`:        `{"path": "/tmp"}`,
		`{"text": "\" x"}`:         `{"text": "\"x"}`,
		`{"text": "\ud800"}`:       `{"text": "\ud801"}`,
	} {
		id := f.decide(f.ask(f.agent, bareCall("pay", allowed)), allowOnce).Id
		requireFault(t, fault.BindingMismatch, f.consume(f.agent, id, bareCall("pay", other)))
		f.grant(bareCall("pay", allowed), nil)
		assert.False(t, f.covered(bareCall("pay", other)), other)
	}
}
