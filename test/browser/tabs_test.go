package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

func (b *tab) signOut() {
	b.t.Helper()
	b.click("Sign out")
	b.click("Sign out")
	b.awaitState("sign-in")
}

func (s *site) awaitNoDevice() {
	s.t.Helper()
	teststack.Await(s.t, "the device to be revoked", func() bool { return len(s.devices().GetDevices()) == 0 })
}

func TestAllTabsSignOutAndInTogether(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("cat payroll.csv"))
	first := s.reviewer("ana", "/settings")
	second := first.sibling(s.pathOf(approval))
	second.awaitState("pending")

	first.signOut()
	second.awaitState("sign-in")
	assert.NotContains(t, second.text("body"), "payroll")
	s.awaitNoDevice()
	// The form moves when this notice goes.
	first.awaitCount(`[data-state="signing-out"]`, 0)

	first.signIn(s.invite("ben", false))
	second.awaitState("pending")
	first.reload()
	first.awaitText("ben")
	second.click("Allow once")
	assert.Equal(t, "ben", s.awaitStatus(approval, allowed).GetResolver().GetName())
	assert.Len(t, s.devices().GetDevices(), 1)
}

func TestSigningOutDuringAnOutageRevokesTheDeviceAfterwards(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", "/settings")
	s.network.set(down)
	b.awaitState("connection-error")
	b.signOut()
	b.reload()
	b.awaitState("signing-out")
	require.Len(t, s.devices().GetDevices(), 1)

	s.network.set(working)
	s.awaitNoDevice()
	b.awaitCount(`[data-state="signing-out"]`, 0)
}

func TestAStalledAnswerCannotArriveAfterThePageHasMovedOn(t *testing.T) {
	for _, way := range []string{"the same edge", "another edge", "a reload"} {
		t.Run(way, func(t *testing.T) {
			s := newSite(t, siteOptions{})
			approval, target := s.ask(shell("make deploy")), s.edge.Addr
			if way == "another edge" {
				target = s.StartEdge().Addr
			}
			b := s.reviewer("ana", s.pathOf(approval))
			b.locate("body", "Allow once")
			s.network.set(holdingRequests)
			b.click("Allow once")
			teststack.Await(t, "the answer to be on its way", s.network.holdsARequest)

			if way == "a reload" {
				b.reload()
				b.awaitState("loading")
			}
			deliver := s.network.strand(target)
			if way != "a reload" {
				b.awaitText("Your answer was not recorded")
			}
			b.locate("body", "Deny")
			deliver()
			require.Equal(t, pending, s.status(approval))
			b.click("Deny")
			b.awaitState("denied")
		})
	}
}

func TestOwnAnswerFromAnotherTabIsNotElsewhere(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("make deploy"))
	first := s.reviewer("ana", s.pathOf(approval))
	first.awaitState("pending")
	eval[any](first, `window.reconnects = 0, window.WebSocket = class extends WebSocket { constructor(url) { super(url); reconnects++ } }`)

	first.sibling(s.pathOf(approval)).click("Allow once")
	first.awaitState("allowed")
	assert.NotContains(t, first.text("main"), "elsewhere")
	assert.Zero(t, eval[int](first, `reconnects`), "a new tab must leave the other's connection alone")
}
