package browser_test

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

var imagesDir = flag.String("images", "", "write the screenshots of the README and the docs to this directory")

func TestDocumentedScenesLookAsDescribed(t *testing.T) {
	s := newSite(t, siteOptions{})
	risky := s.ask(riskyCommand())
	s.ask(fileEdit())
	b := s.administrator("/")
	capture := func(name, theme string, width, height int64, scale float64) {
		if *imagesDir != "" {
			b.theme(theme)
			b.do(chromedp.EmulateViewport(width, height, chromedp.EmulateScale(scale)))
			b.screenshot(filepath.Join(*imagesDir, name+".png"))
		}
	}

	b.awaitCount("article", 2)
	assert.Equal(t, 1, b.count(".added"))
	assert.Contains(t, b.text("main"), "Critical")
	capture("page-inbox", "light", 1120, 1000, 1)

	b.open(s.pathOf(risky)).awaitText("Runs code that it downloads")
	capture("page-request", "light", 375, 667, 1.5)

	b.click("Add a note")
	b.fill("textarea", "Pin the version and check its signature first.")
	b.click("Deny")
	b.awaitState("denied")
	capture("page-denied", "light", 375, 667, 1.5)

	b.open(s.pathOf(s.ask(shell("npm test -- cart.spec.ts"), inSession("s1"))))
	for _, control := range []string{"Allow always", "This project", "1 hour"} {
		b.click(control)
	}
	b.await(`$(".grant-preview").innerText.includes("hour")`)
	capture("page-grant", "dark", 375, 667, 1.5)

	if *imagesDir != "" {
		s.Reload(busyConfig)
		s.work()
		b.open("/overview").click("Suggested rule")
		eval[any](b, `scrollTo(0, 0)`)
		capture("page-overview", "light", 1120, 1100, 1)
	}
}
