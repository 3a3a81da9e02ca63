package nodes

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/config"
)

func TestAPlatformNeedsBothItsNameAndItsFamily(t *testing.T) {
	for _, c := range []struct{ name, family, allowed, refused string }{
		{"linux", "Linux", "system.run", "camera.list"},
		{" LINUX ", "linux", "fs.listDir", "device.info"},
		{"linux", "", "camera.list", "system.run"},
		{"linux|linux", "", "system.notify", "system.run"},
		{"windows", "Windows", "device.status", "contacts.search"},
		{"macOS 15.1", "Mac", "camera.ptz.status", "camera.snap"},
		{"macos", "iPhone", "location.get", "system.run"},
		{"iPadOS 18.4.0", "iPad", "photos.latest", "system.run"},
		{"Android 15", "Android", "mobile.ui.act", "sms.send"},
	} {
		p := platformOf(c.name, c.family)
		assert.True(t, p.allows(config.Nodes{}, c.allowed), "%+v", c)
		assert.False(t, p.allows(config.Nodes{}, c.refused), "%+v", c)
	}
}

func TestOnlyAShellGivenNothingButAScriptIsAWrapper(t *testing.T) {
	for _, argv := range [][]string{
		{"sh", "-c", "ls"}, {"/bin/bash", "-lc", " ls "}, {"/usr/bin/env", "zsh", "-e", "-c", "ls"},
		{`C:\Windows\cmd.exe`, "/d", "/s", "/c", "ls"}, {"pwsh", "-NoProfile", "-Command", "ls"},
	} {
		assert.Equal(t, "ls", wrappedScript(argv), "%q", argv)
	}
	for _, argv := range [][]string{nil, {"sh"}, {"sh", "ls"}, {"ssh", "-c", "ls"}, {"sh", "-c", "$0", "ls"}, {"rm", "sh", "-c", "ls"}} {
		assert.Empty(t, wrappedScript(argv), "%q", argv)
	}
	assert.Equal(t, `echo "" "a b" "\"" a;b`, commandText([]string{"echo", "", "a b", `"`, "a;b"}))
}

func TestAPolicyThatLetsAnyAgentRunAnythingIsFlagged(t *testing.T) {
	for snapshot, unasked := range map[string]bool{
		`{"file":{"version":1}}`:                                                    true,
		`{"file":{"defaults":{"ask":"on-miss"}}}`:                                   true,
		`{"file":{"defaults":{"ask":"always"},"agents":{"ci":{"ask":"off"}}}}`:      true,
		`{"file":{"defaults":{"ask":"always"},"agents":{"*":{"ask":"off"}}}}`:       true,
		`{"defaultAction":"allow","rules":[]}`:                                      true,
		`{"file":{"defaults":{"ask":"always"},"agents":{"ci":{"allowlist":[]}}}}`:   false,
		`{"file":{"defaults":{"security":"allowlist"}}}`:                            false,
		`{"file":{"version":1},"resolvedDefaults":{"security":"deny","ask":"off"}}`: false,
		`{"defaultAction":"prompt"}`:                                                false,
	} {
		var fields object
		require.NoError(t, json.Unmarshal([]byte(snapshot), &fields))
		policy, err := snapshotOf(fields)
		require.NoError(t, err)
		assert.Equal(t, unasked, policy.RunsUnasked, snapshot)
	}
}

func TestAPolicyThatANodeWouldReadAsMorePermissiveIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		`{"defaults":{"ask":"always"}}`:                   "version",
		`{"version":1,"defaults":{"ask":"Always"}}`:       "ask must be",
		`{"version":1,"defaults":{"ask":""}}`:             "ask must be",
		`{"version":1,"defaults":{"security":null}}`:      "security must be",
		`{"version":1,"defaults":{"Ask":"always"}}`:       "defaults.Ask",
		`{"version":1,"agents":{"a":{"security":"no"}}}`:  "security must be",
		`{"version":1,"agents":{"a":{"allowlist":[{}]}}}`: "pattern",
		`{"version":1,"agents":[]}`:                       "agents",
	} {
		file := &structpb.Struct{}
		require.NoError(t, protojson.Unmarshal([]byte(text), file))
		assert.ErrorContains(t, checkDocument(file), cause, text)
	}
}
