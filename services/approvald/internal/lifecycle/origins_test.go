package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/search"
)

func TestHistoryLeadsToGrantsRulesAndNames(t *testing.T) {
	f := newFixture(t)
	f.configure(`rules: [{name: no-shred, decision: deny, match: {commands: [shred]}}]`)
	made := f.decide(f.ask(f.agent, runIn("/app", "", "make all"), withID("a"), usingGrants), allowAlways).Outcome
	f.ask(f.agent, runIn("/app", "", "make all"), withID("b"), usingGrants)
	f.ask(f.agent, command("shred x"), withID("c"), usingGrants)
	private := f.decide(f.ask(connection("other"), command("make it"), withID("d")), deny).Presentation.RequesterName

	for more := true; more; {
		for want, req := range map[string]*pb.ListHistoryRequest{
			"ba": {GrantId: made.GrantId}, "c": {Rule: "no-shred"}, "d": {Requester: private, Status: pb.Status_STATUS_DENIED, Text: "make"}, "": {Requester: "nobody"},
		} {
			assert.Equal(t, want, strings.Join(f.history(f.admin, req), ""), "%v", req)
		}
		names := func(caller *access.Caller) *pb.ListHistoryResponse {
			response, err := f.History(t.Context(), caller, &pb.ListHistoryRequest{WithNames: true, GrantId: made.GrantId})
			require.NoError(t, err)
			return response
		}
		all := names(f.admin)
		assert.ElementsMatch(t, []string{"main", private}, all.Requesters)
		assert.Equal(t, []string{made.Resolver.Name}, all.Reviewers)
		assert.Equal(t, []string{"main"}, names(connection("desk")).Requesters, "a hidden record gives no name away")
		assert.Empty(t, names(f.agent).Requesters)
		origin := all.Approvals[0].Outcome.Grants[0]
		assert.Equal(t, []string{made.GrantId, made.Resolver.Name, "a"}, []string{origin.Id, origin.CreatedBy, origin.ApprovalId})
		var err error
		more, err = search.Index(t.Context(), f.Ledger)
		require.NoError(t, err)
	}
}

func TestRevokingAGrantNamesThoseThatMayCoverTheSame(t *testing.T) {
	f := newFixture(t)
	hour := f.grant(runIn("/app", "s1", "go test"), &pb.GrantTerms{SessionOnly: true, Lifetime: durationpb.New(time.Hour)})
	f.grant(runIn("/app", "s2", "go test"), &pb.GrantTerms{SessionOnly: true})
	always := f.grant(runIn("/app", "s3", "go test"), nil)
	f.grant(runIn("/other", "", "go test"), nil)
	f.grant(runIn("/app", "", "go vet"), nil)
	prefix := f.grant(runIn("/app", "", "go test ./unit"), &pb.GrantTerms{PrefixLength: 2})

	auditor := &access.Caller{Role: access.Auditor, Credential: access.NewCredential()}
	listed, err := f.Grants.List(t.Context(), auditor, f.Config(), &pb.ListGrantsRequest{Id: hour})
	require.NoError(t, err)
	assert.Equal(t, "允许 main 无需询问即可在 /app 中原样运行“go test”，仅限本会话，有效期 1 小时。", listed.Grants[0].SummaryZh)
	_, err = f.Grants.Revoke(auditor, f.Config(), &pb.RevokeGrantRequest{Id: hour})
	requireFault(t, fault.NotFound, err)

	revoked, err := f.Grants.Revoke(f.admin, f.Config(), &pb.RevokeGrantRequest{Id: hour})
	require.NoError(t, err)
	for _, overlapping := range [][]*pb.Grant{listed.Overlapping, revoked.Overlapping} {
		var ids []string
		for _, grant := range overlapping {
			ids = append(ids, grant.Id)
		}
		assert.Equal(t, []string{prefix, always}, ids)
	}
}
