package browser_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestADraftSurvivesAndAnOvertakenCardStaysAndSaysWhoDecided(t *testing.T) {
	s := newSite(t, siteOptions{})
	noted, raced := s.ask(shell("make deploy"), inSession("s1")), s.ask(shell("make deploy"), inSession("s2"))
	b := s.reviewer("ana", "/")
	b.awaitCount("article", 2)
	assert.NotEqual(t, b.text(cardOf(noted)+" .facts"), b.text(cardOf(raced)+" .facts"), "their sessions tell them apart")

	b.clickIn(cardOf(noted), "Add a note")
	b.fill("textarea", "not before the backup")
	keepsDraft := func() { b.await(`$("textarea")?.value === "not before the backup"`) }
	b.click("History")
	b.awaitText("No history yet")
	b.back()
	keepsDraft()
	b.reload()
	keepsDraft()

	s.network.set(down)
	b.awaitState("connection-error")
	s.Resolve(noted, allowOnce, "")
	s.network.set(working)
	b.awaitText("This ended before you answered. Allowed once by admin")
	assert.Contains(t, b.text("article"), "not before the backup", "it is still the first card")

	b.locate(cardOf(raced), "Deny")
	s.network.set(holdingReplies)
	s.Resolve(raced, allowOnce, "")
	b.clickIn(cardOf(raced), "Deny")
	b.awaitState("resolving")
	s.network.set(working)
	b.awaitText("Your denial came too late. Allowed once by admin")
	assert.Zero(t, b.count(".toast.good"))
	b.clickIn(cardOf(noted), "Dismiss")
	b.awaitCount("article", 1)
	b.awaitText("Just settled")
}

func TestABusyInboxStaysUsable(t *testing.T) {
	s := newSite(t, siteOptions{})
	first := s.ask(shell("make first"), withTimeout(30*time.Minute))
	wordy := s.ask(command(&pb.ExecAction{Command: "make wordy", Warning: strings.Repeat("because\n", 150)}))
	var last *pb.Approval
	for i := range 20 {
		last = s.ask(shell(fmt.Sprint("make part", i)))
	}
	b := s.reviewer("ana", "/")
	b.locate(cardOf(first), "Allow once")
	assert.Less(t, eval[int](b, `$(%s).offsetHeight`, cardOf(wordy)), 640, "a long reason is folded")
	assert.Zero(t, b.count(cardOf(wordy)+" .allow"))

	eval[any](b, `new MutationObserver(() => window.disabled = true).observe($(%s), {attributeFilter: ["aria-disabled"]})`, cardOf(first)+" .allow")
	s.Resolve(wordy, deny, "")
	b.awaitCount(cardOf(wordy), 0)
	b.locate(cardOf(first), "Allow once")
	assert.False(t, eval[bool](b, `!!window.disabled`), "a card that leaves below moves nothing here")

	eval[any](b, `((trueNow) => Date.now = () => trueNow() + 5 * 3600e3)(Date.now)`)
	for range 2 {
		before := b.text("[role=timer]")
		b.await(`$("[role=timer]").innerText !== %s`, before)
	}
	assert.Regexp(t, `^2\d:\d\d`, b.text("[role=timer]"), "the device's clock was changed")

	eval[any](b, `$$("article").at(-1).focus()`)
	b.press("j")
	b.await(`document.activeElement === $(%s)`, cardOf(last))
	b.reload()
	b.awaitCount("article", 21)
}
