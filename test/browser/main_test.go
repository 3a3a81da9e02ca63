// Package browser_test drives the approval page in Chromium, against the real approvald and edge.
package browser_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/testoidc"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	browserEnv = "APPROVALD_TEST_BROWSER"
	// insecureHost leads to loopback too, but the browser does not take it for a secure context.
	insecureHost = "insecure.test"
)

var (
	// running holds a function that stops each browser.
	running     sync.Map
	skipNotices sync.Map
)

func TestMain(m *testing.M) {
	// The tests often wait for the page, so by default more run at a time than there may be cores.
	_ = flag.Set("test.parallel", "4")
	code := m.Run()
	for _, stop := range running.Range {
		stop.(func())()
	}
	for notice := range skipNotices.Range {
		fmt.Println(notice)
	}
	os.Exit(code)
}

// missing skips a test for lack of a tool. CI is meant to have every tool, so there the test fails.
func missing(t testing.TB, notice string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(notice)
	}
	skipNotices.Store("SKIPPED: "+notice, true)
	t.Skip(notice)
}

var findBrowser = sync.OnceValue(func() string {
	if path := os.Getenv(browserEnv); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
})

// The headless shell is Chromium without windows, and opens a profile for half the work. It has no notifications.
var (
	wholeBrowser = sync.OnceValues(func() (context.Context, error) { return startBrowser(findBrowser()) })
	lightBrowser = sync.OnceValues(func() (context.Context, error) {
		if path, err := exec.LookPath("chromium-headless-shell"); err == nil && os.Getenv(browserEnv) == "" {
			return startBrowser(path)
		}
		return wholeBrowser()
	})
)

func startBrowser(path string) (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.StartTimeout(teststack.Patience),
		chromedp.DisableGPU,
		// Chromium refuses to start as root with its sandbox on.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+insecureHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("lang", "en-US"),
		// Animations keep it painting. Firefox's test has them on.
		chromedp.Flag("force-prefers-reduced-motion", true),
		// Starting a process costs more than most tests do, so each profile makes do with one.
		chromedp.Flag("process-per-site", true),
		chromedp.Flag("disable-site-isolation-trials", true),
		chromedp.Flag("renderer-process-limit", "1"),
		chromedp.Flag("in-process-gpu", true),
		chromedp.Flag("disable-software-rasterizer", true),
		// Each profile's window would start renderers for a toolbar that nobody sees, which doubles the tests' work.
		chromedp.Flag("disable-features", "Translate,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"+
			"WebUIOmniboxFullPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache,RenderDocument,ProactivelySwapBrowsingInstance"),
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	running.Store(path, func() {
		stop()
		stopAllocator()
	})
	return ctx, chromedp.Do(ctx)
}

// sharedBrowser returns the Chromium that most tests open their tabs in.
func sharedBrowser(t testing.TB) context.Context {
	t.Helper()
	return browserFrom(t, lightBrowser)
}

func browserFrom(t testing.TB, start func() (context.Context, error)) context.Context {
	t.Helper()
	needBrowser(t)
	ctx, err := start()
	require.NoError(t, err)
	return ctx
}

func needBrowser(t testing.TB) {
	t.Helper()
	if findBrowser() == "" {
		missing(t, "the browser tests need chromium or google-chrome on PATH, or a path in "+browserEnv)
	}
}

func axeSource(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(teststack.Root(t), "services/edge/web/node_modules/axe-core/axe.min.js"))
	if os.IsNotExist(err) {
		missing(t, "the page's accessibility tests need axe-core, which `make generate-web` installs with Node.js")
	}
	require.NoError(t, err)
	return string(source)
}

// `go test` hides what passing packages print, so `make test` runs this once more to show what was skipped.
func TestToolsAreInstalled(t *testing.T) {
	t.Run("Firefox", func(t *testing.T) { needFirefox(t) })
	needBrowser(t)
	require.Contains(t, axeSource(t), "axe")
	if notice := testoidc.Missing(t); notice != "" {
		missing(t, notice)
	}
}
