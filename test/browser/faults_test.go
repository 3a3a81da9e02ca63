package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

func TestRivalAnswerShowsResolvedElsewhere(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("make deploy"))
	ana, ben := s.reviewer("ana", s.pathOf(approval)), s.reviewer("ben", s.pathOf(approval))
	ana.awaitState("pending")
	ben.click("Deny")
	ben.awaitState("denied")
	ana.awaitState("resolved-elsewhere")
	assert.Equal(t, "Denied", ana.text("h1"))
	assert.Contains(t, ana.text(".outcome"), "by ben on the approval page")
}

func TestLosingARaceShowsTheWinnerAndNotTheAttempt(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("make deploy"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.locate("body", "Allow once")

	s.network.set(holdingReplies)
	s.Resolve(approval, deny, "not today")
	b.click("Allow once")
	b.awaitState("resolving")
	s.network.set(working)

	b.awaitState("resolved-elsewhere")
	assert.Equal(t, "Denied", b.text("h1"))
	assert.Contains(t, b.text(".outcome"), "not today")
}

func TestLostReplyFreezesTheButtonsUntilTheRecordIsReadBack(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("make deploy"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.locate("body", "Allow once")

	s.network.set(holdingReplies)
	b.click("Allow once")
	s.awaitStatus(approval, allowed)
	b.awaitState("resolving")
	assert.True(t, b.frozen())

	s.network.set(down)
	b.awaitText("Checking what was recorded")
	b.awaitState("connection-error")
	assert.True(t, b.frozen())
	assert.NotContains(t, b.text("body"), "Allowed")

	s.network.set(working)
	b.awaitState("allowed")
	assert.Contains(t, b.text(".outcome"), "by ana")
}

func TestLostAnswerIsNotShownAsTheResultNorSentAgain(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("make deploy"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.locate("body", "Allow once")

	s.network.set(holdingRequests)
	b.click("Allow once")
	b.awaitState("resolving")
	s.network.set(down)
	b.awaitText("Checking what was recorded")
	s.network.set(working)

	b.awaitText("Your answer was not recorded")
	assert.Equal(t, pending, s.status(approval))
	b.click("Deny")
	b.awaitState("denied")
}

func TestNothingCanBeAnsweredWhileDisconnected(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("make deploy"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.locate("body", "Allow once")

	s.network.set(down)
	b.awaitState("connection-error")
	assert.True(t, b.frozen())
	spot := eval[[2]float64](b, `centre($(".allow"))`)
	b.do(chromedp.MouseClickXY(spot[0], spot[1]))
	assert.Zero(t, b.count(`[data-state="resolving"]`))

	s.Resolve(approval, deny, "")
	s.network.set(working)
	b.awaitState("resolved-elsewhere")
}

func TestPageThatCannotConnectSaysSoAndRecovers(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", s.pathOf(s.ask(shell("uptime"))))

	s.network.set(holdingReplies)
	b.reload()
	b.awaitState("loading")
	s.network.set(down)
	b.awaitState("connection-error")
	b.click("Try again")
	s.network.set(working)
	b.awaitState("pending")
}

func TestRestartCancelsTheRequestAndKeepsTheDeviceSignedIn(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", s.pathOf(s.ask(shell("make deploy"))))
	b.awaitState("pending")

	s.Kill()
	b.awaitState("connection-error")
	s.Start()
	b.awaitState("cancelled")
	assert.Contains(t, b.text(".outcome"), "approvald restarted")

	later := s.Open(shell("uptime"))
	b.click("Next request")
	b.click("Allow once")
	s.awaitStatus(later, allowed)
}
