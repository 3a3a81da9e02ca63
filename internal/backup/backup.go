// Package backup is the format of a backup: a gzipped tar file of the key and the ledger.
// gzip's checksum shows whether it is whole.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// The members, named as in the state directory.
const (
	Key    = "key"
	Ledger = "ledger.db"
)

// Members lists them in their order.
var Members = []string{Key, Ledger}

// Forecast is what approvald would do after a restore, as it tells approvalctl.
type Forecast struct {
	// Pruned is how many approvals are past their retention.
	Pruned int
	// Held is true if credentials and grants would wait to be confirmed.
	Held bool
}

// Write archives a key and a snapshot of its ledger.
func Write(w io.Writer, key string, ledger *os.File, taken time.Time) error {
	info, err := ledger.Stat()
	if err != nil {
		return err
	}
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	archive := tar.NewWriter(compressed)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: taken})
	}
	if err := begin(Key, int64(len(key))+1); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(archive, key); err != nil {
		return err
	}
	if err := begin(Ledger, info.Size()); err != nil {
		return err
	}
	if _, err := io.Copy(archive, ledger); err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// Read copies each member to the writer of its name, if there is one, and returns when the backup was taken.
// What it has written can be trusted only if it returns no error.
func Read(r io.Reader, into map[string]io.Writer) (taken time.Time, err error) {
	compressed, err := gzip.NewReader(r)
	if err != nil {
		return taken, describe(err)
	}
	archive := tar.NewReader(compressed)
	for _, name := range Members {
		header, err := archive.Next()
		if err == nil && (header.Name != name || header.Size == 0) {
			err = fmt.Errorf("its %s is missing", name)
		}
		if err == nil {
			target := into[name]
			if target == nil {
				target = io.Discard
			}
			_, err = io.Copy(target, archive)
		}
		if err != nil {
			return taken, describe(err)
		}
		taken = header.ModTime
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, compressed); err != nil {
		return taken, describe(err)
	}
	return taken, nil
}

// describe does not blame the backup for a file that cannot be read or written.
func describe(err error) error {
	if errors.As(err, new(*os.PathError)) {
		return err
	}
	return fmt.Errorf("this is not a whole backup (%w); use another file that `approvalctl backup` wrote", err)
}
