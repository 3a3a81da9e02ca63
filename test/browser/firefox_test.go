package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestRequestsAreAnsweredInFirefox(t *testing.T) {
	program := needFirefox(t)
	t.Parallel()
	stack := teststack.New(t, teststack.Options{})
	edge := stack.StartEdge()
	s := &site{Stack: stack, t: t, admin: stack.Client("admin"), agent: stack.Dial(stack.NewAgentToken("claude-code"))}
	first := s.ask(riskyCommand())
	f := startFirefox(t, program)

	f.open(edge.URL + first.GetUrlPath())
	f.await(`$("[name=code]") && ($("[name=code]").focus(), true)`)
	f.press(s.invite("ana", false))
	f.click("form", "Sign in")
	f.await(`$("article").innerText.includes("Runs code that it downloads")`)
	f.click("body", "Add a note")
	f.await(`document.activeElement.matches("textarea")`)
	f.press("Pin it.")
	f.click("body", "Deny")
	assert.Equal(t, "Pin it.", s.awaitStatus(first, denied).GetNote())
	f.await(`$("[data-state=denied]")`)

	// Loading afresh shows that the key, which cannot be exported, was stored.
	f.open(edge.URL + "/")
	f.await(`$("[data-state=empty]")`)
	once, always := s.ask(shell("rm a.tmp")), s.ask(shell("npm test"))
	f.click(cardOf(once), "Allow once")
	assert.Equal(t, "ana", s.awaitStatus(once, allowed).GetResolver().GetName())
	f.await(`$$("article").length === 1`)
	f.click(cardOf(always), "Allow always")
	f.await(`$("dialog[open]")`)
	f.click("dialog", "Allow always")
	s.awaitStatus(always, allowed)
	assert.Equal(t, pb.Reason_REASON_GRANT, s.ask(shell("npm test")).GetOutcome().GetReason())
	assert.Empty(t, f.faults)
}
