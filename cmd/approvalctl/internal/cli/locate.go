package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Locate prefers the program beside approvalctl, which is of the same release, to one on PATH.
func Locate(name string) (string, error) {
	if self, err := os.Executable(); err == nil && filepath.Base(name) == name {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is neither beside approvalctl nor on PATH; install it", name)
	}
	return path, err
}

// Program returns approvalctl's own path, to write into a file. A link on the PATH outlives an upgrade that its target does not.
func Program() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	linked, _ := exec.LookPath("approvalctl")
	first, errFirst := os.Stat(linked)
	second, errSecond := os.Stat(program)
	if errFirst == nil && errSecond == nil && os.SameFile(first, second) {
		return filepath.Abs(linked)
	}
	return program, nil
}
