package browser_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// keepsItsPlace scrolls to the end of a list, and finds it there again after Back and after a reload.
func (b *tab) keepsItsPlace() {
	b.t.Helper()
	const place = `[location.pathname, scrollY, $$(".rows li, article").length].join()`
	eval[any](b, `scrollTo(0, document.body.scrollHeight)`)
	require.Positive(b.t, eval[float64](b, `scrollY`), "there is nothing to scroll")
	before := eval[string](b, place)
	eval[any](b, `$("nav [href$='/settings']").click()`)
	b.awaitText("These apply to this browser only")
	b.back()
	b.await(place+` === %s`, before)
	b.reload()
	b.await(place+` === %s`, before)
}

func TestEveryListKeepsItsPlaceThroughBackAndReload(t *testing.T) {
	s := newSite(t, siteOptions{config: busyConfig})
	for i := range 3 {
		s.allowAlways(shell(fmt.Sprint("make part", i)), nil)
		s.ask(shell(fmt.Sprint("rm part", i)))
		s.invite(fmt.Sprint("guest", i), false)
		s.MustCtl("jobs", "add", "--name", fmt.Sprint("backup", i), "--every", "2h", "--", "echo", "saved")
	}
	b := s.administrator("/")
	b.do(chromedp.EmulateViewport(360, 320))
	for _, list := range [][2]string{
		{"/", "rm part2"}, {"/grants", "make part0"}, {"/journal", "service.started"}, {"/rules", "plain-reads"},
		{"/jobs", "backup2"}, {"/devices", "guest2"}, {"/people", "guest2"},
	} {
		b.goTo(list[0]).awaitText(list[1])
		b.keepsItsPlace()
	}

	// A row that arrives on a full page brings the next page in, which nobody asked for but may be reading.
	for i := range 50 {
		s.ask(shell(fmt.Sprint("go vet part", i)))
	}
	b.goTo("/history").awaitCount(rows, 50)
	s.ask(shell("go vet live"))
	b.awaitCount(rows, 54)
	b.keepsItsPlace()
}
