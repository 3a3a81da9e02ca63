package journal

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/audit"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// mark is a small file beside the ledger that names the last committed entry. A ledger that lacks that entry has
// gone back in time: it was restored from a backup, lost its write-ahead log, or had its journal cut short.
//
// It is written after each commit and not synced, so it is never ahead of a ledger that has merely crashed.
type mark struct{ file *os.File }

const (
	markFormat = "%020d %64s\n"
	// markInterval is how far the mark may lag behind routine entries. Writing it makes the ledger's next sync slower.
	markInterval = time.Second
)

func openMark(path string) (m mark, last tail, _ error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return m, last, err
	}
	text, err := io.ReadAll(file)
	// Anything else counts as no mark, which errs towards a restore.
	if fields := strings.Fields(string(text)); len(fields) == 2 {
		last.seq, _ = strconv.ParseInt(fields[0], 10, 64)
		last.hash = fields[1]
	}
	return mark{file}, last, err
}

func (m mark) write(last tail) {
	// A mark that stays behind only hides a restore to a later backup. No change should fail for that.
	_, _ = m.file.WriteAt(fmt.Appendf(nil, markFormat, last.seq, last.hash), 0)
}

func (m mark) close() error { return errors.Join(m.file.Sync(), m.file.Close()) }

// Follow moves the mark at path to the ledger's last entry, so that a standby too would notice the ledger going back in time.
// If it already has, lost is the marked entry that the ledger lacks.
func Follow(q ledger.Standby, path string) (lost int64, _ error) {
	m, marked, err := openMark(path)
	if err != nil {
		return 0, err
	}
	defer m.file.Close()
	last, err := tailBefore(q, math.MaxInt64)
	if last.hash == "" || last == marked {
		return 0, err
	}
	kept, err := tailBefore(q, marked.seq+1)
	if err != nil {
		return 0, err
	}
	// A mark that is ahead of the replica would make a sound promotion look like a restore.
	replicated, err := q.Replicated()
	if !replicated {
		return 0, err
	}
	m.write(last)
	if kept.seq > 0 && kept != marked {
		return marked.seq, nil
	}
	return 0, nil
}

// tailBefore has no hash if there is no such entry, or it cannot be read.
func tailBefore(q ledger.Querier, seq int64) (tail, error) {
	row, err := lastBefore(q, seq)
	if row == nil {
		return tail{}, err
	}
	found := tail{seq: row.Seq}
	if entry, _ := audit.Decode([]byte(row.Line)); entry != nil {
		found.hash = entry.Hash
	}
	return found, nil
}

// wentBack reports whether the ledger lacks the marked entry. With no mark, only an empty journal is above doubt.
func (j *Journal) wentBack(q ledger.Querier, marked tail) (bool, error) {
	if marked.seq == 0 {
		return j.tail.seq > 0, nil
	}
	row, err := lastBefore(q, marked.seq+1)
	if row == nil {
		return true, err
	}
	entry, _ := j.read(row)
	return entry.Hash != marked.hash, nil
}
