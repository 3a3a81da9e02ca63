//go:build linux

package deploy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/test/internal/teststack"
)

// refusingWebhook returns the configuration of a webhook that takes every entry, and whose receiver refuses each.
func refusingWebhook(t *testing.T) string {
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	secret := filepath.Join(t.TempDir(), "secret")
	write(t, secret, "whsec_"+strings.Repeat("abcd", 8), 0o600)
	return fmt.Sprintf("\nwebhooks: [{name: siem, url: %q, secret_file: %q, events: \"*\"}]\n", receiver.URL+"/private", secret)
}

func TestDoctorFindsAFailingWebhook(t *testing.T) {
	stack := teststack.New(t, teststack.Options{Config: refusingWebhook(t)})
	stack.Approvald.AwaitLog("a webhook failed")
	found := diagnose(t, stack).of["webhooks"]
	assert.Regexp(t, `^problem: Webhook 1 \(siem\) fails: the receiver answered 404\. Its backlog is [1-9]`, found)
	assert.NotContains(t, found, "private")
}
