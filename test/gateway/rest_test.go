package gateway_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

type response struct {
	gw.Value
	status int
	text   string
	header http.Header
}

func (w *world) newRequest(method, path, tokenName, body string) *http.Request {
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.URL+path, strings.NewReader(body))
	require.NoError(w.t, err)
	if tokenName != "" {
		request.Header.Set("Authorization", "Bearer "+w.stack.Token(tokenName))
	}
	return request
}

func (w *world) send(request *http.Request) response {
	w.t.Helper()
	reply, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(w.t, err)
	result := response{status: reply.StatusCode, text: string(text), header: reply.Header}
	if reply.Header.Get("Content-Type") == "application/json" {
		require.NoError(w.t, json.Unmarshal(text, &result.Value))
	}
	return result
}

func (w *world) request(method, path, tokenName, body string) response {
	w.t.Helper()
	return w.send(w.newRequest(method, path, tokenName, body))
}

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(teststack.Root(t), "docs", name))
	require.NoError(t, err)
	return string(text)
}

func TestTheManualsCurlCommandsAskWaitAndConsume(t *testing.T) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not installed")
		}
	}
	w := start(t)
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readDoc(t, "rest.md"), -1) {
		if strings.Contains(block[1], "/v1/approvals") {
			script += strings.ReplaceAll(block[1], "http://127.0.0.1:18789", w.URL)
		}
	}
	cmd := exec.Command("bash", "-ec", script)
	cmd.Env = append(os.Environ(), w.stack.Env()...)
	shell := teststack.Launch(t, cmd)

	w.stack.Resolve(w.stack.AwaitPending(1)[0], pb.Decision_DECISION_ALLOW_ONCE, "")
	w.stack.Resolve(w.stack.AwaitPending(1)[0], pb.Decision_DECISION_ALLOW_ONCE, "")
	require.Zero(t, shell.Wait())
	assert.Contains(t, shell.Stdout(), "Run the tool.")
	for _, id := range []string{"deploy-42", "refund-1042"} {
		assert.NotNil(t, w.stack.Get(id).GetOutcome().GetConsumeTime(), id)
	}
}

func TestRESTActsAsTheTokensHolder(t *testing.T) {
	w := start(t)
	ask := `{"id": "plugin:1", "action": {"plugin": {"title": "Pay", "description": "Pays."}}, "delivery": {"waiveRoute": true}}`
	require.Equal(t, 200, w.request("POST", "/v1/approvals", "agent", ask).status)
	assert.Equal(t, "STATUS_PENDING", w.request("GET", "/v1/approvals/plugin:1/wait?timeout=0.05s", "agent", "").Str("approval.status"))

	allow := `{"kind": "KIND_PLUGIN", "decision": "DECISION_ALLOW_ONCE"}`
	for token, status := range map[string]int{"": 401, "gateway": 401, "edge": 403, "agent": 403} {
		refused := w.request("POST", "/v1/approvals/plugin%3A1/resolve", token, allow)
		assert.Equal(t, status, refused.status, token)
		assert.NotEmpty(t, refused.Str("details.0.metadata.next_step"), token)
	}
	for _, applied := range []bool{true, false} {
		assert.Equal(t, applied, w.request("POST", "/v1/approvals/plugin%3A1/resolve", "admin", allow).Get("applied"))
	}
	assert.Equal(t, 409, w.request("POST", "/v1/approvals/plugin:1/consume", "agent", `{"action": {"exec": {"command": "ls"}}}`).status)
	assert.Equal(t, []string{w.Operator("read").Device().ID}, w.request("GET", "/v1/devices", "admin", "").Each("devices", "id"))
}

func TestRESTNamesWhatIsWrongWithARequest(t *testing.T) {
	w := start(t)
	for body, cause := range map[string]string{
		`{"acton": {}}`:            "acton",
		`{"id": "a", "id": "b"}`:   "duplicate",
		`{} {}`:                    "after top-level value",
		`id=a`:                     "not one JSON value",
		`{"timeout": "ten"}`:       "ten",
		`{"decisions": ["ALLOW"]}`: "ALLOW",
	} {
		refused := w.request("POST", "/v1/approvals", "agent", body)
		assert.Equal(t, 400, refused.status, body)
		assert.Contains(t, refused.Str("message"), cause)
		assert.Equal(t, "ERROR_REASON_INVALID_REQUEST", refused.Str("details.0.reason"))
	}
	assert.Contains(t, w.request("GET", "/v1/history?agnetId=x", "admin", "").Str("message"), "agnetId")
	assert.Equal(t, 404, w.request("GET", "/v1/nothing", "admin", "").status)

	huge := w.newRequest("POST", "/v1/approvals", "agent", strings.Repeat(" ", 16<<20+1))
	huge.Header.Set("Expect", "100-continue")
	assert.Equal(t, 413, w.send(huge).status)
	saved := "\ufeff{\r\n\"action\": {\"exec\": {\"command\": \"ls\"}}\r\n}\r\n"
	assert.Equal(t, "ls", w.request("POST", "/v1/approvals", "agent", saved).Str("approval.presentation.exec.command"))
}

func TestRESTTakesNoCredentialButTheHeaderAndOffersNoCORS(t *testing.T) {
	w := start(t)
	token := w.stack.Token("admin")
	request := w.newRequest("GET", "/v1/whoami?access_token="+token, "", "")
	request.Header = http.Header{"Cookie": {"token=" + token}, "Grpc-Metadata-Authorization": {"Bearer " + token}, "Origin": {"https://elsewhere.example"}}
	refused := w.send(request)
	assert.Equal(t, 401, refused.status)
	assert.Empty(t, refused.header.Get("Access-Control-Allow-Origin"))
}

func TestRESTStreamsEventsAsLines(t *testing.T) {
	w := start(t)
	reply, err := http.DefaultClient.Do(w.newRequest("GET", "/v1/events", "admin", ""))
	require.NoError(t, err)
	defer reply.Body.Close()
	lines := bufio.NewScanner(reply.Body)
	require.True(t, lines.Scan())
	assert.Contains(t, lines.Text(), `"replay"`)
	id := w.stack.Open(sdk.Command("/srv", "make")).GetId()
	require.True(t, lines.Scan())
	assert.Contains(t, lines.Text(), id)
}

func TestEveryRouteInTheOpenAPIDocumentIsServed(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_BASE_PATH=/approvals"}})
	document := w.request("GET", "/approvals/v1/openapi.json", "", "")
	assert.Equal(t, "/approvals", document.Str("basePath"))
	assert.Equal(t, "Authorization", document.Str("securityDefinitions.bearer.name"))
	paths := document.Get("paths").(map[string]any)
	require.Contains(t, paths, "/v1/approvals/{id}/wait")
	for path, operations := range paths {
		for method := range operations.(map[string]any) {
			request := w.newRequest(strings.ToUpper(method), "/approvals"+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x"), "", "")
			request.Header.Set("Authorization", "Bearer unknown")
			assert.NotContains(t, []int{200, 404, 405}, w.send(request).status, "%s %s", method, path)
		}
	}
}

func TestRESTTakesTheWordsOfTheCLIForEnums(t *testing.T) {
	w := start(t)
	asked := w.request("POST", "/v1/approvals", "agent", `{"id": "deny", "decisions": ["allow-once", "DECISION_DENY"],
		"action": {"plugin": {"title": "deny", "description": "Pays.", "severity": "critical"}}, "delivery": {"waiveRoute": true}}`)
	require.Equal(t, 200, asked.status, asked.text)
	assert.Equal(t, "SEVERITY_CRITICAL", asked.Str("approval.presentation.plugin.severity"))
	assert.Equal(t, "deny", asked.Str("approval.presentation.plugin.title"))
	assert.Equal(t, []string{"deny"}, w.request("GET", "/v1/approvals?kind=plugin", "admin", "").Each("approvals", "id"))
	assert.Empty(t, w.request("GET", "/v1/approvals?kind=system-agent", "admin", "").List("approvals"))

	answered := w.request("POST", "/v1/approvals/deny/resolve", "admin", `{"kind": "plugin", "decision": "allow-once"}`)
	assert.Equal(t, "DECISION_ALLOW_ONCE", answered.Str("approval.outcome.decision"))
}

func TestAMalformedVerdictDeniesThroughRESTAndTheBridgeToo(t *testing.T) {
	w := start(t)
	page := w.signIn("ana")
	for _, body := range []string{
		`{"kind": "exec", "decision": "maybe"}`,
		`{"kind": "exec", "decision": "ALLOW_ONCE"}`,
		`{"kind": "exec", "decision": true}`,
		`{"kind": "exec", "decision": "allow-once", "until": "noon"}`,
		`{"decision": "allow-once"}`,
	} {
		id := w.stack.Open(sdk.Command("/srv", "make")).GetId()
		path := "/v1/approvals/" + id + "/resolve"
		assert.Equal(t, 403, w.request("POST", path, "agent", body).status, body)
		assert.Equal(t, 400, w.request("POST", path, "admin", body[1:]).status, body)
		assert.Equal(t, 404, w.request("POST", path, "admin", `{"sender": {"channel": "qq", "senderId": "7"}, `+body[1:]).status, body)
		require.Equal(t, pb.Status_STATUS_PENDING, w.stack.Get(id).GetStatus(), body)
		assert.Equal(t, "REASON_MALFORMED_VERDICT", w.request("POST", path, "admin", body).Str("approval.outcome.reason"), body)

		request := params{"id": w.stack.Open(sdk.Command("/srv", "make")).GetId()}
		require.NoError(t, json.Unmarshal([]byte(body), &request))
		assert.Equal(t, "REASON_MALFORMED_VERDICT", page.Bridge("ApprovalService/ResolveApproval", request).Str("approval.outcome.reason"), body)
	}
}

func TestRESTChecksTheTokenBeforeItTakesALargeBody(t *testing.T) {
	w := start(t)
	for _, length := range []int64{1 << 20, -1} {
		unsent, sender := io.Pipe()
		request := w.newRequest("POST", "/v1/approvals", "gateway", "")
		request.Body, request.GetBody, request.ContentLength = unsent, nil, length
		assert.Equal(t, 401, w.send(request).status)
		require.NoError(t, sender.Close())
	}
	large := `{"action": {"exec": {"command": "ls"}}}` + strings.Repeat(" ", 1<<20)
	assert.Equal(t, 200, w.request("POST", "/v1/approvals", "agent", large).status)
}
