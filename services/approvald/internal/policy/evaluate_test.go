package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

func parse(t *testing.T, text string) *config.Config {
	parsed, err := config.Parse([]byte(text))
	require.NoError(t, err)
	return parsed
}

// line is a command of the agent dev-1 in /srv/shop, whose requester vouches for every part.
func line(text string, edits ...func(*pb.ExecAction)) *config.Call {
	exec := &pb.ExecAction{Command: text, Cwd: "/srv/shop"}
	for _, edit := range edits {
		edit(exec)
	}
	action := &pb.Action{Kind: &pb.Action_Exec{Exec: exec}, Workspace: &pb.Workspace{Root: "/srv/shop"}}
	for _, part := range commandline.Judge(text, commandline.PlaceOf(action)).Parts {
		action.Workspace.Parts = append(action.Workspace.Parts, &pb.PartCheck{Start: uint32(part.Start), End: uint32(part.End), PlainRead: true})
	}
	return &config.Call{Kind: pb.Kind_KIND_EXEC, Agent: "dev-1", Risks: shell.Risks(text), Action: action}
}

func tool(name string, workspace *pb.Workspace) *config.Call {
	plugin := &pb.PluginAction{ToolName: name, Cwd: "/srv/shop"}
	return &config.Call{Kind: pb.Kind_KIND_PLUGIN, Agent: "dev-1", Action: &pb.Action{Kind: &pb.Action_Plugin{Plugin: plugin}, Workspace: workspace}}
}

func writing(files ...string) *pb.Workspace { return &pb.Workspace{Writes: files} }

// ruling is "ask", "ask always" where nothing may cover, or the decision with its rules.
func ruling(facts Facts) string {
	switch verdict := Evaluate(facts, nil); {
	case verdict.Answer != nil:
		return words.Of(verdict.Answer.Decision) + " " + strings.Join(verdict.Answer.Rules, " ")
	case verdict.Uncoverable != "":
		return "ask always"
	}
	return "ask"
}

func TestTheStrictestRuleWinsInAnyOrder(t *testing.T) {
	rules := []string{
		"- {name: git, match: {commands: git}, decision: allow}",
		"- {name: push, match: {commands: git push}, decision: ask}",
		"- {name: main, match: {commands: git push origin main}, decision: deny}",
	}
	for range 2 {
		for range rules {
			rules = append(rules[1:], rules[0])
			current := parse(t, "rules:\n"+strings.Join(rules, "\n"))
			for text, want := range map[string]string{
				"git add .": "allow-once git", "git add . && git push": "ask always", "git add . && git push origin main": "deny main", "make": "ask",
			} {
				assert.Equal(t, want, ruling(Facts{Config: current, Call: line(text)}), text)
			}
		}
		slices.Reverse(rules)
	}
}

const allowing = `rules:
- {name: tests, match: {agents: "dev-*", commands: [go test, npm test], under: /srv/shop}, decision: allow}
- {name: push, match: {commands: git push}, decision: allow}
- {name: clean, match: {commands: rm, risks: recursive-delete}, decision: allow}
- {name: docs, match: {tools: [Edit, Write], under: /srv/shop/docs}, decision: allow}
- {name: web, match: {domains: "*.go.dev"}, decision: allow}
`

func TestALineIsAllowedOnlyIfEveryPartIs(t *testing.T) {
	current := parse(t, allowing)
	for text, want := range map[string]string{
		"go test ./... 2>&1 | tail -5": "allow-once tests", "cd api && npm test; git push": "allow-once tests push",
		"rm -r build": "allow-once clean", "git status": "allow-once plain-reads",
		"go test && make": "ask", "go test $(id)": "ask", "go test > /etc/motd": "ask", "go test -exec ./x": "ask", "cd /srv && go test": "ask",
		"git push --force": "ask", "git push https://example.com/x": "ask", "rm -r /srv/other": "ask", "rm x": "ask", "sudo go test": "ask",
	} {
		assert.Equal(t, want, ruling(Facts{Config: current, Call: line(text)}), text)
	}
}

func TestAnAllowRuleFailsClosedWhereAGrantWould(t *testing.T) {
	current := parse(t, allowing)
	otherAgent, unvouched, hidden := line("go test"), line("go test | tail"), line("go test")
	otherAgent.Agent, unvouched.Action.Workspace, hidden.Risks = "prod", nil, []pb.Risk{pb.Risk_RISK_HIDDEN_CHARACTERS}
	for name, call := range map[string]*config.Call{
		"another agent": otherAgent, "no word on a read": unvouched, "hidden characters": hidden,
		"a declared variable":   line("go test", func(e *pb.ExecAction) { e.Env = map[string]string{"LD_PRELOAD": "x.so"} }),
		"a variable and a read": line("ls", func(e *pb.ExecAction) { e.Env = map[string]string{"LD_PRELOAD": "x.so"} }),
		"extra rights":          line("go test", func(e *pb.ExecAction) { e.Host = "outside the sandbox" }),
		"another argv":          line("go test", func(e *pb.ExecAction) { e.Argv = []string{"make"} }),
		"a read on a node":      line("go test | tail", func(e *pb.ExecAction) { e.Host, e.NodeId = "node", "n1" }),
	} {
		assert.Equal(t, "ask", ruling(Facts{Config: current, Call: call}), name)
	}
	assert.Equal(t, "ask always", ruling(Facts{Config: current, Call: line("go test"), OnceOnly: true}))
	assert.Equal(t, "deny self-guard", ruling(Facts{Config: current, Call: line("go test"), Breach: commandline.ReadsState}))
	barred := parse(t, allowing+"routes: [{match: {commands: git}, reviewers: ana, grants: false}, {reviewers: ana}]")
	assert.Equal(t, "ask always", ruling(Facts{Config: barred, Call: line("git push")}))
	assert.Equal(t, "allow-once tests", ruling(Facts{Config: barred, Call: line("go test")}))
}

func TestAnAllowRuleForToolsNeedsEveryFileAndAPlainAddress(t *testing.T) {
	current := parse(t, allowing)
	for want, calls := range map[string][]*config.Call{
		"allow-once docs": {tool("Edit", writing("/srv/shop/docs/a.md"))},
		"allow-once web":  {tool("WebFetch", &pb.Workspace{Url: "https://pkg.go.dev/fmt"})},
		"ask": {
			tool("Edit", writing("/srv/shop/docs/a.md", "/srv/shop/main.go")), tool("Edit", writing("/srv/shop/docs/../main.go")),
			tool("Edit", writing("/srv/shop/docs/.env")), tool("Edit", writing("/srv/shop/docs2/a.md")), tool("Edit", nil),
			tool("WebFetch", &pb.Workspace{Url: `https://example.com\.go.dev/`}), tool("WebFetch", &pb.Workspace{Url: "file://pkg.go.dev/etc"}),
		},
	} {
		for _, call := range calls {
			assert.Equal(t, want, ruling(Facts{Config: current, Call: call}), call.Action)
		}
	}
}

func TestWhatAStrictRuleCannotSeeIsNeverCovered(t *testing.T) {
	current := parse(t, `rules:
- {name: all, match: {agents: "*"}, decision: allow}
- {name: no-destroy, match: {commands: terraform destroy}, decision: deny}
- {name: no-prod, match: {under: /srv/shop/prod}, decision: deny}
- {name: no-paste, match: {domains: paste.example}, decision: deny}`)
	for text, want := range map[string]string{
		"terraform plan": "allow-once all", "terraform -chdir=x destroy": "deny no-destroy", "terraform $VERB": "ask always", `eval "$X"`: "ask always",
		"cd prod && make": "deny no-prod", "touch prod/x": "deny no-prod", "cd $D && make": "ask always",
		"curl https://PASTE.example/x": "deny no-paste", "ping paste.example": "ask always",
	} {
		assert.Equal(t, want, ruling(Facts{Config: current, Call: line(text)}), text)
	}
	assert.Equal(t, "deny no-destroy", ruling(Facts{Config: current, Call: line("ls", func(e *pb.ExecAction) { e.Argv = []string{"terraform", "destroy"} })}))
	assert.Equal(t, "deny no-prod", ruling(Facts{Config: current, Call: tool("Edit", writing("/srv/shop/prod/a"))}))
	assert.Equal(t, "deny no-paste", ruling(Facts{Config: current, Call: tool("WebFetch", &pb.Workspace{Url: "https://me@paste.example.:8443"})}))
}

func TestARouteByForgottenFactsTakesNobodysRight(t *testing.T) {
	const routes = "routes: [{match: {under: /srv/shop/db}, reviewers: [ana]}, {reviewers: [ben]}]"
	current, without := parse(t, routes), parse(t, strings.Replace(routes, "ana", "cy", 1))
	was := access.Consent{Requester: access.Requester{TokenID: "t"}, Reviewers: []string{access.ReviewerKey("ana")}}
	recalled := Recall(pb.Kind_KIND_PLUGIN, &pb.Presentation{Kind: &pb.Presentation_Plugin{Plugin: &pb.PluginPresentation{ToolName: "Edit", Cwd: "/srv/shop"}}})
	assert.Equal(t, was.Reviewers, Reroute(current, was, recalled, access.Roster{}).Reviewers)
	assert.Empty(t, Reroute(without, was, recalled, access.Roster{}).Reviewers)

	roster := access.NewRoster(map[access.Identity]string{{ID: "phone"}: "ana"})
	grant := &Grant{Requester: "token:t", Viewers: was.Reviewers, Maker: access.Maker{Reviewer: "ana", ID: "phone"}, Shown: &pb.Grant{Kind: pb.Kind_KIND_EXEC}}
	assert.True(t, grant.MakerKeepsRight(current, roster))
	assert.False(t, grant.MakerKeepsRight(without, roster))
}
