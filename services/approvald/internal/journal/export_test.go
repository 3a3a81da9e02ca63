package journal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestAJournalThatLosesItsNewestEntriesWhileRunningIsNeverSigned(t *testing.T) {
	w := newWorld(t)
	w.add("a", "b", "c")
	w.exec(`DELETE FROM journal WHERE seq > 2`)
	_, err := w.export(0)
	assert.ErrorContains(t, err, "entry 3 is changed or missing")
}

func TestAStalledExportHoldsPruningBackOnlyForATime(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, w.ledger.Write(func(tx *ledger.Tx) error {
		for range 2 * rowsPerRead {
			if err := w.Append(tx, Entry{Type: TokenCreated, Subject: "old"}); err != nil {
				return err
			}
		}
		return nil
	}))
	w.add("kept")
	prunes := func() bool {
		_, err := w.Prune(w.onDay(1))
		return err == nil && w.pruned.Load() > 0
	}
	require.NoError(t, w.Export(t.Context(), &pb.ExportJournalRequest{}, func(*pb.ExportJournalResponse) error {
		assert.False(t, prunes())
		return nil
	}))

	w.pruningWaits = 0
	err := w.Export(t.Context(), &pb.ExportJournalRequest{}, func(*pb.ExportJournalResponse) error {
		require.Eventually(t, prunes, time.Minute, time.Millisecond)
		return nil
	})
	assert.ErrorIs(t, err, errOvertaken)
	w.requireExport("kept 513", 0)
}
