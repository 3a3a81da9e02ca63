package logging

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type disk struct {
	full bool
	strings.Builder
}

func (d *disk) Write(data []byte) (int, error) {
	if d.full {
		return 0, syscall.ENOSPC
	}
	return d.Builder.Write(data)
}

func TestALineThatCouldNotBeWrittenIsReportedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &disk{full: true}
		log, err := NewTo(out, "test")
		require.NoError(t, err)
		log.Info("lost")
		require.NoError(t, log.Sync())

		out.full = false
		log.Info("first")
		log.Info("second")
		require.NoError(t, log.Sync())
		assert.Regexp(t, `(?s)"first".*"second"`, out.String())
		assert.Contains(t, out.String(), `"dropped":1}`)
	})
}

func TestAnUnreadLogBlocksNobodyAndEveryLineIsWrittenOrCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines = 3 * maxQueuedBytes / 1024
		reader, writer := io.Pipe()
		before, reported := DroppedLines(), 0
		queue := NewQueue(writer, func(dropped int) { reported += dropped })
		for range lines {
			_, _ = io.WriteString(queue, strings.Repeat("x", 1023)+"\n")
		}
		require.Error(t, queue.Sync())

		go func() {
			assert.NoError(t, queue.Sync())
			writer.Close()
		}()
		written, err := io.ReadAll(reader)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(written), 2*maxQueuedBytes)
		assert.Equal(t, lines, len(written)/1024+reported)
		assert.EqualValues(t, reported, DroppedLines()-before)
	})
}
