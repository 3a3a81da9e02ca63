package browser_test

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// englishLeft finds runs of English words outside what requesters wrote.
const englishLeft = `$$("main *, nav *, dialog *").filter((e) => e.checkVisibility() && !e.closest("code, pre, .literal, blockquote, q"))
	.flatMap((e) => [e.ariaLabel, e.title, e.placeholder, ...[...e.childNodes].filter((n) => n.nodeType === 3).map((n) => n.data)])
	.filter((text) => /[a-z]{2,} [a-z]{2,}/.test((text ?? "").replace(/“.*?”|Chrome on Linux|approvalctl \w+/g, "")))`

// cutOff finds what sticks out of the screen or out of a box that hides it. Only a title of several lines may be cut short.
const cutOff = `[...($("dialog[open]") ?? $("main")).querySelectorAll("*")].filter((e) => e.checkVisibility() && !e.closest(".visually-hidden, option, svg") &&
	(e.getBoundingClientRect().right > innerWidth + 1 || !e.matches("input, select, q, .row-detail.clip") && e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1))
	.map((e) => e.localName + "." + e.className)`

// squeezed finds text that is broken over many lines in a column of a few letters.
const squeezed = `[...($("dialog[open]") ?? $("main")).querySelectorAll("*")].filter((e) => ((size) => e.clientWidth < 5 * size && e.clientHeight > 5 * size)
	(parseFloat(getComputedStyle(e).fontSize)) && e.innerText).map((e) => e.innerText)`

func (b *tab) checkReflow(state string) {
	b.t.Helper()
	assert.Empty(b.t, eval[[]string](b, cutOff), state)
	assert.Empty(b.t, eval[[]string](b, squeezed), state)
}

func (b *tab) textSize(percent string) {
	eval[any](b, `document.documentElement.style.fontSize = %s`, percent)
}

func TestViewsAreInChineseAndReflowAtTwiceTheTextSize(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.newDevice()
	send(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Chrome Linux", AcceptLanguage: "zh-CN,en"})
	b.open("/")
	b.theme("light")
	check := func(name string) {
		t.Helper()
		language := eval[string](b, `document.documentElement.lang`)
		if language != "en" {
			assert.Empty(t, eval[[]string](b, englishLeft), name)
		}
		for _, size := range []string{"100%", "200%"} {
			b.textSize(size)
			b.checkReflow(name + " at " + size)
			assert.Equal(t, 360, eval[int](b, `document.documentElement.scrollWidth`), "%s at %s", name, size)
		}
		if name == "history" || name == "grant" {
			b.checkAccessible(name)
		}
		b.textSize("")
	}
	b.awaitState("sign-in")
	check("sign-in")
	b.fill(`[name="code"]`, s.invite("ana", true))
	b.click("登录")
	b.awaitState("empty")

	s.allowAlways(shell("npm run build"), &pb.GrantTerms{PrefixLength: 3})
	used := s.ask(shell("npm run build -- --production"))
	s.ask(riskyCommand())
	b.awaitState("pending")
	check("inbox")
	request := s.pathOf(s.ask(shell("npm run test -- --watch=false"), inSession("s1")))
	tour := func(always, covers string) {
		b.goTo(request).awaitState("pending")
		assert.Empty(t, eval[[]string](b, `$$("button").filter((e) => e.checkVisibility() && e.offsetHeight < 44).map((e) => e.innerText)`), "too small for a finger")
		check("request")
		b.click(always)
		b.awaitText(covers)
		check("grant")
		b.goTo(s.pathOf(used)).awaitState("allowed")
		check("record")
		for _, view := range [][2]string{{"history", "?status=allowed"}, {"grants", ""}, {"devices", ""}, {"people", ""}, {"settings", ""}} {
			b.goTo("/"+view[0]+view[1]).await(`$(%s)`, rows)
			check(view[0])
		}
	}
	tour("始终允许", "无需询问")
	b.click("English")
	b.awaitText("These apply to this browser only")
	tour("Allow always", "without asking")

	b.goTo(request).textSize("200%")
	b.click("Allow always")
	b.click("Allow always")
	b.awaitState("allowed")
}
