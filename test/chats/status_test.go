package chats_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

func TestOnlyAdminsSeeTheChannelsStatusOverREST(t *testing.T) {
	o := open(t)
	url := o.StartEdge().URL + "/v1/channels"
	get := func(token string) (int, []byte) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		require.NoError(t, err)
		req.Header.Set("Authorization", "Bearer "+o.Token(token))
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return resp.StatusCode, body
	}

	for _, token := range []string{"agent", "channel-qq"} {
		status, _ := get(token)
		assert.Equal(t, http.StatusForbidden, status, token)
	}
	_, body := get("admin")
	var list approvaldv1.ListChannelsResponse
	require.NoError(t, protojson.Unmarshal(body, &list), "%s", body)
	require.Len(t, list.GetChannels(), 3)
	for _, channel := range list.GetChannels() {
		assert.Len(t, channel.GetWorkers(), 1, channel.GetName())
	}
}
