package approval

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

func TestOnlyThoseWhoSeeEverythingGetTheResolversID(t *testing.T) {
	r := pendingFor(time.Minute)
	r.Source, r.Requester = &pb.Source{AgentId: "ci"}, access.Requester{TokenID: "t1"}
	r = after(t, r, Settle{Decision: Deny, Resolver: Resolver{Kind: pb.ResolverKind_RESOLVER_KIND_DEVICE, ID: "phone", Name: "ana"}})
	for name, c := range map[string]struct {
		caller     *access.Caller
		source, id bool
	}{
		"an admin":      {&access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}}, true, true},
		"an auditor":    {&access.Caller{Role: access.Auditor}, true, true},
		"the requester": {&access.Caller{Role: access.Agent, TokenID: "t1"}, true, false},
		"a reviewer":    {&access.Caller{Role: access.Operator, Scopes: []string{access.ScopeApprovals}, DeviceID: "desk"}, false, false},
		"a card":        {nil, false, false},
	} {
		snapshot := r.Snapshot(c.caller, settings.Site{})
		assert.Equal(t, c.source, snapshot.Source != nil, name)
		assert.Equal(t, c.id, snapshot.Outcome.Resolver.Id != "", name)
		assert.Equal(t, "ana", snapshot.Outcome.Resolver.Name, name)
	}
}

func TestTheSummaryIsWhatReallyRuns(t *testing.T) {
	summary := func(shown *pb.Presentation) string { return (&Record{Presentation: shown}).Summary() }
	assert.Equal(t, "ls", summary(&pb.Presentation{Kind: &pb.Presentation_Exec{Exec: &pb.ExecPresentation{Command: "ls"}}}))
	assert.Equal(t, "rm 'a b'", summary(&pb.Presentation{Kind: &pb.Presentation_Exec{Exec: &pb.ExecPresentation{Command: "ls", Argv: []string{"rm", "a b"}}}}))
	assert.Equal(t, "Edit: main.go", summary(&pb.Presentation{Kind: &pb.Presentation_Plugin{Plugin: &pb.PluginPresentation{Title: "Edit", Description: "main.go\nmore"}}}))
}
