package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const someRules = `
rules:
  - {name: vet, match: {commands: [go vet]}, decision: allow}
  - {name: no-force, match: {risks: [force-push]}, decision: deny, reason: Open a pull request instead.}
`

func TestTheSuggestionForTheOpenPartsIsTheFirstChoice(t *testing.T) {
	s := newSite(t, siteOptions{config: someRules})
	const line = "go vet ./... && go test -run 'Cart🙂' ./cart && npm run lint"
	approval := s.ask(shell(line), inSession("s1"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.awaitText("The 2 underlined parts need your answer")
	assert.Equal(t, line, eval[string](b, `$("pre").textContent`))
	assert.Equal(t, []string{"go test -run 'Cart🙂' ./cart", "npm run lint"},
		eval[[]string](b, `[...document.querySelectorAll(".open-part")].map((mark) => mark.textContent)`))
	b.inspect("open-parts")

	b.click("Allow always")
	b.await(`$(".grant-preview").textContent === %s`, approval.GetPresentation().GetGrantOffer().GetSuggestion().GetSessionSummary())
	b.inspect("suggestion")
	b.click("This project")
	b.confirmGrant(approval, &pb.GrantTerms{Suggested: true})

	b.open(s.pathOf(s.ask(shell("npm run lint; go test ./pay"), inSession("s2")))).awaitText("Allowed by 2 grants")
	b.open("/grants").awaitText("/srv/shop and below")
	b.inspect("project-grants")
}

func TestAPrefixCanReachTheWholeProject(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("go test ./cart"), inSession("s1"))
	b := s.reviewer("ana", s.pathOf(approval))
	for _, control := range []string{"Allow always", "Commands that start the same way", "Only in this session", "Whole project"} {
		b.click(control)
	}
	b.inspect("project-prefix")
	b.confirmGrant(approval, &pb.GrantTerms{PrefixLength: 2, WholeProject: true})
	below := command(&pb.ExecAction{Command: "go test .", Cwd: "/srv/shop/pay"})
	below.Workspace = &pb.Workspace{Root: "/srv/shop"}
	assert.Equal(t, allowed, s.ask(below, inSession("s2")).GetStatus())
}

func TestARulesVerdictIsNamedAndTheGateSaysWhenItIsTouched(t *testing.T) {
	s := newSite(t, siteOptions{config: someRules})
	b := s.reviewer("ana", s.pathOf(s.ask(shell("git push -f"))))
	b.awaitText("Denied by rule no-force")
	assert.Contains(t, b.text(".outcome"), "Open a pull request instead.")
	b.inspect("denied-by-rule")

	s.ask(shell("make"))
	b.open("/").awaitCount("article", 1)
	s.ask(shell("approvalctl allow k7qm"))
	b.awaitText("Denied by rule self-guard")
	b.inspect("self-guard")
}
