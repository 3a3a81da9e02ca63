package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
)

const (
	// reserveName is the file, beside the ledger, that holds disk space back.
	reserveName = "reserve"

	maxReserveBytes = 32 << 20
	// The reserve is given up a part at a time, since whatever filled the disk may take what is freed.
	reserveParts = 8
)

// reserve is disk space for the changes that must work on a full disk. While any of it is spent, no other change is taken.
type reserve struct {
	path string
	// guarded is false during the start, whose every change may use the reserve.
	guarded atomic.Bool
	whole   atomic.Bool
	mu      sync.Mutex
	// checkpoint frees what space the database can by itself.
	checkpoint func()
	makingRoom sync.Mutex
}

// noReserve is for a ledger that is not on this machine's disk.
func noReserve() *reserve {
	r := &reserve{checkpoint: func() {}}
	r.whole.Store(true)
	return r
}

// UseReserve lets a change through on a full disk. It is for those that end something or that reads depend on.
// The change may then be run again after a rollback.
func (tx *Tx) UseReserve() { tx.essential = true }

// GuardReserve ends the start: from now on the reserve is only for changes that call UseReserve.
func (l *Ledger) GuardReserve() {
	if r := l.writer.reserve; r.path != "" {
		r.guarded.Store(true)
		_ = r.refill() // the next change tries again, and reports it
	}
}

// sizes returns how many bytes the reserve holds and should hold.
func (r *reserve) sizes() (held, wanted int64, err error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(r.path), &disk); err != nil {
		return 0, 0, err
	}
	if info, err := os.Stat(r.path); err == nil {
		held = info.Size()
	}
	return held, int64(min(maxReserveBytes, disk.Blocks*uint64(disk.Bsize)/8)), nil
}

func (r *reserve) refill() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	held, wanted, err := r.sizes()
	if err != nil || held >= wanted {
		r.whole.Store(err == nil)
		return err
	}
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// One part more than is kept, so that a part which was freed for a waiting change is not taken back.
	if err := allocate(file, held, wanted+wanted/reserveParts-held); err != nil {
		return errors.Join(err, file.Truncate(held))
	}
	r.whole.Store(true)
	return file.Truncate(wanted)
}

// release frees one part, and reports whether there was any.
func (r *reserve) release() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.whole.Store(false)
	held, wanted, err := r.sizes()
	return err == nil && held > 0 && wanted > 0 && os.Truncate(r.path, max(0, held-wanted/reserveParts)) == nil
}

// makeRoom repeats an attempt that has failed on a full disk, with more room each time.
func (r *reserve) makeRoom(attempt func() error) error {
	r.makingRoom.Lock()
	defer r.makingRoom.Unlock()
	for {
		r.checkpoint()
		if err := attempt(); !isFull(err) || r.path == "" || !r.release() {
			return err
		}
	}
}

// writeZeros takes up space on a file system that cannot just set it aside.
func writeZeros(file *os.File, offset, length int64) error {
	zeros := make([]byte, 1<<20)
	for end := offset + length; offset < end; offset += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(int64(len(zeros)), end-offset)], offset); err != nil {
			return err
		}
	}
	return nil
}
