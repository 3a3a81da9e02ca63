package ledger

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openSnapshot(t *testing.T, l *Ledger) *Ledger {
	file, err := l.Snapshot(t.Context())
	require.NoError(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "copy.db")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	copied, err := Open(path, time.Now)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, copied.Close()) })
	return copied
}

// A snapshot that needed the write lock would never return here.
func TestASnapshotIsTakenBesideAnOpenWriteAndLeavesItOut(t *testing.T) {
	l, path := openWithTable(t)
	require.NoError(t, l.Write(run(`INSERT INTO notes VALUES ('committed')`)))
	begun, release := make(chan struct{}), make(chan struct{})
	var writing sync.WaitGroup
	defer writing.Wait()
	defer close(release)
	writing.Go(func() {
		assert.NoError(t, l.Write(func(tx *Tx) error {
			_, err := tx.Exec(`INSERT INTO notes VALUES ('under way')`)
			close(begun)
			<-release
			return err
		}))
	})
	<-begun
	assert.Equal(t, []string{"committed"}, notes(t, openSnapshot(t, l)))
	assert.NoFileExists(t, path+snapshotSuffix)
}

func TestALedgerThatContradictsItselfGivesNoSnapshot(t *testing.T) {
	l, _ := openWithTable(t)
	require.NoError(t, l.Write(run(`CREATE TABLE pairs (a, b)`)))
	require.NoError(t, l.Write(run(`CREATE INDEX by_a ON pairs (a)`)))
	require.NoError(t, l.Write(run(`INSERT INTO pairs VALUES (1, 2)`)))
	require.NoError(t, l.Write(run(`PRAGMA writable_schema = ON`)))
	require.NoError(t, l.Write(run(`UPDATE sqlite_schema SET sql = 'CREATE INDEX by_a ON pairs (b)' WHERE name = 'by_a'`)))

	_, err := l.Snapshot(t.Context())
	require.NotNil(t, AsFault(err), "%v", err)
	assert.ErrorContains(t, AsFault(err), "the ledger is damaged")
}

func TestNoSnapshotOutlivesACancelOrACrash(t *testing.T) {
	l, path := openWithTable(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := l.Snapshot(cancelled)
	require.ErrorIs(t, err, context.Canceled)
	assert.NoFileExists(t, path+snapshotSuffix)

	require.NoError(t, l.Close())
	require.NoError(t, os.WriteFile(path+snapshotSuffix, []byte("half a copy"), 0o600))
	l, err = Open(path, time.Now)
	require.NoError(t, err)
	defer l.Close()
	assert.NoFileExists(t, path+snapshotSuffix)
}
