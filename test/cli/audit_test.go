package cli_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/approvald/approvald/internal/audit"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// output runs approvalctl, which must succeed.
func (w *world) output(env []string, args ...string) string {
	w.t.Helper()
	p := w.ctl(env, args...)
	ends(w.t, p, 0)
	return p.Stdout()
}

func TestAnAuditorProvesWhoAllowedACommandAndCanChangeNothing(t *testing.T) {
	w := start(t)
	secret := decode(t, w.output(nil, "token", "create", "books", "--role", "auditor", "--json"), &approvaldv1.CreateTokenResponse{}).GetSecret()
	auditor := []string{"APPROVALD_TOKEN=" + secret}
	w.open("deploy", script("=deploy --password hunter2-very-secret"))
	w.open("waiting", argv("ls"))
	w.output(nil, "allow", "deploy")

	for _, refused := range [][]string{{"allow", "waiting"}, {"deny", "waiting"}, {"cancel", "waiting"}, {"token", "create", "mine"}, {"backup", "copy.tar.gz"}} {
		assert.NotZero(t, w.ctl(auditor, refused...).Wait(), "%v", refused)
	}
	ends(t, w.ctl([]string{"APPROVALD_TOKEN=" + w.Token("agent")}, "audit", "list"), 1, "may not call")
	assert.Contains(t, w.output(auditor, "history"), "deploy")
	assert.Regexp(t, `approval.allowed +admin \(terminal\) +deploy +=deploy --password`, w.output(auditor, "audit", "list", "--actor", "admin"))

	entries := decode(t, w.output(auditor, "audit", "list", "--subject", "deploy", "--json"), &approvaldv1.ListJournalResponse{}).GetEntries()
	require.Len(t, entries, 2)
	shown := w.Client("admin")
	record, err := shown.Approvals().GetApproval(t.Context(), &approvaldv1.GetApprovalRequest{Id: "deploy"})
	require.NoError(t, err)
	record.GetApproval().GetPresentation().GetExec().Spans = nil
	presentation, err := protojson.Marshal(record.GetApproval().GetPresentation())
	require.NoError(t, err)
	digest, err := audit.Digest(presentation)
	require.NoError(t, err)
	assert.Equal(t, digest, entries[0].GetDigest(), "the digest can be worked out from the record")

	sheet := w.output(auditor, "audit", "export", "--format", "CSV")
	rows, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
	require.NoError(t, err)
	assert.Subset(t, rows[len(rows)-1], []string{"approval.allowed", "deploy", "admin"})
	assert.Contains(t, sheet, ",'=deploy")

	export, key := w.output(auditor, "audit", "export"), w.output(auditor, "audit", "key")
	assert.NotContains(t, export, "hunter2")
	assert.NotContains(t, export, secret)

	offline := []string{"APPROVALD_STATE_DIR=" + t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "key.pub"), []byte("\uFEFF"+key), 0o600))
	for text, c := range map[string]struct {
		code int
		says string
	}{
		export: {0, "whole and unchanged"},
		"\uFEFF" + strings.ReplaceAll(export, "\n", "\r\n"):               {0, "whole and unchanged"},
		strings.Replace(export, "approval.allowed", "approval.denied", 1): {1, "it has been changed"},
		export[:strings.LastIndex(export, `{"head"`)]:                     {1, "cut off"},
		sheet: {1, "line 1: it is no journal entry"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(w.dir, "export"), []byte(text), 0o600))
		ends(t, w.ctl(offline, "audit", "verify", "export", "--key", "key.pub"), c.code, c.says)
	}
}
