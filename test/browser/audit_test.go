package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// download presses a button, and returns the path of the file that the browser then saves.
func (b *tab) download(button, name string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID, DownloadPath: dir,
	})
	require.NoError(b.t, err)
	b.click(button)
	path := filepath.Join(dir, name)
	teststack.Await(b.t, name, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
	return path
}

func TestAnAuditorGoesFromTheOverviewToARuleAndExportsTheJournal(t *testing.T) {
	const rules = "rules:\n  - {name: no-clean, match: {commands: make clean}, decision: deny, reason: <b>It wipes the cache.}\n"
	s := newSite(t, siteOptions{config: rules})
	b := s.auditor("/overview")
	b.theme("light")
	b.awaitText("Nothing was settled")
	for i := range 3 {
		s.Resolve(s.ask(shell(fmt.Sprint("npm test -- part", i))), allowOnce, "")
	}
	s.Resolve(s.ask(shell("=cmd 删除")), deny, "")
	refused := s.ask(shell("make clean"))
	b.await(`$$(".legend strong").map((e) => e.innerText).join() === "4,0,1"`)
	b.click("Suggested rule")
	b.checkAccessible("overview")
	s.Reload(rules + eval[string](b, `$(".frequent .copyable code").textContent`))
	assert.Equal(t, "npm-test", s.ask(shell("npm test -- other")).GetOutcome().GetRule(), "the suggestion works as it is copied")

	b.open(s.pathOf(refused)).click("The rule no-clean")
	b.awaitText("<b>It wipes the cache.")
	assert.Equal(t, 1, b.count(rows))
	b.click("Show all")
	b.awaitText("npm test")
	b.checkAccessible("rules")
	s.Reload(rules)
	b.await(`!$("main").innerText.includes("npm test")`)

	b.click("Journal")
	b.click("Filters")
	b.choose(`[name="type"]`, "approval")
	b.fill(`[name="actor"]`, "Admin")
	b.awaitCount(rows, 4)
	s.Resolve(s.ask(shell("make live")), deny, "")
	b.awaitCount(rows, 5)
	b.clickIn(rows, "Details")
	b.checkAccessible("journal")
	b.clickIn(rows, "The request")
	b.awaitState("denied")
	b.click("Its entries in the journal")
	b.awaitCount(rows, 2)
	eval[any](b, `history.go(-2)`)
	b.awaitCount(rows, 5)
	b.reload()
	b.awaitCount(rows, 5)

	b.click("Export")
	key := b.download("Save the public key", "approvald.pub")
	b.checkAccessible("export")
	s.MustCtl("audit", "verify", b.download("Download", "journal.jsonl"), "--key", key)
	b.await(`!$("dialog")`)
	b.click("Export")
	b.click("CSV")
	b.locate("body", "Download")
	s.network.set(holdingReplies)
	b.click("Download")
	s.network.set(down)
	b.await(`$("dialog").innerText.includes("connection to approvald was lost")`)
	s.network.set(working)
	b.await(`!$("dialog [role=alert]")`)
	sheet, err := os.ReadFile(b.download("Download", "journal.csv"))
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(sheet), "\uFEFFseq,time,"))
	assert.Contains(t, string(sheet), ",'=cmd 删除,")
	for _, address := range b.requested() {
		assert.NotRegexp(t, `(?i)token|/v1/`, address)
	}
}
