package browser_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

// stored reads a value that the page keeps in IndexedDB.
const stored = `(await new Promise((done) => indexedDB.open("approvald").onsuccess = ({target}) =>
	target.result.transaction("device").objectStore("device").get(%s).onsuccess = ({target}) => done(target.result)))`

func TestFirstStartLeadsToAnApprovedCommand(t *testing.T) {
	sharedBrowser(t)
	t.Parallel()
	stack := teststack.Prepare(t, teststack.Options{})
	teststack.Binary(t, "approvald")
	teststack.Binary(t, "approval-edge")
	up := stack.Ctl("up", "--listen", "127.0.0.1:0")
	up.AwaitLog("Try it")
	printed := regexp.MustCompile(`Page +http://(\S+)/\s+Sign in +(\S+)`).FindStringSubmatch(up.Logs())
	require.NotNil(t, printed, up.Logs())

	s := &site{Stack: stack, t: t, network: newRelay(t, printed[1])}
	b := s.visit("/").signIn(printed[2])
	b.awaitText("approvalctl run -- echo hello")
	run := stack.Ctl("run", "--", "echo", "hello")
	b.click("Allow once")
	require.Zero(t, run.Wait())
	assert.Equal(t, "hello\n", run.Stdout())
}

func TestSignInReturnsToTheLinkAndPutsNoCredentialInAURL(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("cat payroll.csv"))
	code := s.invite("ana", false)
	b := s.visit(s.pathOf(approval))
	b.awaitState("sign-in")
	assert.NotContains(t, b.text("body"), "payroll")

	b.submitCode("AAAA-AAAA-AA")
	b.awaitText("mistyped, expired or already used")
	b.signIn(" " + strings.ToLower(strings.ReplaceAll(code, "-", " ")) + " ")
	b.awaitState("pending")
	b.reload()
	b.click("Allow once")
	b.awaitState("allowed")

	assert.False(t, eval[bool](b, stored+`.privateKey.extractable`, "keys"))
	assert.NotEmpty(t, eval[string](b, stored, "token"))
	assert.Contains(t, b.requested(), "ws://"+s.network.addr+"/")
	known := regexp.MustCompile(`^\w+://[\d.:]+/(|approve/` + approval.GetId() + `|app-\w{12}/\w+\.(js|css)|signin/provider|icon[-\d]*\.\w+|manifest\.webmanifest|sw\.js)$`)
	for _, url := range b.requested() {
		assert.Regexp(t, known, url)
	}

	other := s.visit("/")
	other.submitCode(code)
	other.awaitText("mistyped, expired or already used")
}

func TestAdminLetsABrowserInRenamesItAndRevokesIt(t *testing.T) {
	s := newSite(t, siteOptions{})
	admin := s.administrator("/devices")
	approval := s.ask(shell("uptime"))
	b := s.visit(s.pathOf(approval))
	b.click("No code?")
	b.awaitState("pairing")

	admin.click("Approve")
	assert.Equal(t, b.text(".fingerprint"), admin.text(".fingerprint"))
	admin.fill(`[name="reviewer"]`, "ben")
	admin.click("Approve")
	b.click("Allow once")
	resolver := s.awaitStatus(approval, allowed).GetResolver()
	assert.Equal(t, "ben", resolver.GetName())

	row := `li[data-id="` + resolver.GetId() + `"]`
	admin.clickIn(row, "Rename")
	admin.fill(`[name="label"]`, "<u id=injected>Work phone")
	admin.click("Rename")
	admin.await(`$(%s).innerText.includes("<u id=injected>Work phone")`, row)

	admin.clickIn(row, "Revoke")
	s.ask(shell("uptime --pretty"))
	b.await(`document.title.startsWith("(1) ")`)
	admin.click("Revoke")
	b.awaitState("sign-in")
	assert.Contains(t, b.text("body"), "no longer has access")
	assert.NotContains(t, b.text("body"), "uptime", "neither the request nor its announcement stays")
	b.signIn(s.invite("ben", false))
}

func TestRejectedBrowserIsToldSo(t *testing.T) {
	s := newSite(t, siteOptions{})
	admin, b := s.administrator("/devices"), s.visit("/")
	b.click("No code?")
	admin.click("Reject")
	b.awaitText("The request was declined")
	assert.Empty(t, s.devices().GetPending(), "it must not ask again by itself")
}

func TestAdminInvitesAndWithdraws(t *testing.T) {
	s := newSite(t, siteOptions{})
	admin := s.administrator("/devices")
	invite := func(name string) string {
		admin.click("Invite someone")
		admin.fill(`[name="reviewer"]`, name)
		admin.click("Create code")
		admin.await(`$("dialog .copyable")`)
		code := admin.text("dialog .copyable")
		admin.click("Done")
		return code
	}

	withdrawn := invite("eve")
	admin.click("Withdraw")
	admin.await(`!control("main", "Withdraw")`)
	b := s.visit("/devices")
	b.submitCode(withdrawn)
	b.awaitText("mistyped, expired or already used")

	b.signIn(invite("ben"))
	b.awaitText("Your role does not include this page")
	assert.NotContains(t, b.text("nav"), "Devices")
}

func TestSignOutDestroysTheKey(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.administrator("/settings")
	const publicKey = `String(new Uint8Array(await crypto.subtle.exportKey("raw", ` + stored + `.publicKey)))`
	before := eval[string](b, publicKey, "keys")
	b.signOut()
	b.await(`$('[data-state="sign-in"]') && `+publicKey+` !== %s`, "keys", before)
	s.awaitNoDevice()
}

func (s *site) devices() *pb.ListDevicesResponse {
	list, err := pb.NewDeviceServiceClient(s.admin.Conn()).ListDevices(s.t.Context(), &pb.ListDevicesRequest{})
	require.NoError(s.t, err)
	return list
}

func TestPlainHTTPAwayFromLocalhostExplainsHTTPS(t *testing.T) {
	b := newSite(t, siteOptions{}).visitInsecurely()
	b.awaitState("insecure")
	assert.Contains(t, b.text("main"), "needs HTTPS")
	assert.Zero(t, b.count("input"))
}

func (s *site) visitInsecurely() *tab {
	b := s.newDevice()
	b.do(chromedp.Navigate(strings.Replace(s.origin(), "127.0.0.1", insecureHost, 1)))
	return b
}

func TestFirstVisitTakesAtMost100kB(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", s.pathOf(s.ask(shell("git push origin main"))))
	b.locate("body", "Allow once")
	b.await(`await navigator.serviceWorker.ready`)
	first := s.network.bytesDownloaded()

	b.open(s.pathOf(s.ask(shell("uptime"))))
	b.locate("body", "Allow once")
	t.Logf("bytes from edge, with headers and socket traffic: %d on the first visit, %d on the next", first, s.network.bytesDownloaded()-first)
	assert.LessOrEqual(t, first, 100_000)
	assert.Greater(t, first, 10_000, "the page did not come through the relay")
}
