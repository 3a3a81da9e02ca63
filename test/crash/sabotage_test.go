package crash_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

var sabotage = flag.Bool("sabotage", false, "also run against builds of approvald that each lack a guard")

// edit replaces text in one of approvald's files.
type edit struct{ file, old, new string }

var sabotages = map[string]struct {
	edits  []edit
	breaks []string
	// failover is the fault that shows it, if that takes PostgreSQL.
	failover string
}{
	// The pending set in memory still turns away a verdict that comes after the winner's commit,
	// so only rivals within one commit can show this.
	"a verdict without its compare-and-set": {
		edits: []edit{
			{"store/approvals.go", `WHERE approval_id = ?1 AND status = 'pending' AND (deadline_ms`, `WHERE approval_id = ?1 AND (deadline_ms`},
		},
		breaks: []string{"linearizable", "one winner", "nothing lost"},
	},
	"a consume without its compare-and-set": {
		edits: []edit{
			{"approval/use.go", `case r.Consumed != 0 &&`, `case false &&`},
			// The update's condition holds for as long as this is left set.
			{"approval/use.go", `r.UsableUntil = 0`, ``},
		},
		breaks: []string{"linearizable", "one consume", "one dispatch"},
	},
	"a deadline that is 50 ms late": {
		edits: []edit{
			{"approval/record.go", `now >= r.Deadline`, `now-50 >= r.Deadline`},
			{"lifecycle/request.go", `r.ID, r.Deadline,`, `r.ID, r.Deadline+50,`},
			{"store/approvals.go", `deadline_ms > ?4`, `deadline_ms + 50 > ?4`},
			{"ledger/migrations/0044_approvals.sql", `resolved_at_ms < expires_at_ms`, `TRUE`},
		},
		breaks: []string{"no late allow"},
	},
	"a person who counts twice": {
		edits: []edit{
			{"approval/vote.go", `return vote.Person == c.Person }`, `return false }`},
			{"approval/vote.go", `return earlier.Person == c.Person &&`, `return false &&`},
		},
		breaks: []string{"linearizable", "enough people"},
	},
	"a subscription that drops some events": {
		edits:  []edit{{"subscriptions/hub.go", `if ev.serial > sub.joinedAfter &&`, `if ev.serial > sub.joinedAfter && ev.record.Created%100 != 0 &&`}},
		breaks: []string{"no gap"},
	},
	"a write without its epoch check": {
		edits:    []edit{{"ledger/postgres_session.go", "s.queue(`SELECT enter_epoch(?1, ?2)`, writeLock, s.epoch)", "s.queue(`SELECT pg_advisory_xact_lock(?1)`, writeLock)"}},
		failover: lockLost,
		breaks:   []string{"one writer"},
	},
	"a journal that drops some entries": {
		edits: []edit{{
			"lifecycle/apply.go", `if err := s.Journal.Append(`,
			`if event == approval.Used && r.Created%10 == 0 { tx.Journaled() } else if err := s.Journal.Append(`,
		}},
		breaks: []string{"one entry"},
	},
}

func patch(t *testing.T, edits []edit) map[string]string {
	files := map[string]string{}
	for _, e := range edits {
		path := filepath.Join("services/approvald/internal", e.file)
		if files[path] == "" {
			text, err := os.ReadFile(filepath.Join(teststack.Root(t), path))
			require.NoError(t, err)
			files[path] = string(text)
		}
		require.Equal(t, 1, strings.Count(files[path], e.old), "%s must hold %q once; bring the sabotage up to date", e.file, e.old)
		files[path] = strings.Replace(files[path], e.old, e.new, 1)
	}
	return files
}

func TestTheCheckersCatchASabotagedBuild(t *testing.T) {
	for name, s := range sabotages {
		t.Run(name, func(t *testing.T) {
			files := patch(t, s.edits)
			if !*sabotage {
				return // patch has checked that the edits still apply
			}
			binaries := map[string]string{approvald: teststack.PatchedBinary(t, approvald, files)}
			var found map[string][]string
			if s.failover == "" {
				found = breaches(recordCrashes(t, binaries, func(h *history) bool { return h.tally()["approvals"] >= 400 }))
			} else {
				found = breaches(recordFailovers(t, chooseSeed(), binaries, slices.Repeat([]string{s.failover}, 8)))
			}
			for promise, broken := range found {
				t.Logf("%q was broken %d times, such as:\n%s", promise, len(broken), broken[0])
			}
			assert.Subset(t, slices.Collect(maps.Keys(found)), s.breaks)
		})
	}
}
