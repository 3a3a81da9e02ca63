package browser_test

import (
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// controlIsReady takes a scope and a name, and leaves the control's centre in window.spot.
const controlIsReady = `((e) => takesClicks(e) && String(window.spot) === String(window.spot = centre(e)))(control(%s, %s))`

// locate waits, in real time, until the control whose name starts with name holds still and takes clicks, and returns where it is.
func (b *tab) locate(scope, name string) (x, y float64) {
	b.t.Helper()
	b.await(controlIsReady, scope, name)
	spot := eval[[2]float64](b, `spot`)
	return spot[0], spot[1]
}

// skippableHolds lets a test end, with skipHolds(), the 0.6 s for which a button that has moved ignores clicks.
const skippableHolds = `{
	const holds = new Map(), [set, clear] = [setTimeout, clearTimeout];
	window.setTimeout = (run, ms) => {
		if (ms !== 600) return set(run, ms);
		const id = set(() => (holds.delete(id), run()), ms);
		return holds.set(id, run), id;
	};
	window.clearTimeout = (id) => (holds.delete(id), clear(id));
	window.skipHolds = () => [...holds].forEach(([id, run]) => (clearTimeout(id), run()));
}`

// aim is controlIsReady without the wait. It also stops the next click unless that hits the control, which a late
// reply may move or disarm at any moment, and leaves window.missed set until one does.
const aim = `await (async (e) => {
	if (e?.ariaDisabled === "true") skipHolds(), await null;
	if (!takesClicks(e)) return false;
	window.spot = centre(e), window.missed?.abort(), window.missed = new AbortController();
	addEventListener("click", (event) => {
		if (e.contains(event.target) && e.ariaDisabled !== "true") window.missed = null;
		else event.preventDefault(), event.stopImmediatePropagation();
	}, {capture: true, once: true, signal: missed.signal});
	return true;
})(control(%s, %s))`

func (b *tab) click(name string) {
	b.t.Helper()
	b.clickIn("body", name)
}

// clickIn clicks as a person does: with the mouse, where the control is on the screen, and again if it had moved.
func (b *tab) clickIn(scope, name string) {
	b.t.Helper()
	for range 10 {
		b.await(aim, scope, name)
		spot := eval[[2]float64](b, `spot`)
		b.do(chromedp.MouseClickXY(spot[0], spot[1]))
		// An error means that the click has led to another document.
		if missed, _ := tryEval[bool](b, `!!window.missed`); !missed {
			return
		}
	}
	require.FailNow(b.t, "no click landed", "on %q in %s", name, scope)
}
