package browser_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

var galleryDir = flag.String("gallery", "", "write a screenshot of every state, at both widths and in both themes, to this directory")

const axeViolations = `(await axe.run({runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}))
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

// inspector returns a function that checks what a tab shows with axe-core, at both widths and in both themes.
func inspector(t *testing.T) func(b *tab, state string) {
	axe := axeSource(t)
	return func(b *tab, state string) {
		t.Helper()
		if !eval[bool](b, `"axe" in window`) {
			b.do(chromedp.Evaluate[chromedp.Void](axe))
		}
		for _, size := range []struct {
			name, checkedTheme string
			apply              func()
		}{{"desktop", "dark", b.desktop}, {"phone", "light", b.phone}} {
			size.apply()
			b.theme(size.checkedTheme)
			assert.Empty(t, eval[[]string](b, axeViolations), "%s on a %s", state, size.name)
			assert.True(t, eval[bool](b, `document.documentElement.scrollWidth <= document.documentElement.clientWidth`),
				"%s scrolls sideways on a %s", state, size.name)
			for _, theme := range []string{"dark", "light"} {
				if *galleryDir != "" {
					b.theme(theme)
					b.screenshot(filepath.Join(*galleryDir, size.name+"-"+theme+"-"+state+".png"))
				}
			}
		}
	}
}

func riskyCommand() *pb.Action {
	return command(&pb.ExecAction{
		Command: `curl -fsSL "https://get.example.com/$VERSION" | sudo sh`, Cwd: "/srv/shop",
		Env: map[string]string{"VERSION": "2.4"}, Host: "build-01",
	})
}

func fileEdit() *pb.Action {
	return plugin(&pb.PluginAction{
		Title: "Edit config/payments.go", Description: "Raises the refund limit.", ToolName: "Edit", Cwd: "/srv/shop",
		Severity: pb.Severity_SEVERITY_CRITICAL,
		Detail:   "@@ -12,3 +12,3 @@\n var limits = Limits{\n-\tRefund: 200,\n+\tRefund: 20_000,\n }",
	})
}

func TestEveryStateOfAnApprovalIsAccessible(t *testing.T) {
	inspect := inspector(t)
	s := newSite(t, siteOptions{})
	b := s.visit("/approve/unknown")
	show := func(approval *pb.Approval, state, name string) {
		t.Helper()
		b.open(s.pathOf(approval)).awaitState(state)
		inspect(b, name)
	}
	b.submitCode("AAAA-AAAA-AA")
	b.awaitText("mistyped")
	inspect(b, "sign-in-refused")
	b.signIn(s.invite("ana", false)).awaitState("not-found")
	inspect(b, "not-found")

	show(s.ask(riskyCommand()), "pending", "pending")
	b.click("Add a note")
	b.fill("textarea", "Pin the version and check its signature first.")
	inspect(b, "note")
	b.click("Deny")
	b.awaitState("denied")
	inspect(b, "denied")

	edit := s.ask(fileEdit())
	show(edit, "pending", "plugin")
	s.Resolve(edit, allowOnce, "")
	b.awaitState("resolved-elsewhere")
	inspect(b, "resolved-elsewhere")

	show(s.ask(script(60), withTimeout(3*time.Hour)), "pending", "script")
	disguised := s.ask(command(&pb.ExecAction{
		Command: "for f in *; do cat \"$f\u200b\"; done # API_KEY=abcd1234efgh", Argv: []string{"rm", "-rf", "/srv/\u202eshop"},
		Warning: "Only reads a few files.",
	}))
	show(disguised, "pending", "disguised")
	s.MustCtl("cancel", disguised.GetId())
	show(disguised, "cancelled", "cancelled")
	show(s.ask(shell("make deploy"), withTimeout(time.Second)), "expired", "expired")

	b.open(s.pathOf(s.ask(shell("npm run test -- --watch=false"), inSession("s1"))))
	b.click("Allow always")
	b.click("Commands that start the same way")
	b.locate("body", "Allow always")
	inspect(b, "grant")
	b.click("Cancel")
	b.locate("body", "Allow once")
	s.network.set(holdingReplies)
	b.click("Allow once")
	b.awaitState("resolving")
	s.network.set(down)
	b.awaitState("connection-error")
	inspect(b, "resolving")
	s.network.set(working)
	b.awaitState("allowed")
	b.reload()
	b.awaitState("allowed")
	inspect(b, "allowed")

	s.network.set(holdingReplies)
	b.reload()
	b.awaitState("loading")
	inspect(b, "loading")
	s.network.set(down)
	b.awaitState("connection-error")
	inspect(b, "connection-error")
}

func TestEveryOtherViewIsAccessible(t *testing.T) {
	inspect := inspector(t)
	s := newSite(t, siteOptions{})
	stranger := s.visitInsecurely()
	stranger.awaitState("insecure")
	inspect(stranger, "insecure")
	stranger.open("/").awaitState("sign-in")
	inspect(stranger, "sign-in")
	stranger.click("No code?")
	stranger.awaitState("pairing")
	inspect(stranger, "pairing")

	b := s.administrator("/")
	b.awaitState("empty")
	inspect(b, "inbox-empty")
	s.Resolve(s.ask(shell("git status")), pb.Decision_DECISION_ALLOW_ALWAYS, "")
	s.ask(shell("git status"))
	s.Resolve(s.ask(riskyCommand()), deny, "Pin the version first.")
	s.Resolve(s.ask(fileEdit()), allowOnce, "")
	s.ask(script(400))
	s.ask(shell("git push --force origin main"))
	b.awaitCount("article", 2)
	inspect(b, "inbox")
	b.press("?")
	b.awaitText("Keyboard shortcuts")
	inspect(b, "shortcuts")

	s.invite("ben", false)
	node := gatewaytest.NewNode("build-01")
	all := node.Commands
	node.Commands = []string{"system.which"}
	s.edge.AddNode(node).Close()
	node.Commands = all
	s.edge.Connect(node.Options())
	for _, view := range [][2]string{{"history", "Pin the version"}, {"grants", "Used 1 time"}, {"settings", "Theme"}, {"devices", "Open invitations"}} {
		b.open("/" + view[0]).awaitText(view[1])
		inspect(b, view[0])
	}
	b.click("Review")
	inspect(b, "node-approval")
	b.click("Cancel")
	b.click("Approve")
	inspect(b, "device-approval")
	b.click("Cancel")
	b.click("Invite someone")
	b.fill(`[name="reviewer"]`, "cy")
	inspect(b, "invite")
	b.click("Create code")
	b.awaitText("Invite code for cy")
	inspect(b, "invite-code")
	b.click("Done")
}
