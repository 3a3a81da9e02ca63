package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	cdpnetwork "github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// tab is one browser tab, phone-sized at first. An uncaught exception, a breach of the content
// security policy or a request to another origin fails the test.
type tab struct {
	t    testing.TB
	site *site
	ctx  context.Context
	// pauses is how far the keyboard's clock is ahead.
	pauses time.Duration

	mu     sync.Mutex
	urls   []string
	faults []string
}

// visit opens path on a new device.
func (s *site) visit(path string) *tab {
	s.t.Helper()
	return s.newDevice().open(path)
}

// newDevice opens a tab that knows nothing of the site. A profile of its own costs a renderer process, so a site's first
// device is in the profile that all tests share, where its port keeps it apart. A provider's cookies would not be.
func (s *site) newDevice() *tab {
	s.t.Helper()
	browser := sharedBrowser(s.t)
	if s.visited || s.issuer != "" {
		return s.newTab(browser, chromedp.WithNewBrowserContext())
	}
	s.visited = true
	return s.newTab(browser).forgetSite()
}

// forgetSite drops what an earlier test on the same port has left in the profile.
func (b *tab) forgetSite() *tab {
	if _, used := origins.LoadOrStore(b.site.origin(), true); used {
		send(b, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: b.site.origin(), StorageTypes: "all"})
	}
	return b
}

var origins sync.Map

// sibling opens path in another tab of the same profile.
func (b *tab) sibling(path string) *tab {
	b.t.Helper()
	return b.site.newTab(b.ctx).open(path)
}

// newTab opens a tab in the browser and profile of parent.
func (s *site) newTab(parent context.Context, options ...chromedp.ContextOption) *tab {
	s.t.Helper()
	b := &tab{t: s.t, site: s}
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithListener(b.observe))...)
	b.ctx = ctx
	s.t.Cleanup(func() {
		closeTab()
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.Empty(s.t, b.faults)
	})
	b.phone()
	send(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	// chromedp asks to hear of every element, style and other tab, which no test needs.
	send(b, css.Disable, cdp.Empty{})
	send(b, dom.Disable, cdp.Empty{})
	send(b, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{})
	send(b, target.SetAutoAttach, target.SetAutoAttachParams{Flatten: new(true)})
	b.beforeLoad(skippableHolds)
	return b
}

func (b *tab) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var url string
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
	case *cdplog.EventEntryAdded:
		if event.Entry.Source == "security" {
			b.faults = append(b.faults, event.Entry.Text)
		}
	case *cdpnetwork.EventRequestWillBeSent:
		url = event.Request.URL + event.Request.URLFragment
	case *cdpnetwork.EventWebSocketCreated:
		url = event.URL
	case *page.EventNavigatedWithinDocument:
		url = event.URL
	}
	// Chromium loads its own icons, such as a date field's, as data. The policy would refuse the page's.
	if url != "" && !strings.HasPrefix(url, "data:") {
		b.urls = append(b.urls, url)
		atProvider := b.site.issuer != "" && strings.HasPrefix(url, b.site.issuer+"/")
		if !atProvider && !strings.Contains(strings.Replace(url, insecureHost, "127.0.0.1", 1), "://"+b.site.network.addr+b.site.basePath+"/") {
			b.faults = append(b.faults, "a request outside the site: "+url)
		}
	}
}

// requested returns every URL that the tab has loaded, connected to or shown.
func (b *tab) requested() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.urls)
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

func send[P, R any](b *tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, params)
	require.NoError(b.t, err)
	return result
}

// helpers are in scope for every script that a test evaluates. A dialog hides all that is behind it.
const helpers = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
const control = (scope, name) => [...($("dialog[open]") ?? $(scope))?.querySelectorAll("a, button, label, summary") ?? []]
	.find((e) => e.checkVisibility() && (e.ariaLabel ?? e.innerText).trim().startsWith(name));
const centre = (e) => { const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2]; };
const onTop = (e) => !!e && e.contains(document.elementFromPoint(...centre(e)));
const takesClicks = (e) => !!e && (onTop(e) || void e.scrollIntoView({block: "center"})) && e.ariaDisabled !== "true";`

// tryEval evaluates an expression, in which each %s stands for the JSON of an argument.
func tryEval[T any](b *tab, expression string, args ...any) (T, error) {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i], _ = json.Marshal(arg)
	}
	source := "(async () => {" + helpers + "return (" + fmt.Sprintf(expression, quoted...) + ")})()"
	ctx, cancel := context.WithTimeout(b.ctx, teststack.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](source, chromedp.EvalAwaitPromise))
}

func eval[T any](b *tab, expression string, args ...any) T {
	b.t.Helper()
	result, err := tryEval[T](b, expression, args...)
	require.NoError(b.t, err, expression)
	return result
}

// await waits for an expression to be truthy. Errors count as not yet, since the page may be loading.
func (b *tab) await(expression string, args ...any) {
	b.t.Helper()
	// Asking again and again from here would cost far more than the page's looking for itself.
	poll := `await (async () => {
		for (let tries = 0; tries < 100; tries++, await new Promise((again) => setTimeout(again, 25))) if (` + expression + `) return true;
		return false;
	})()`
	for deadline := time.Now().Add(teststack.Patience); ; time.Sleep(40 * time.Millisecond) {
		holds, err := tryEval[bool](b, poll, args...)
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s with %q (%v). The page says:\n%.2000s", expression, args, err, b.text("body"))
		}
	}
}

func (b *tab) open(path string) *tab {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site.origin() + b.site.basePath + path))
	return b
}

// goTo shows another view without loading the page again, which costs far less.
func (b *tab) goTo(path string) *tab {
	b.t.Helper()
	eval[any](b, `history.pushState(null, "", %s), dispatchEvent(new PopStateEvent("popstate"))`, b.site.basePath+path)
	// A change of view closes any sheet, but only after the next paint.
	b.await(`await new Promise(requestAnimationFrame), await new Promise(requestAnimationFrame), true`)
	return b
}

func (b *tab) reload() { b.do(chromedp.Reload()) }

func (b *tab) phone() {
	b.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

func (b *tab) desktop() { b.do(chromedp.EmulateViewport(1200, 760)) }

// beforeLoad runs a script in each document that the tab loads from now on, ahead of the page's own.
func (b *tab) beforeLoad(source string) {
	send(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
}

func (b *tab) signIn(code string) *tab {
	b.t.Helper()
	b.submitCode(code)
	b.await(`$("nav")`)
	return b
}

func (b *tab) submitCode(code string) {
	b.t.Helper()
	b.fill(`[name="code"]`, code)
	b.clickIn("form", "Sign in")
}

func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.await(`$(%s)`, selector)
	eval[any](b, `$(%[1]s).focus(), $(%[1]s).select()`, selector)
	send(b, input.InsertText, input.InsertTextParams{Text: text})
}

// confirm stands for Ctrl+Enter.
const enter, confirm, tabKey = "\r", "\n", "\t"

// press sends each key with its text in one event, as a keyboard does, so that the page can keep it from being typed.
func (b *tab) press(keys string) {
	b.t.Helper()
	// One instant for all, so that they count as typed together however slowly they arrive, and apart from earlier ones.
	b.pauses += 2 * time.Second
	now := input.TimeSinceEpoch(float64(time.Now().Add(b.pauses).UnixMilli()) / 1000)
	for text := range strings.SplitSeq(keys, "") {
		event := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: text, Text: text, Timestamp: now}
		switch text {
		case enter:
			event.Key, event.WindowsVirtualKeyCode = "Enter", 13
		case confirm:
			event.Key, event.WindowsVirtualKeyCode, event.Modifiers = "Enter", 13, 2
		case tabKey:
			event.Key, event.WindowsVirtualKeyCode = "Tab", 9
		}
		send(b, input.DispatchKeyEvent, event)
		// Space presses a button only when it is let go.
		if text == " " {
			send(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Key: text, Timestamp: now})
		}
	}
}

func (b *tab) choose(selector, value string) {
	b.t.Helper()
	eval[any](b, `$(%[1]s).value = %[2]s, $(%[1]s).dispatchEvent(new Event("change"))`, selector, value)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return eval[string](b, `$(%s)?.innerText ?? ""`, selector)
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return eval[int](b, `$$(%s).length`, selector)
}

func (b *tab) awaitCount(selector string, n int) {
	b.t.Helper()
	b.await(`$$(%s).length === %s`, selector, n)
}

func (b *tab) awaitText(text string) {
	b.t.Helper()
	b.await(`document.body.innerText.includes(%s)`, text)
}

// awaitState waits for one of the page's states, such as "pending" or "resolved-elsewhere".
func (b *tab) awaitState(state string) {
	b.t.Helper()
	b.await(`$(%s)`, `[data-state="`+state+`"]`)
}

// frozen reports whether there are buttons that answer, and all of them refuse clicks.
func (b *tab) frozen() bool {
	b.t.Helper()
	return eval[bool](b, `((all) => all.length > 1 && all.every((e) => e.ariaDisabled === "true"))($$(".deny, .allow, .always"))`)
}
