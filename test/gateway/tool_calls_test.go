package gateway_test

import (
	"bufio"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAnAgentMakesABareToolCallOverRESTAndFollowsIt(t *testing.T) {
	w := start(t)
	asked := w.request("POST", "/v1/approvals", "agent",
		`{"id": "mine", "delivery": {"waiveRoute": true}, "action": {"plugin": {"toolName": "refund", "argumentsJson": "{\"eur\": 5}"}}}`)
	require.Equal(t, 200, asked.status, asked.text)
	require.Equal(t, 200, w.request("POST", "/v1/approvals", "admin", `{"delivery": {"waiveRoute": true}, "action": {"exec": {"command": "ls"}}}`).status)
	assert.Equal(t, []string{"mine"}, w.request("GET", "/v1/approvals", "agent", "").Each("approvals", "id"))
	stream, err := http.DefaultClient.Do(w.newRequest("GET", "/v1/events", "agent", ""))
	require.NoError(t, err)
	defer stream.Body.Close()
	events := bufio.NewScanner(stream.Body)
	require.True(t, events.Scan())
	assert.Equal(t, 1, strings.Count(events.Text(), "STATUS_PENDING"), "the replay has only its own")
	shown := w.Reviewer().Must("approval.get", params{"id": "mine"})
	assert.Equal(t, "refund", shown.Str("approval.presentation.description"), "the gateway protocol requires one")

	w.request("POST", "/v1/approvals/mine/resolve", "admin", `{"kind": "plugin", "decision": "allow-once"}`)
	require.True(t, events.Scan())
	assert.Contains(t, events.Text(), "STATUS_ALLOWED")
	spent := w.request("POST", "/v1/approvals/mine/consume", "agent", `{"action": {"plugin": {"toolName": "refund", "argumentsJson": "{\"eur\":5}"}}}`)
	assert.Equal(t, 200, spent.status, spent.text)
	assert.Equal(t, []string{"mine"}, w.request("GET", "/v1/history", "agent", "").Each("approvals", "id"))
}

func TestTheOpenAPI3DocumentHasEveryRouteAndNoLooseReference(t *testing.T) {
	w := newWorld(t, teststack.Options{Env: []string{"APPROVALD_BASE_PATH=/approvals"}})
	two, three := w.request("GET", "/approvals/v1/openapi.json", "", ""), w.request("GET", "/approvals/v1/openapi3.json", "", "")
	assert.Equal(t, []string{"/approvals"}, three.Each("servers", "url"))
	operation := regexp.MustCompile(`"operationId": "\w+"`)
	assert.ElementsMatch(t, operation.FindAllString(two.text, -1), operation.FindAllString(three.text, -1))
	references := regexp.MustCompile(`"\$ref": "#/(\w+)/(\w+)/?([^"]*)"`).FindAllStringSubmatch(three.text, -1)
	require.NotEmpty(t, references)
	for _, to := range references {
		assert.NotNil(t, three.Get(to[1]+"."+to[2]+"."+to[3]), to[0])
	}
	assert.NotContains(t, three.text, `"in": "body"`)
}
