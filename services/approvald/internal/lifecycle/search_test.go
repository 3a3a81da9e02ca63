package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/search"
)

func TestHistoryIsSearchedUnderTheSameRulesWhetherIndexedOrNot(t *testing.T) {
	f := newFixture(t)
	push := inSession("night", execAction(&pb.ExecAction{Command: "git Push origin", Cwd: "/srv/Shop"}))
	maker := f.decide(f.ask(f.agent, push, withID("a"), usingGrants), pb.Decision_DECISION_ALLOW_ALWAYS).Outcome.Resolver.Name
	f.ask(f.agent, push, withID("b"), usingGrants)
	f.decide(f.ask(connection("desk"), pluginAction(&pb.PluginAction{Title: "删除生产数据库", ToolName: "drop_table"}), withID("c")), deny)
	f.decide(f.ask(connection("other"), command("git push --force"), withID("d")), deny)
	f.ask(f.agent, command("git push --tags"), withID("e"), withTimeout(time.Second))
	f.advance(time.Minute)
	f.get("e")
	f.ask(f.agent, command("git push --all"), withID("pending"))

	for more := true; more; {
		for _, c := range []struct {
			want string
			req  *pb.ListHistoryRequest
		}{
			{"edba", &pb.ListHistoryRequest{Text: "T PUS"}}, {"ba", &pb.ListHistoryRequest{Text: "/shop"}},
			{"c", &pb.ListHistoryRequest{Text: "数据"}}, {"c", &pb.ListHistoryRequest{Text: "p_t"}}, {"", &pb.ListHistoryRequest{Text: "git%"}},
			{"dcba", &pb.ListHistoryRequest{Reviewer: strings.ToUpper(maker)}}, {"", &pb.ListHistoryRequest{Reviewer: maker[1:]}},
			{"ba", &pb.ListHistoryRequest{SessionKey: "Night"}}, {"", &pb.ListHistoryRequest{SessionKey: "nigh"}},
			{"d", &pb.ListHistoryRequest{Text: "push", Reviewer: maker, Status: pb.Status_STATUS_DENIED, Kind: pb.Kind_KIND_EXEC}},
			{"", &pb.ListHistoryRequest{Text: "push", AgentId: "nobody"}},
		} {
			c.req.PageSize = 1
			assert.Equal(t, c.want, strings.Join(f.history(f.admin, c.req), ""), "%v", c.req)
			assert.Equal(t, strings.ReplaceAll(c.want, "d", ""), strings.Join(f.history(connection("desk"), c.req), ""), "%v", c.req)
		}
		var err error
		more, err = search.Index(t.Context(), f.Ledger)
		require.NoError(t, err)
	}
	_, err := f.History(t.Context(), f.admin, &pb.ListHistoryRequest{Text: strings.Repeat("x", 4097)})
	requireFault(t, fault.TooLarge, err)
}
