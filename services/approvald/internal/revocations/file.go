package revocations

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/approvald/approvald/services/approvald/internal/store"
)

// file is JSON lines: first {"id": ...}, then one entry for each revocation. Only the ledger's writer changes it.
type file struct {
	*os.File
	// id is empty until the first line has been added.
	id      string
	written int64
	pending []byte
}

func header(id string) string { return fmt.Sprintf(`{"id":%q}`, id) }

type entry struct {
	kind store.RevocationKind
	text string
	// end is the file's length up to and with this entry.
	end int64
}

func kindOf(line []byte) (store.RevocationKind, bool) {
	var fields struct{ Kind string }
	if json.Unmarshal(line, &fields) != nil {
		return store.RevocationKind{}, false
	}
	return store.RevocationKindNamed(fields.Kind)
}

// read calls each for every entry. A last line without its end was cut by a crash, and so was never acknowledged.
func (f *file) read(each func(entry) error) error {
	lines := bufio.NewReader(io.NewSectionReader(f, 0, 1<<62))
	f.id, f.written = "", 0
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		f.written += int64(len(line))
		var header struct{ ID string }
		if k, known := kindOf(line); number > 1 && known {
			err = each(entry{k, string(bytes.TrimSpace(line)), f.written})
		} else if number == 1 && json.Unmarshal(line, &header) == nil && header.ID != "" {
			f.id = header.ID
		} else {
			err = fmt.Errorf("line %d of %s is damaged, or from a newer approvald; move the file aside, and approvald will ask you to confirm who has access", number, f.Name())
		}
		if err != nil {
			return err
		}
	}
}

func (f *file) length() int64 { return f.written + int64(len(f.pending)) }

func (f *file) add(line string) { f.pending = append(append(f.pending, line...), '\n') }

// flush puts what has been added on disk.
func (f *file) flush() error {
	if len(f.pending) == 0 {
		return nil
	}
	at, lines := f.written, f.pending
	f.written, f.pending = f.length(), nil
	if _, err := f.WriteAt(lines, at); err != nil {
		return err
	}
	if err := errors.Join(f.Truncate(f.written), f.Sync()); err != nil || at > 0 {
		return err
	}
	dir, err := os.Open(filepath.Dir(f.Name()))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// cut takes back what was added beyond length.
func (f *file) cut(length int64) {
	if length >= f.written {
		f.pending = f.pending[:length-f.written]
		return
	}
	f.written, f.pending = length, nil
	_ = f.Truncate(length) // what stays is overwritten by the next entry, or else revokes once more
}
