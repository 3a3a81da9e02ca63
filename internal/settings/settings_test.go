package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func secretFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestASecretFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	for _, content := range []string{"abc", "abc\n", "abc\r\n\r\n", "\ufeffabc\r\n", " abc\t", "\xff\xfea\x00b\x00c\x00\r\x00\n\x00"} {
		t.Setenv("SOME_TOKEN_FILE", secretFile(t, content))
		secret, err := Secret("SOME_TOKEN")
		require.NoError(t, err)
		assert.Equal(t, "abc", secret)
	}
	t.Setenv("SOME_TOKEN", "abc")
	_, err := Secret("SOME_TOKEN")
	assert.ErrorContains(t, err, "both SOME_TOKEN and SOME_TOKEN_FILE are set")
}

func TestAFileThatIsNotOneSecretIsRefusedWithoutQuotingIt(t *testing.T) {
	for want, content := range map[string]string{"is empty": "\n", "several lines": "hunter2\nhunter3", "over 4096 bytes": strings.Repeat("hunter2", 1000)} {
		_, err := ReadSecret(secretFile(t, content))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func TestAddressesAreEncryptedUnlessTheySaySoAndStayLocal(t *testing.T) {
	for text, want := range map[string]Address{
		"unix:/run/a.sock":     {"unix", "/run/a.sock", false},
		"unix:///run/a.sock":   {"unix", "/run/a.sock", false},
		"/run/a.sock":          {"unix", "/run/a.sock", false},
		"example.com:7443":     {"tcp", "example.com:7443", true},
		"tcp://localhost:7000": {"tcp", "localhost:7000", false},
		"tcp://[::1]:7000":     {"tcp", "[::1]:7000", false},
	} {
		got, err := ParseAddress(text, false)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for text, want := range map[string]string{
		"tcp://example.com:7000": "unencrypted", "tcp://:7000": "unencrypted", "example.com": "is not an address",
		"https://example.com": "is not an address", "unix:/" + strings.Repeat("x", 200): "APPROVALD_SOCKET",
	} {
		_, err := ParseAddress(text, false)
		assert.ErrorContains(t, err, want)
	}
	_, err := ParseAddress("tcp://:7000", true)
	assert.NoError(t, err)
}

func TestLinksFollowThePublicURLAndBasePath(t *testing.T) {
	for given, want := range map[[2]string]string{
		{"https://Example.com:443/", ""}:         "https://example.com/approve/plugin%3A1",
		{"https://example.com:8443/a/b/", ""}:    "https://example.com:8443/a/b/approve/plugin%3A1",
		{"https://example.com", "gate/"}:         "https://example.com/gate/approve/plugin%3A1",
		{"https://example.com/gate\n", "/gate/"}: "https://example.com/gate/approve/plugin%3A1",
		{"", "/gate"}:                            "",
	} {
		site, err := ParseSite(given[0], given[1])
		require.NoError(t, err)
		assert.Equal(t, want, site.ApprovalURL("plugin:1"))
	}
	for _, bad := range [][2]string{{"example.com", ""}, {"https://u:p@example.com", ""}, {"https://example.com/a", "/b"}, {"", "/a/../b"}, {"", `/"><`}} {
		_, err := ParseSite(bad[0], bad[1])
		assert.Error(t, err, bad)
	}
}

func TestAURLInPlaceOfItsFileIsNotQuoted(t *testing.T) {
	_, err := SecretFrom(DatabaseVariable, "", "postgres://approvald:hunter2@db/approvald")
	require.ErrorContains(t, err, "put it into a file")
	assert.NotContains(t, err.Error(), "hunter2")
}
