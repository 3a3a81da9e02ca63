//go:build exhaustive

package browser_test

import (
	"flag"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

var sceneNames = flag.String("scenes", "", "only the scenes that match this, such as zh-journal")

func init() { exhaustive = true }

// scene is a view, reached by an address and then by pressing what the selectors find.
type scene struct {
	name, path, shows string
	press             []string
}

func TestEveryViewInEverySizeThemeAndLanguage(t *testing.T) {
	s := newSite(t, siteOptions{config: busyConfig})
	s.edge.AddNode(gatewaytest.NewNode("build-01"))
	record := s.work()
	s.MustCtl("jobs", "add", "--name", "backup", "--every", "2h", "--cwd", "/srv/app", "--", "echo", "saved")
	ask := func(text, session string) *pb.Approval {
		return s.ask(shell(text), inSession(session), onBranch("fix-"+session), withTimeout(time.Hour))
	}
	plain, stepUp, votes := ask("npm run lint -- --fix", "cart"), ask("terraform apply", "cart"), ask("make deploy", "release")
	ben := s.reviewer("ben", s.pathOf(votes))
	ben.click("Vote to allow")
	ben.awaitText("You have voted")
	ben.do(chromedp.Navigate("data:,"))
	scenes := []scene{
		{"inbox", "/", "article", nil},
		{"end-run", "/", "dialog li", []string{".run-header button"}},
		{"request", s.pathOf(plain), "article", nil},
		{"grant-sheet", s.pathOf(plain), ".grant-preview", []string{".always"}},
		{"votes", s.pathOf(votes), ".votes", nil},
		{"step-up", s.pathOf(stepUp), "article", nil},
		{"record", s.pathOf(record), ".related", nil},
		{"history", "/history?kind=exec", rows, nil},
		{"grants", "/grants", rows, nil},
		{"overview", "/overview", ".frequent details[open]", []string{".frequent summary"}},
		{"journal", "/journal?type=approval", "details[open]", []string{"li:nth-child(2) summary"}},
		{"export", "/journal", "dialog", []string{".page-header button"}},
		{"rules", "/rules", rows, nil},
		{"jobs", "/jobs", rows, nil},
		{"job", "/jobs", "main dl", []string{"main li a"}},
		{"devices", "/devices", rows, nil},
		{"people", "/people", rows, nil},
		{"person", "/people?name=ben", rows, nil},
		{"invite", "/people", "dialog", []string{".page-header button"}},
		{"settings", "/settings", rows, nil},
		{"menu", "/grants", "dialog", []string{"button.nav-link"}},
	}
	for _, language := range []string{"en", "zh"} {
		b := s.newDevice()
		send(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Chrome Linux", AcceptLanguage: language})
		b.open("/").awaitState("sign-in")
		b.inspectEveryLook(language + "-sign-in")
		b.fill(`[name="code"]`, s.invite("ana", true))
		b.press(enter)
		b.await(`$("nav")`)
		for _, scene := range scenes {
			if !regexp.MustCompile(*sceneNames).MatchString(language + "-" + scene.name) {
				continue
			}
			// By way of another view, so that no sheet stays open.
			b.goTo("/approve/none").awaitState("not-found")
			b.goTo(scene.path)
			for _, selector := range scene.press {
				b.await(`$(%[1]s) && $(%[1]s).ariaDisabled !== "true" && ($(%[1]s).click(), true)`, selector)
			}
			b.await(`$(%s)`, scene.shows)
			b.inspectEveryLook(language + "-" + scene.name)
		}
	}
}

func (b *tab) inspectEveryLook(name string) {
	b.t.Helper()
	for _, look := range []string{"desktop-light", "desktop-dark", "large-light", "phone-dark", "phone-light"} {
		size, theme, _ := strings.Cut(look, "-")
		b.theme(theme)
		b.textSize(map[string]string{"large": "200%"}[size])
		if size == "desktop" {
			b.do(chromedp.EmulateViewport(1100, 1000))
		} else {
			b.do(chromedp.EmulateViewport(360, map[string]int64{"phone": 900, "large": 1500}[size], chromedp.EmulateMobile, chromedp.EmulateTouch))
		}
		b.addToGallery(look + "-" + name)
		b.checkReflow(name + ", " + look)
		b.checkAccessible(name + ", " + look)
	}
}
