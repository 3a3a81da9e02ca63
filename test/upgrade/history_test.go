package upgrade_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestABackupsHistoryIsExportedWithNothingStarted(t *testing.T) {
	eachRelease(t, func(s *site, dir string) {
		scratch := s.t.TempDir()
		export := s.StartProcess("approvalctl", []string{"TMPDIR=" + scratch}, "restore", "--export", filepath.Join(dir, "backup.tgz"))
		require.Zero(s.t, export.Wait())
		var exported any
		require.NoError(s.t, json.Unmarshal([]byte(export.Stdout()), &exported))
		var original facts
		require.NoError(s.t, json.Unmarshal(readFacts(s.t, dir), &original))
		history := original.Replies["ApprovalService/ListHistory"].(map[string]any)
		assertKept(s.t, "export", params{"approvals": history["approvals"]}, exported)
		for _, dir := range []string{scratch, string(s.State)} {
			left, err := os.ReadDir(dir)
			require.NoError(s.t, err)
			assert.Empty(s.t, left)
		}
	})
}

func TestRestoreSaysHowMuchHistoryIsTooOldToStay(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"old-1", "old-2", "recent"} {
		s.answer(s.ask("agent", id, command("make")), pb.Decision_DECISION_DENY, nil)
	}
	recent := s.backUp()
	s.editLedger(`UPDATE operator_approvals SET resolved_at_ms = resolved_at_ms - ? WHERE approval_id LIKE 'old-%'`, (31 * 24 * time.Hour).Milliseconds())
	old := s.backUp()
	s.editLedger(`PRAGMA user_version = 9999`)
	newer := s.backUp()
	s.Stop()

	refused := s.Ctl("restore", "--replace", newer)
	assert.NotZero(t, refused.Wait())
	assert.Contains(t, refused.Stderr(), "a newer approvald wrote it")
	assert.NotContains(t, refused.Stdout(), "Moved")
	assert.NotContains(t, s.MustCtl("restore", "--replace", recent), "--export")
	assert.Regexp(t, `(?s)after it starts: 2\..*restore --export`, s.MustCtl("restore", "--replace", old))
	assert.Equal(t, 2, strings.Count(s.MustCtl("restore", "--export", old), `"id":"old-`))
}
