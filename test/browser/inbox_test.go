package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestRequestsMadeWhileDisconnectedAppearWithButtons(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", "/")
	b.awaitState("empty")

	s.network.set(down)
	b.awaitState("connection-error")
	first, second := s.ask(shell("rm a.tmp")), s.ask(shell("rm b.tmp"))
	s.network.set(working)

	b.locate(cardOf(first), "Allow once")
	b.locate(cardOf(second), "Deny")
	assert.Equal(t, "2", b.text("nav .count"))
	b.await(`document.title.startsWith("(2) ")`)

	s.MustCtl("cancel", first.GetId())
	b.await(`document.title.startsWith("(1) ")`)
	s.MustCtl("cancel", second.GetId())
	b.awaitState("empty")
}

func TestOpenInboxIsARouteAndAnnouncesArrivals(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", "/")
	b.awaitState("empty")
	eval[any](b, `window.spoken = "", new MutationObserver(() => spoken += $(".announcer").textContent)
		.observe($(".announcer[role=status]"), {childList: true})`)

	approval := s.ask(shell("make deploy"), func(r *pb.RequestApprovalRequest) { r.Delivery = nil })
	require.Equal(t, pending, approval.GetStatus())
	b.await(`spoken.includes("New request: make deploy")`)
	b.click("Allow once")
	b.await(`spoken.includes("Allowed once: make deploy")`)
}

func TestLongScriptCanBeReadToItsEndWithTheButtonsInReach(t *testing.T) {
	s := newSite(t, siteOptions{})
	long, short := s.ask(script(400)), s.ask(shell("uptime"))
	b := s.reviewer("ana", s.pathOf(long))
	const buttonsInReach = `onTop($(".docked .allow")) && onTop($(".docked .deny"))`
	readToTheEnd := func() {
		t.Helper()
		b.await(buttonsInReach)
		require.Equal(t, 400, b.count(".docked pre code"))
		eval[any](b, `$(".docked pre code:last-child").scrollIntoView({block: "center"})`)
		assert.Equal(t, "echo the-last-line", b.text(".docked pre code:last-child"))
		assert.True(t, eval[bool](b, `onTop($(".docked pre code:last-child")) && `+buttonsInReach))
	}
	readToTheEnd()

	b.open("/")
	b.locate(cardOf(long), "Deny")
	assert.Zero(t, b.count(cardOf(long)+" :is(.allow, .always)"), "what is folded away cannot be allowed")
	b.click("Read 400 lines")
	readToTheEnd()
	b.clickIn(cardOf(long), "Allow once")
	s.awaitStatus(long, allowed)

	b.await(`$$("article").length === 1 && onTop($("article pre")) && onTop($("article .allow"))`)
	assert.Equal(t, "uptime", b.text("article pre"))
	assert.Equal(t, pending, s.status(short))
}

func TestCardThatMovesOrArrivesUnderThePointerIgnoresTheClick(t *testing.T) {
	s := newSite(t, siteOptions{})
	aimedAt, next := s.ask(shell("rm a.tmp")), s.ask(shell("rm b.tmp"))
	b := s.reviewer("ana", "/")
	b.desktop()
	b.locate(cardOf(next), "Allow once")
	x, y := b.locate(cardOf(aimedAt), "Allow once")
	// The page clicks for itself, in the very instant of the change: a test on a busy machine would be too late.
	eval[any](b, `window.hit = new Set(), new MutationObserver(() => {
		const button = document.elementFromPoint(%s, %s).closest(".allow"), id = button?.closest("article").dataset.id;
		if (button && id !== %s && !hit.has(id)) hit.add(id), button.click();
	}).observe($("main"), {childList: true, subtree: true})`, x, y, aimedAt.GetId())
	ignoresTheClick := func(approval *pb.Approval) {
		t.Helper()
		b.await(`hit.has(%s)`, approval.GetId())
		b.clickIn(cardOf(approval), "Deny")
		b.awaitCount("article", 0)
		assert.Equal(t, denied, s.status(approval))
	}

	s.Resolve(aimedAt, deny, "")
	ignoresTheClick(next)
	ignoresTheClick(s.ask(shell("rm c.tmp")))
}

func TestArrivalsLeaveTheCardBeingReadWhereItIs(t *testing.T) {
	s := newSite(t, siteOptions{})
	first := s.ask(shell("rm a.tmp"))
	b := s.reviewer("ana", "/")
	x, y := b.locate(cardOf(first), "Allow once")
	for i := range 25 {
		s.ask(shell(fmt.Sprint("rm ", i)))
	}
	b.await(`document.title.startsWith("(26) ")`)
	b.do(chromedp.MouseClickXY(x, y))
	s.awaitStatus(first, allowed)
	s.AwaitPending(25)
	b.await(`document.title.startsWith("(25) ")`)

	b.click("Show more")
	b.awaitCount("article", 25)
}

func TestKeyboardAnswersOnlyTheChosenCard(t *testing.T) {
	s := newSite(t, siteOptions{})
	first, second, third := s.ask(shell("rm a.tmp")), s.ask(shell("rm b.tmp")), s.ask(shell("rm c.tmp"))
	b := s.reviewer("ana", "/")
	b.desktop()
	b.locate(cardOf(second), "Allow once")

	b.press("a" + confirm)
	b.press("jjls lambda" + confirm + "at" + confirm)
	assert.Zero(t, b.count(`[data-state="resolving"]`))
	require.Equal(t, pending, s.status(second))
	b.press("a" + confirm)
	s.awaitStatus(second, allowed)
	b.awaitCount("article", 2)

	b.locate(cardOf(third), "Allow once")
	b.press("a" + confirm)
	b.press("jjn")
	b.await(`document.activeElement.matches("textarea")`)
	assert.Contains(t, b.text(cardOf(third)), "Enter denies")
	b.press("a wrong file" + confirm)
	assert.Equal(t, "a wrong file", s.awaitStatus(third, denied).GetNote())
	assert.Equal(t, pending, s.status(first))

	b.awaitCount("article", 1)
	b.press("gh")
	b.await(`$("h1").innerText === "History"`)
}

func TestASentenceTypedIntoTheWrongWindowAllowsNothing(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("rm a.tmp"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.locate("body", "Allow once")

	b.press("a quick question")
	require.Zero(t, b.count(`[data-state="resolving"]`))
	require.Equal(t, pending, s.status(approval))

	b.press("d")
	b.press(tabKey + " ")
	s.awaitStatus(approval, allowed)
}

func TestDoubleClickOnUnfoldDoesNotAllow(t *testing.T) {
	s := newSite(t, siteOptions{})
	// Long enough to fold, in two blocks that are each too short to be cut: unfolding moves nothing.
	words := strings.Repeat("word ", 91)
	approval := s.ask(plugin(&pb.PluginAction{Title: "Post", Description: "A post", Detail: words, ArgumentsJson: `"` + words + `"`}))
	b := s.reviewer("ana", "/")
	b.desktop()
	b.locate("body", "Deny")
	eval[any](b, `$(".unfold").click(), await new Promise((done) => setTimeout(done)), $(".allow").click()`)

	require.Zero(t, b.count(`[data-state="resolving"]`))
	require.Equal(t, pending, s.status(approval))
	b.click("Allow once")
	s.awaitStatus(approval, allowed)
}

func TestUICommandNavigatesToASession(t *testing.T) {
	s := newSite(t, siteOptions{})
	s.ask(shell("rm a.tmp"), inSession("other"))
	wanted := s.ask(shell("rm b.tmp"), inSession("billing"))
	b := s.administrator("/")
	// Edge sends the event only to the socket that asks for it.
	b.beforeLoad(`window.WebSocket = class extends WebSocket { constructor(url) { super(url); window.socket = this; } };`)
	b.open("/history")
	b.awaitText("No history yet")

	eval[any](b, `socket.send(JSON.stringify({type: "req", id: "ui", method: "ui.command",
		params: {command: {kind: "navigate", sessionKey: "agent:claude-code:billing"}}}))`)
	b.await(`$(%s)`, cardOf(wanted))
	assert.Equal(t, 1, b.count("article"))
	b.click("Show all")
	b.awaitCount("article", 2)
}
