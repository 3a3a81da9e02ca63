// Package atomicfile replaces files that belong to the user.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write replaces the content of path all at once. It writes through symbolic links and keeps the file's mode and owner.
// A new file, and any directory made for it, is private.
func Write(path string, content []byte) error {
	path, err := target(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	_, err = draft.Write(content)
	if err := errors.Join(err, copyPermissions(path, draft.File)); err != nil {
		return err
	}
	return draft.CloseAtomicallyReplace()
}

// Sync makes a change to a directory's entries survive a power cut.
func Sync(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// target follows links, also one whose file does not exist yet.
func target(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	link, _ := os.Readlink(path)
	if link == "" {
		return path, nil
	}
	if !filepath.IsAbs(link) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		link = filepath.Join(dir, link)
	}
	return target(link)
}

func copyPermissions(from string, to *os.File) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return errors.Join(to.Chown(int(owner.Uid), int(owner.Gid)), to.Chmod(info.Mode().Perm()))
}
