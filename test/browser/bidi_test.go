package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// firefoxSettings leave Firefox no way to find another host, and switch off what would look for one.
var firefoxSettings = map[string]any{
	"network.dns.disabled": true, "network.trr.mode": 5, "network.proxy.type": 0,
	"network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false,
	"app.update.disabledForTesting": true, "app.normandy.enabled": false, "extensions.update.enabled": false,
	"datareporting.policy.dataSubmissionEnabled": false, "datareporting.healthreport.uploadEnabled": false,
	"dom.push.connection.enabled": false, "media.gmp-manager.updateEnabled": false, "browser.region.network.url": "",
	"browser.safebrowsing.malware.enabled": false, "browser.safebrowsing.phishing.enabled": false,
	"browser.newtabpage.enabled": false, "browser.startup.page": 0, "dom.ipc.processPrelaunch.enabled": false,
	"intl.accept_languages": "en-US",
}

func needFirefox(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"firefox-esr", "firefox"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, "the page was not tested in Firefox, which needs firefox-esr or firefox on PATH")
	return ""
}

type object = map[string]any

// firefox is one tab of a headless Firefox, driven over WebDriver BiDi.
type firefox struct {
	t      *testing.T
	conn   *websocket.Conn
	tab    string
	lastID int
	// faults are the page's uncaught exceptions.
	faults []string
}

func startFirefox(t *testing.T, program string) *firefox {
	profile := t.TempDir()
	var settings strings.Builder
	for name, value := range firefoxSettings {
		fmt.Fprintf(&settings, "user_pref(%q, %#v);\n", name, value)
	}
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(settings.String()), 0o600))
	cmd := exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	process := teststack.Launch(t, cmd)
	listening := regexp.MustCompile(`BiDi listening on (ws://\S+)\n`)
	teststack.Await(t, "Firefox to listen", func() bool { return listening.MatchString(process.Logs()) })

	conn, _, err := websocket.Dial(t.Context(), listening.FindStringSubmatch(process.Logs())[1]+"/session", nil) //nolint:bodyclose // The library closes it.
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	f := &firefox{t: t, conn: conn}
	f.must("session.new", object{"capabilities": object{}})
	f.must("session.subscribe", object{"events": []string{"log.entryAdded"}})
	f.tab = f.must("browsingContext.create", object{"type": "tab"}).Context
	return f
}

// bidiResult has the fields that the tests read, of any command's result.
type bidiResult struct {
	Context string
	Result  struct{ Value any }
}

func (f *firefox) call(method string, params object) (bidiResult, error) {
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*teststack.Patience)
	defer cancel()
	f.lastID++
	require.NoError(f.t, wsjson.Write(ctx, f.conn, object{"id": f.lastID, "method": method, "params": params}))
	for {
		var message struct {
			ID             int
			Error, Message string
			Result         bidiResult
			Params         struct{ Type, Level, Text string }
		}
		require.NoError(f.t, wsjson.Read(ctx, f.conn, &message), method)
		switch {
		case message.Params.Type == "javascript" && message.Params.Level == "error":
			f.faults = append(f.faults, message.Params.Text)
		case message.ID == f.lastID && message.Error != "":
			return bidiResult{}, fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		case message.ID == f.lastID:
			return message.Result, nil
		}
	}
}

func (f *firefox) must(method string, params object) bidiResult {
	f.t.Helper()
	result, err := f.call(method, params)
	require.NoError(f.t, err)
	return result
}

func (f *firefox) open(url string) {
	f.t.Helper()
	f.must("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"})
}

// eval returns the JSON of an expression's value, or nothing if it throws.
func (f *firefox) eval(expression string) string {
	source := "(() => {" + helpers + "return JSON.stringify(" + expression + ")})()"
	result, _ := f.call("script.evaluate", object{"expression": source, "target": object{"context": f.tab}, "awaitPromise": false})
	text, _ := result.Result.Value.(string)
	return text
}

func (f *firefox) await(expression string) {
	f.t.Helper()
	for deadline := time.Now().Add(teststack.Patience); f.eval("!!("+expression+")") != "true"; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %s (%q). The page says:\n%.2000s", expression, f.faults, f.eval("document.body.innerText"))
		}
	}
}

func (f *firefox) perform(device string, actions ...object) {
	f.t.Helper()
	f.must("input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefox) click(scope, name string) {
	f.t.Helper()
	f.await(fmt.Sprintf(controlIsReady, fmt.Sprintf("%q", scope), fmt.Sprintf("%q", name)))
	var spot [2]float64
	require.NoError(f.t, json.Unmarshal([]byte(f.eval("spot")), &spot))
	f.perform("pointer", object{"type": "pointerMove", "x": int(spot[0]), "y": int(spot[1])},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) press(keys string) {
	f.t.Helper()
	var actions []object
	for key := range strings.SplitSeq(keys, "") {
		actions = append(actions, object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
	}
	f.perform("key", actions...)
}
