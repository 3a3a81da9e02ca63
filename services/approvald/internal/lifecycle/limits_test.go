package lifecycle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestARequesterStoresOnlyItsAllowanceAndEarnsItBack(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure("limits: {storage_mib_per_day: 1}")
		large := pluginAction(&pb.PluginAction{Detail: strings.Repeat("word ", 20_000)})
		fill := func(caller func() *access.Caller) (stored int) {
			for ; stored < 100; stored++ {
				if _, err := f.Request(t.Context(), caller(), request(large, needingRoute)); err != nil {
					assert.ErrorContains(t, err, "1 MiB")
					requireFault(t, fault.LimitReached, err)
					break
				}
			}
			return stored
		}
		agent := func() *access.Caller { return f.agent }
		f.ask(f.agent, large, withID("first"))
		assert.Equal(t, 9, fill(agent))
		assert.Len(t, f.history(f.admin, &pb.ListHistoryRequest{}), 9, "a refusal stores nothing")
		assert.Equal(t, "first", f.ask(f.agent, large, withID("first")).Id, "a retry needs no room")
		assert.Equal(t, 10, fill(func() *access.Caller { return agentToken("other") }))
		assert.Equal(t, 10, fill(func() *access.Caller { return connection("") }), "reconnecting starts no new allowance")
		time.Sleep(quotaPeriod / 8)
		assert.Equal(t, 1, fill(agent))
	})
}

func TestSessionReportsAreLimitedInRateAndSize(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		untilRefused := func() (reports int, _ error) {
			for ; reports < 5000; reports++ {
				key := fmt.Sprintf("%0400d", reports)
				if _, err := f.ReportSession(f.agent, &pb.ReportSessionRequest{SessionKey: key, Parent: key, Controller: key, Requester: key}); err != nil {
					return reports, err
				}
			}
			return reports, nil
		}
		f.configure("limits: {requests_per_second: 2, storage_mib_per_day: 1}")
		reports, err := untilRefused()
		assert.Equal(t, 4, reports)
		assert.ErrorContains(t, err, "2 times a second")
		f.ask(f.agent, command("ls"))

		f.configure("limits: {storage_mib_per_day: 1}")
		reports, err = untilRefused()
		assert.Less(t, reports, (1<<20)/1600)
		assert.ErrorContains(t, err, "1 MiB")
	})
}

func TestWhatIsWithinTheLimitsIsTakenAndStoredInProportion(t *testing.T) {
	f := newFixture(t)
	fill := func(part string) string { return strings.Repeat(part, maxCommandBytes/len(part)) }
	array := func(item string) *pb.Action {
		items := strings.Repeat(item+",", maxDetailBytes/(len(item)+1)-2)
		return pluginAction(&pb.PluginAction{ToolName: "plot", ArgumentsJson: "[" + items + "0]"})
	}
	for name, action := range map[string]*pb.Action{
		"many commands":  command(fill("a;")),
		"many lines":     command(fill("a\n")),
		"a short script": command("cd /srv\nmake 'all' | tee $LOG"),
		"many quotes":    execAction(&pb.ExecAction{Argv: []string{"sh", "-c", fill(`'$a`)[:64_000]}}),
		"many numbers":   array("0"),
		"deep arrays":    array(strings.Repeat("[", 30) + "0" + strings.Repeat("]", 30)),
	} {
		approval := f.ask(f.agent, action, usingGrants)
		f.decide(approval, deny)
		assert.True(t, proto.Equal(approval.Presentation, f.get(approval.Id).Presentation), name)
		stored, err := ledger.One(f.Ledger.Reader(t.Context()), ledger.Column[int],
			`SELECT length(presentation_json) + length(spans) FROM operator_approvals WHERE approval_id = ?`, approval.Id)
		require.NoError(t, err)
		assert.Less(t, stored, 6*proto.Size(action)+512, name)
	}
	lines := f.ask(f.agent, command(fill("a\n"))).Presentation.GetExec().Spans
	assert.Len(t, lines, maxCommandBytes/2, "every line break keeps its span")
}

func TestInputIsShownWholeOrRefusedByName(t *testing.T) {
	f := newFixture(t)
	scoped := func(fields map[string]any) func(*pb.RequestApprovalRequest) {
		scope, err := structpb.NewStruct(fields)
		require.NoError(t, err)
		return func(req *pb.RequestApprovalRequest) { req.Scope = scope }
	}
	wide := map[string]any{"recipients": []any{"a", "b", "c", "d", "e", "f"}, "external": true, "amount": 1.5, "why": strings.Repeat("so ", 99)}
	assert.Equal(t, wide, f.ask(f.agent, command("ls"), scoped(wide)).Presentation.Scope.AsMap())

	for mention, edit := range map[string]func(*pb.RequestApprovalRequest){
		"each value in scope": scoped(map[string]any{"to": map[string]any{"name": "a"}}),
		"a name in scope":     scoped(map[string]any{"to\u202e": "a"}),
		"scope is over":       scoped(map[string]any{"to": strings.Repeat("a", maxScopeBytes)}),
		"reviewer_device_ids": func(req *pb.RequestApprovalRequest) { req.ReviewerDeviceIds = []string{"desk"} },
		"node_id":             func(req *pb.RequestApprovalRequest) { req.Action.GetExec().NodeId = "builder" },
	} {
		_, err := f.Request(t.Context(), f.agent, request(command("ls"), edit))
		assert.ErrorContains(t, err, mention)
		assert.Nil(t, f.ask(connection("desk"), command("ls"), edit).Presentation.Scope, "the gateway protocol drops it")
	}
}
