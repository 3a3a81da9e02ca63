package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

// countCalls counts, in window.calls, the calls of a method that the page sends from now on.
func (b *tab) countCalls(method string) {
	b.t.Helper()
	eval[any](b, `window.calls = 0, ((send) => { WebSocket.prototype.send = function (frame) {
		calls += frame.includes(%s); send.call(this, frame) } })(WebSocket.prototype.send)`, method)
}

func TestACommandLineTypedIntoThePageDecidesNothing(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("rm a.tmp"))
	b := s.reviewer("ana", "/")
	b.desktop()
	for _, path := range []string{"/", s.pathOf(approval)} {
		b.open(path)
		b.countCalls("ResolveApproval")
		for _, line := range []string{"ja", "a", "d", "dd", "kd\t", "a b", "cd sr\t\t\t\t", "npm test", "npm t\t\t\t"} {
			b.locate("body", "Allow once")
			eval[any](b, `$(".card").focus()`)
			b.press(line + enter)
			require.Zero(t, eval[int](b, `calls`), "%q and Enter at %s", line, path)
			eval[any](b, `$("dialog")?.close()`)
		}
	}

	b.locate("body", "Allow once")
	b.press("a" + enter)
	b.awaitText("Press Ctrl+Enter for “Allow once”")
	b.press(confirm)
	s.awaitStatus(approval, allowed)
}

func TestTypingDoesNotPressAFocusedButtonWithShortcutsOff(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("rm a.tmp"))
	b := s.reviewer("ana", "/settings")
	b.click("Off")
	b.open(s.pathOf(approval))
	b.locate("body", "Allow once")
	b.countCalls("ResolveApproval")
	eval[any](b, `$(".allow").focus()`)
	b.press("ls -l" + enter)
	assert.Zero(t, eval[int](b, `calls`))
}

func TestThePickOutlastsUnfoldingAndAnswering(t *testing.T) {
	s := newSite(t, siteOptions{})
	first, long, last := s.ask(shell("rm a.tmp")), s.ask(script(60)), s.ask(shell("rm c.tmp"))
	b := s.reviewer("ana", "/")
	b.desktop()
	b.awaitCount("article", 3)
	picked := func() string { return eval[string](b, `document.activeElement.closest("article")?.dataset.id ?? ""`) }

	b.press("jja" + enter)
	b.locate(cardOf(long), "Allow once")
	require.Equal(t, long.GetId(), picked())
	b.press("a" + confirm)
	s.awaitStatus(long, allowed)
	b.awaitCount("article", 2)

	assert.Empty(t, picked(), "no card is picked for the reviewer")
	b.press("j")
	assert.Equal(t, last.GetId(), picked())
	assert.Equal(t, pending, s.status(first))
}

func TestButtonsAreOnScreenOnlyWithTheirOwnRequest(t *testing.T) {
	s := newSite(t, siteOptions{})
	for _, action := range []*pb.Action{shell("uptime"), shell("df"), script(40), script(12), script(12)} {
		s.ask(action)
	}
	b := s.reviewer("ana", "/")
	b.click("Read 40 lines")
	b.await(`$(".docked")`)

	// At each scroll position, every Allow that can be tapped has some of its command in sight above it.
	const sweep = `await (async () => {
		const found = {tappable: 0, orphaned: []};
		for (let y = 0; y < document.documentElement.scrollHeight; y += 45) {
			scrollTo(0, y);
			for (let i = 0; i < 2; i++) await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
			for (const button of $$(".allow").filter(onTop)) {
				const card = button.closest("article"), request = card.querySelector("pre").getBoundingClientRect();
				const end = Math.min(request.bottom, card.querySelector(".actions").getBoundingClientRect().top);
				found.tappable++;
				if (end - Math.max(request.top, 0) < 24) found.orphaned.push(scrollY);
			}
		}
		return found;
	})()`
	found := eval[struct {
		Tappable int       `json:"tappable"`
		Orphaned []float64 `json:"orphaned"`
	}](b, sweep)
	assert.Positive(t, found.Tappable)
	assert.Empty(t, found.Orphaned)
}

func TestADoubleClickInAListDoesNotHitTheNextRow(t *testing.T) {
	for button, method := range map[string]string{"Withdraw": "RevokeInvite", "Reject": "RejectPairing"} {
		t.Run(button, func(t *testing.T) {
			s := newSite(t, siteOptions{})
			for _, name := range []string{"ben", "cy"} {
				if button == "Withdraw" {
					s.invite(name, false)
				} else {
					s.edge.Open(gatewaytest.Page(gatewaytest.NewDevice(), s.edge.URL, nil)).Refused()
				}
			}
			b := s.administrator("/devices")
			b.desktop()
			b.await(`$$("button").filter((e) => e.innerText === %s).length === 2`, button)
			x, y := b.locate("main", button)
			b.countCalls(method)
			// The page makes the second click itself, in the very instant in which the next row moves up.
			eval[any](b, `((aimedAt) => new MutationObserver(() => {
				const next = document.elementFromPoint(%[1]s, %[2]s).closest("button");
				if (!window.hit && next && next !== aimedAt) (window.hit = next).click();
			}).observe($("main"), {childList: true, subtree: true}))(document.elementFromPoint(%[1]s, %[2]s))`, x, y)
			b.do(chromedp.MouseClickXY(x, y))
			b.await(`window.hit?.innerText === %s`, button)
			assert.Equal(t, 1, eval[int](b, `calls`))

			b.clickIn("main", button)
			b.await(`!control("main", %s)`, button)
		})
	}
}
