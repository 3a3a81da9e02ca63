package ledger

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// A release sets these to its last migration, and to the digest that the test below then reports.
const (
	releasedFormat     = 41
	releasedMigrations = "561fc19a0c955a94"
)

func digest(lines []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}

// A ledger skips every migration up to its own format, so one in a gap or with a number twice would never reach it.
func TestReleasedMigrationsStayAndNewOnesFollowWithoutAGap(t *testing.T) {
	steps, err := sqliteFormat.migrations()
	require.NoError(t, err)
	var released []string
	next := releasedFormat + 1
	for _, step := range steps {
		if step.version <= releasedFormat {
			released = append(released, fmt.Sprint(step.version), step.script)
			continue
		}
		require.Equal(t, next, step.version, "a new migration takes the next number")
		next++
	}
	assert.Equal(t, releasedMigrations, digest(released), "a released migration has changed, or one was added among them; add it at the end")
}

// An older approvald would fail on a row with a field or a value that it does not know. It must refuse the ledger instead.
func TestALedgerWithNewerFieldsIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	l, err := Open(path, time.Now)
	require.NoError(t, err)
	declared, err := All(l.Reader(t.Context()), Column[string], `SELECT name FROM stored_fields`)
	require.NoError(t, err)
	assert.Subset(t, declared, []string{"approvald.v1.RISK_FORCE_PUSH", "approvald.v1.ExecPresentation.cwd", "approvald.v1.REASON_GRANT", "Maker.reviewer"})
	require.NoError(t, l.Write(func(tx *Tx) error {
		_, err := tx.Exec(`INSERT INTO stored_fields VALUES ('approvald.v1.RISK_TIME_TRAVEL')`)
		return err
	}))
	require.NoError(t, l.Close())

	_, err = Open(path, time.Now)
	assert.ErrorContains(t, err, "a newer approvald wrote it (it can hold approvald.v1.RISK_TIME_TRAVEL")
}

func TestOnlyListedMessagesCanBeStored(t *testing.T) {
	_, err := JSON(&pb.Action{}).Value()
	assert.ErrorContains(t, err, "storedTypes")
	assert.ErrorContains(t, JSON(&pb.Action{}).Scan("{}"), "storedTypes")
}
