package questions_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk"
)

func TestRESTCarriesAQuestionWithTheLargestAttachments(t *testing.T) {
	w := start(t, "")
	edge := w.StartEdge()
	call := func(token, method, path, body string, want int) string {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, edge.URL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+w.Token(token))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, want, response.StatusCode, "%.300s", text)
		return string(text)
	}
	notes := []byte("two more servers")
	image := make([]byte, sdk.MaxAttachmentBytes-len(notes))
	encode := base64.StdEncoding.EncodeToString
	call("agent", "POST", "/v1/approvals", fmt.Sprintf(`{"id": "q", "delivery": {"waiveRoute": true}, "action": {
		"question": {"title": "Where?", "choices": [{"label": "eu"}]},
		"attachments": [{"name": "notes", "content": %q}, {"name": "image", "content": %q}]}}`, encode(notes), encode(image)), 200)
	assert.Contains(t, call("admin", "GET", "/v1/approvals/q/attachments/0", "", 200), string(notes))
	call("admin", "GET", "/v1/approvals/q/attachments/1", "", 409)
	call("admin", "POST", "/v1/approvals/q/resolve", `{"kind": "question", "decision": "allow-once", "answer": {"choices": ["eu"]}}`, 200)
	const consume = `{"action": {"question": {}, "attachments": [{"name": "image", "sha256": "%x"}, {"name": "notes", "sha256": "%x"}]}}`
	call("agent", "POST", "/v1/approvals/q/consume", fmt.Sprintf(consume, sha256.Sum256(notes), sha256.Sum256(image)), 409)
	call("agent", "POST", "/v1/approvals/q/consume", fmt.Sprintf(consume, sha256.Sum256(image), sha256.Sum256(notes)), 200)
	call("agent", "POST", "/v1/notices", `{"text": "Done."}`, 200)
	call("agent", "POST", "/v1/notices", `{"text": "`+strings.Repeat("x", 5<<20)+`"}`, 413)
}
