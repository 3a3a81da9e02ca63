package apijson

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const worded = `{"id": "deny", "decisions": [ "allow-once" , "deny"], "scope": {"decisions": ["deny"]},
	"action": {"exec": {"command": "deny", "env": {"kind": "exec"}}}}`

func TestOnlyEnumsAreSpelledOut(t *testing.T) {
	var request pb.RequestApprovalRequest
	require.NoError(t, Unmarshal([]byte(worded), &request))
	assert.Equal(t, []pb.Decision{pb.Decision_DECISION_ALLOW_ONCE, pb.Decision_DECISION_DENY}, request.GetDecisions())
	assert.Equal(t, "deny", request.GetId())
	assert.Equal(t, map[string]any{"decisions": []any{"deny"}}, request.GetScope().AsMap())
	assert.Equal(t, map[string]string{"kind": "exec"}, request.GetAction().GetExec().GetEnv())
}

func TestAVerdictThatNamesNoClearTargetIsAnError(t *testing.T) {
	for _, body := range []string{`[]`, `{"id": 7}`, `{"id": "a", "id": "b"}`, `{"id": "a", "sender": {"who": "7"}}`, `{"id": "a", "decision"`} {
		assert.Error(t, Unmarshal([]byte(body), &pb.ResolveApprovalRequest{}), body)
	}
}

func FuzzWhatProtobufJSONAcceptsKeepsItsMeaning(f *testing.F) {
	f.Add(worded)
	f.Add(`{"decisions": ["DECISION_DENY", 1], "action": null, "timeout": "1s"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var ours, standard pb.RequestApprovalRequest
		if Unmarshal([]byte(text), &ours) == nil && protojson.Unmarshal([]byte(text), &standard) == nil {
			assert.True(t, proto.Equal(&standard, &ours))
		}
	})
}
