package browser_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakepush"
	"github.com/approvald/approvald/test/internal/teststack"
)

// Chromium subscribes only with Google's push service, so this one step is replaced. The test hands over
// a subscription at the fake service, made for the key that the page passes.
const fakePushManager = `
const subscription = () => localStorage.push ? {
	options: {}, toJSON: () => JSON.parse(localStorage.push), unsubscribe: async () => delete localStorage.push,
} : null;
PushManager.prototype.getSubscription = async () => subscription();
PushManager.prototype.subscribe = async ({applicationServerKey}) => {
	window.serverKey = btoa(String.fromCharCode(...new Uint8Array(applicationServerKey)));
	localStorage.push ??= JSON.stringify(await new Promise((done) => window.handOver = done));
	return subscription();
};`

const notifications = `(await (await navigator.serviceWorker.ready).getNotifications())`

func TestPushShowsANotificationThatOpensTheApproval(t *testing.T) {
	service := fakepush.New(t)
	s := newSite(t, siteOptions{basePath: "/approvals", config: fmt.Sprintf("push: {allowed_hosts: [%q]}", service.Host)})
	// A private profile has no notifications.
	b := s.newTab(browserFrom(t, wholeBrowser)).forgetSite()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "notifications"}, Setting: browser.PermissionSettingGranted, Origin: s.origin(),
	})
	require.NoError(t, err)
	b.beforeLoad(fakePushManager)
	b.open("/").signIn(s.invite("ana", false))

	b.click("Turn on notifications")
	b.await(`window.handOver`)
	mailbox := service.Subscribe(eval[struct{ Key []byte }](b, `{Key: serverKey}`).Key)
	encode := base64.RawURLEncoding.EncodeToString
	eval[any](b, `handOver({endpoint: %s, keys: {p256dh: %s, auth: %s}})`, mailbox.Endpoint, encode(mailbox.P256DH), encode(mailbox.Auth))
	b.click("Settings")
	b.click("Send a test")
	b.awaitText("Test notification sent")

	approval := s.ask(shell("make deploy"), withID("deploy:7"))
	teststack.Await(t, "the push", func() bool { return len(mailbox.Messages()) == 2 })
	b.await(`document.title.startsWith("(1) ")`)
	b.showNotification(mailbox.Messages()[1].Text)
	assert.Equal(t, "claude-code wants to run a command.", eval[string](b, notifications+`[0].body`))
	assert.True(t, eval[bool](b, notifications+`[0].renotify`), "a reminder would replace it in silence")

	b.tapNotification()
	b.awaitState("pending")
	assert.Equal(t, approval.GetUrlPath(), eval[string](b, `location.pathname`))
	// The tap's close would otherwise meet the next notification, which has the same tag.
	b.await(notifications + `.length === 0`)

	b.showNotification(mailbox.Messages()[1].Text)
	s.Resolve(approval, deny, "")
	b.await(notifications + `.length === 0`)

	b.open("/settings").locate("main", "Turn off")
	mailbox.FailNext(http.StatusGone)
	s.ask(shell("make clean"))
	b.awaitText("subscription has ended")
	b.click("Turn on")
	b.await(`window.handOver`)
	mailbox = service.Subscribe(eval[struct{ Key []byte }](b, `{Key: serverKey}`).Key)
	eval[any](b, `handOver({endpoint: %s, keys: {p256dh: %s, auth: %s}})`, mailbox.Endpoint, encode(mailbox.P256DH), encode(mailbox.Auth))
	b.click("Turn off")
	b.locate("main", "Turn on")
	s.network.set(down)
	teststack.Await(t, "no route to be left", func() bool {
		return s.ask(shell("uptime"), func(r *pb.RequestApprovalRequest) { r.Delivery = nil }).GetStatus() == denied
	})
}

// showNotification delivers a push until it shows. Chromium can lose one that meets a close or a listing, and a repeat has the same tag.
func (b *tab) showNotification(text string) {
	b.t.Helper()
	teststack.Await(b.t, "the notification", func() bool {
		b.deliverPush(text)
		return eval[bool](b, `await new Promise((shown) => setTimeout(shown, 500)), `+notifications+`.length === 1`)
	})
}

// deliverPush hands the service worker a decrypted message, as the browser's push client would.
func (b *tab) deliverPush(text string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, teststack.Patience)
	defer cancel()
	updates := chromedp.Events(ctx, serviceworker.WorkerRegistrationUpdated)
	send(b, serviceworker.Enable, cdp.Empty{})
	defer send(b, serviceworker.Disable, cdp.Empty{})
	for update, err := range updates {
		require.NoError(b.t, err)
		for _, registration := range update.Registrations {
			if registration.ScopeURL == b.site.origin()+b.site.basePath+"/" {
				send(b, serviceworker.DeliverPushMessage, serviceworker.DeliverPushMessageParams{
					Origin: b.site.origin(), RegistrationID: registration.RegistrationID, Data: text,
				})
				return
			}
		}
	}
}

// tapNotification raises the event in the service worker, since a headless browser has nothing to tap on.
func (b *tab) tapNotification() {
	b.t.Helper()
	targets, err := chromedp.Targets(b.ctx)
	require.NoError(b.t, err)
	i := slices.IndexFunc(targets, func(info *target.Info) bool { return info.URL == b.site.origin()+b.site.basePath+"/sw.js" })
	require.GreaterOrEqual(b.t, i, 0, "the service worker is not running")
	worker, _ := chromedp.NewContext(b.ctx, chromedp.WithTargetID(targets[i].TargetID), chromedp.WithDetachOnCancel())
	require.NoError(b.t, chromedp.Do(worker, chromedp.Evaluate[chromedp.Void](`registration.getNotifications().then(([notification]) =>
		dispatchEvent(new NotificationEvent("notificationclick", {notification})))`, chromedp.EvalAwaitPromise)))
}

func TestPageIsInstallable(t *testing.T) {
	b := newSite(t, siteOptions{basePath: "/approvals"}).newTab(browserFrom(t, wholeBrowser)).open("/")
	b.awaitState("sign-in")
	assert.Empty(t, send(b, page.GetInstallabilityErrors, cdp.Empty{}).InstallabilityErrors)
	assert.Equal(t, b.site.origin()+"/approvals/", send(b, page.GetAppManifest, page.GetAppManifestParams{}).Manifest.StartURL)
}
