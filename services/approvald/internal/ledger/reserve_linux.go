package ledger

import (
	"errors"
	"os"
	"syscall"
)

func allocate(file *os.File, offset, length int64) error {
	for {
		switch err := syscall.Fallocate(int(file.Fd()), 0, offset, length); {
		case errors.Is(err, errors.ErrUnsupported):
			return writeZeros(file, offset, length)
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
}
