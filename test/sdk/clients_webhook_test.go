package sdk_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// verifiesWebhooks has a client check a message that approvald really sent, and altered copies of it.
func verifiesWebhooks(s scene) {
	key := []byte("0123456789abcdef0123456789abcdef")
	secret, file := "whsec_"+base64.StdEncoding.EncodeToString(key)+"\r\n", filepath.Join(s.TempDir(), "secret")
	require.NoError(s, os.WriteFile(file, []byte(secret), 0o600))
	sent := make(chan order, 8)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := order{Op: "verify", Body: string(body), Secret: secret, Headers: map[string]string{}}
		for name := range r.Header {
			message.Headers[name] = r.Header.Get(name)
		}
		sent <- message
	}))
	defer receiver.Close()
	s.stack.Reload(clientRules + fmt.Sprintf("webhooks: [{url: %q, secret_file: %q, events: [denied]}]\n", receiver.URL, file))
	s.stack.Resolve(s.do("ask", refund()).pending(), deny, "不行")
	s.fails("user")
	genuine := receive(s.T, sent)

	verify := func(alter func(*order)) scene {
		message := genuine
		message.Headers = maps.Clone(genuine.Headers)
		alter(&message)
		s.start(message)
		return s
	}
	assert.Equal(s, "不行", verify(func(*order) {}).await("done").Note)
	verify(func(o *order) { o.Headers["Webhook-Signature"] = "v1,b2xk " + o.Headers["Webhook-Signature"] }).await("done")
	for _, alter := range []func(*order){
		func(o *order) { o.Body = strings.ReplaceAll(o.Body, "DENIED", "ALLOWED") },
		func(o *order) { o.Secret = base64.StdEncoding.EncodeToString(make([]byte, 32)) },
		func(o *order) { o.Headers["Webhook-Id"] = "msg_other" },
		func(o *order) { o.Headers["Webhook-Signature"] = "v1,é" },
		func(o *order) { delete(o.Headers, "Webhook-Signature") },
		func(o *order) { clear(o.Headers) },
	} {
		verify(alter).fails("webhook")
	}
	replayed := verify(func(o *order) {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.1700000000.%s", o.Headers["Webhook-Id"], o.Body)
		o.Headers["Webhook-Timestamp"], o.Headers["Webhook-Signature"] = "1700000000", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
	})
	assert.Contains(s, replayed.fails("webhook").Message, "five minutes")
}
