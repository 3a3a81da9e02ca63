package browser_test

import (
	"flag"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exhaustive is set by the build tag of that name, which `make test-page` gives.
var exhaustive bool

var galleryDir = flag.String("gallery", "", "write a screenshot of every state that is checked to this directory")

const axeViolations = `(await axe.run({resultTypes: ["violations"], preload: false, runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}))
	.violations.flatMap((v) => v.nodes.map((node) => v.id + " at " + node.target + ": " + node.failureSummary))`

// theme also switches off motion, so that nothing is caught half faded in.
func (b *tab) theme(name string) {
	send(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: name}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
}

func (b *tab) screenshot(path string) {
	b.t.Helper()
	b.await(`await new Promise(requestAnimationFrame), await new Promise(requestAnimationFrame),
		!$(":is(.actions:not(.frozen), dialog) [aria-disabled=true]")`)
	image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	require.NoError(b.t, err)
	require.NoError(b.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(b.t, os.WriteFile(path, image, 0o644))
}

func (b *tab) addToGallery(name string) {
	b.t.Helper()
	if *galleryDir != "" {
		b.screenshot(filepath.Join(*galleryDir, name+".png"))
	}
}

// checkAccessible runs axe-core once, on the tab as it is.
func (b *tab) checkAccessible(state string) {
	b.t.Helper()
	if !eval[bool](b, `"axe" in window`) {
		b.do(chromedp.Evaluate[chromedp.Void](axeSource(b.t)))
	}
	assert.Empty(b.t, eval[[]string](b, axeViolations), state)
}

// inspect checks what the tab shows on a phone in the light theme and, if exhaustive, on a desktop in the dark one.
func (b *tab) inspect(state string) {
	b.t.Helper()
	check := func(size, theme, otherTheme string) {
		b.t.Helper()
		if *galleryDir != "" {
			b.theme(otherTheme)
			b.addToGallery(size + "-" + otherTheme + "-" + state)
		}
		b.theme(theme)
		b.addToGallery(size + "-" + theme + "-" + state)
		b.checkAccessible(state + " on a " + size)
		assert.True(b.t, eval[bool](b, `document.documentElement.scrollWidth <= document.documentElement.clientWidth`),
			"%s scrolls sideways on a %s", state, size)
	}
	if exhaustive {
		b.desktop()
		check("desktop", "dark", "light")
		b.phone()
	}
	check("phone", "light", "dark")
}
