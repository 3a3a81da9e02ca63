package logging

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type disk struct {
	full   bool
	writes []string
}

func (d *disk) Write(data []byte) (int, error) {
	if d.full {
		return 0, syscall.ENOSPC
	}
	d.writes = append(d.writes, string(data))
	return len(data), nil
}

func TestABatchLeavesInOneWriteEvenAfterAFailedOne(t *testing.T) {
	out := &disk{full: true}
	log, err := NewBatched(out, "test")
	require.NoError(t, err)
	log.Info("lost")
	require.ErrorIs(t, log.Sync(), syscall.ENOSPC)

	out.full = false
	log.Info("first")
	log.Info("second")
	assert.Empty(t, out.writes)
	require.NoError(t, log.Sync())
	require.NoError(t, log.Sync())
	require.Len(t, out.writes, 1)
	assert.Equal(t, 2, strings.Count(out.writes[0], "\n"))
	assert.Regexp(t, `(?s)"first".*"second"`, out.writes[0])
}
