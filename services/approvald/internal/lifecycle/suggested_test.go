package lifecycle

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/commandline"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

var suggested = &pb.GrantTerms{Suggested: true}

// inProject is a command as a hook sends it, with its word for every part.
func inProject(root, below, text string) *pb.Action {
	action := runIn(root+below, "s1", text)
	action.Workspace = &pb.Workspace{Root: root, Home: "/home/ana"}
	for _, part := range commandline.Judge(text, commandline.PlaceOf(action)).Parts {
		action.Workspace.Parts = append(action.Workspace.Parts, &pb.PartCheck{Start: uint32(part.Start), End: uint32(part.End), PlainRead: true})
	}
	return action
}

func inShop(text string) *pb.Action { return inProject("/srv/shop", "", text) }

func toolInShop(name string, workspace *pb.Workspace) *pb.Action {
	action := pluginAction(&pb.PluginAction{ToolName: name, Cwd: "/srv/shop"})
	action.Workspace = workspace
	return action
}

func (f *fixture) allowAlways(asked *pb.Approval, terms *pb.GrantTerms) []string {
	f.t.Helper()
	response, err := f.Resolve(f.admin, &pb.ResolveApprovalRequest{Id: asked.Id, Kind: asked.Kind, Decision: allowAlways, Grant: terms})
	require.NoError(f.t, err)
	return response.Approval.Outcome.GrantIds
}

func TestSuggestedTermsCoverEachPartThroughoutTheProject(t *testing.T) {
	f := newFixture(t)
	asked := f.ask(f.agent, inProject("/srv/shop", "/api", "go vet ./... && go test ./a && go test ./b 2>&1 | tail"), usingGrants)
	suggestion := asked.Presentation.GrantOffer.Suggestion
	assert.Equal(t, []string{"go vet", "go test"}, suggestion.Subjects)
	assert.False(t, suggestion.Partial)
	assert.Contains(t, suggestion.SessionSummary, "run “go vet” and “go test” with any further arguments in /srv/shop and below without asking, in this session only")
	ids := f.allowAlways(asked, suggested)
	require.Len(t, ids, 2)

	assert.True(t, f.covered(inShop("cd web && go test -run X")))
	assert.True(t, f.covered(inProject("/srv/shop/vendor/lib", "", "go test")))
	for _, action := range []*pb.Action{inProject("/srv/shop2", "", "go test"), inProject("/srv", "", "go test"), inShop("go test; go run ."), inShop("go test -exec x")} {
		assert.False(t, f.covered(action), action)
	}

	both := inShop("go vet; go test")
	used := f.ask(f.agent, both, usingGrants)
	assert.Equal(t, ids, used.Outcome.GrantIds)
	_, err := f.Grants.Revoke(f.admin, f.Config(), &pb.RevokeGrantRequest{Id: ids[1]})
	require.NoError(t, err)
	requireFault(t, fault.AllowLapsed, f.consume(f.agent, used.Id, both))
}

func TestOnlyTheOpenPartsAreMarkedAndSuggested(t *testing.T) {
	f := newFixture(t)
	f.grant(inShop("go test"), suggested)
	shown := f.ask(f.agent, inShop("echo 'é' | go test\nnpm run lint && git push --force"), usingGrants).Presentation
	var open []string
	for _, part := range shown.GetExec().OpenParts {
		open = append(open, string([]rune(shown.GetExec().Command)[part.Start:part.End]))
	}
	assert.Equal(t, []string{"npm run lint", "git push --force"}, open)
	assert.Equal(t, []string{"npm run lint"}, shown.GrantOffer.Suggestion.Subjects)
	assert.True(t, shown.GrantOffer.Suggestion.Partial)
}

func TestASuggestedGrantTakesNoFlagFromTheRestOfItsLine(t *testing.T) {
	f := newFixture(t)
	f.grant(inShop("git push && git push --force"), suggested)
	assert.True(t, f.covered(inShop("git push")))
	assert.False(t, f.covered(inShop("git push --force")))
}

func TestAnExactGrantForALineCoversNoneOfItsParts(t *testing.T) {
	f := newFixture(t)
	f.grant(inShop("make a && make b"), nil)
	assert.True(t, f.covered(inShop("make a && make b")))
	assert.False(t, f.covered(inShop("make a")))
	assert.False(t, f.covered(inShop("make a && make b | tail")))
}

func TestTheSameGrantIsStoredOnce(t *testing.T) {
	f := newFixture(t)
	first, second := f.ask(f.agent, inShop("go test ./a"), usingGrants), f.ask(f.agent, inShop("go test ./b"), usingGrants)
	assert.Equal(t, f.allowAlways(first, suggested), f.allowAlways(second, suggested))
	list, err := f.Grants.List(t.Context(), f.admin, f.Config(), &pb.ListGrantsRequest{})
	require.NoError(t, err)
	assert.Len(t, list.Grants, 1)
}

func TestEditsAndFetchesAreSuggestedForTools(t *testing.T) {
	f := newFixture(t)
	edit := func(tool, file string) *pb.Action { return toolInShop(tool, &pb.Workspace{Writes: []string{file}}) }
	fetch := func(url string) *pb.Action { return toolInShop("WebFetch", &pb.Workspace{Url: url}) }
	f.grant(edit("Edit", "/srv/shop/a.go"), suggested)
	f.grant(fetch("https://go.dev/doc"), suggested)
	assert.True(t, f.covered(edit("Write", "/srv/shop/api/b.go")))
	assert.True(t, f.covered(fetch("https://GO.dev/ref")))
	plugin := fetch("https://go.dev")
	plugin.GetPlugin().PluginId = "shop"
	for _, action := range []*pb.Action{edit("Edit", "/srv/a.go"), edit("Edit", "/srv/shop/.git/config"), fetch("https://go.dev.example.com"), fetch("https://go.dev:22"), plugin} {
		assert.False(t, f.covered(action), action)
	}
}

func TestADurableRequestKeepsItsSuggestionAndNoRawWords(t *testing.T) {
	f := newFixture(t)
	const secret = "hunter2hunter2hunter2"
	asked := f.ask(f.agent, inShop("make deploy --password="+secret), usingGrants, func(req *pb.RequestApprovalRequest) { req.Durable = true })
	f.restart()
	f.allowAlways(asked, &pb.GrantTerms{Suggested: true, SessionOnly: true})
	assert.True(t, f.covered(inShop("make deploy")))
	assert.False(t, f.covered(inSession("s2", inShop("make deploy"))))
	f.crash()
	stored, err := os.ReadFile(f.path)
	require.NoError(t, err)
	assert.Contains(t, string(stored), "make deploy")
	assert.NotContains(t, string(stored), secret)
	f.start(f.Epoch+1, nil)
}
