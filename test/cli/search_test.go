package cli_test

import (
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

func TestHistoryIsSearchedFromTheCommandLineAndOverREST(t *testing.T) {
	w := start(t)
	push := argv("git", "push")
	push.SessionKey = "night"
	w.open("pushed", push)
	w.open("removed", argv("rm", "notes.txt"))
	w.MustCtl("allow", "pushed")
	w.MustCtl("deny", "removed", "--note", "先备份 Please")
	reviewer := w.Get("pushed").GetOutcome().GetResolver().GetName()

	ids := func(output string) (ids []string) {
		for _, approval := range decode(t, output, &approvaldv1.ListHistoryResponse{}).GetApprovals() {
			ids = append(ids, approval.GetId())
		}
		return ids
	}
	assert.Equal(t, []string{"removed"}, ids(w.MustCtl("history", "--json", "--grep", "备份 please")))
	assert.Equal(t, []string{"pushed"}, ids(w.MustCtl("history", "--json", "--session", "night", "--reviewer", reviewer)))
	assert.Contains(t, w.MustCtl("history", "--grep", "PUSH", "--since", "1h"), "git push")
	assert.Empty(t, ids(w.MustCtl("history", "--json", "--reviewer", "nobody")))
	assert.Equal(t, 64, w.Ctl("history", "--grep", "\xff").Wait())

	query := url.Values{"text": {"T P"}, "reviewer": {reviewer}, "sessionKey": {"night"}}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.StartEdge().URL+"/v1/history?"+query.Encode(), nil)
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer "+w.Token("admin"))
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, []string{"pushed"}, ids(string(body)))
}
