// Package heap tunes the garbage collector and the goroutine stacks of a busy service.
package heap

import (
	"os"
	"reflect"

	"golang.org/x/sys/unix"
)

const ballastBytes = 24 << 20

// The collector paces itself by the live heap, which in a service is a few megabytes, so under load it would run
// almost without pause. The ballast counts as live, but takes no memory.
var ballast []byte

// SetFloor lets some tens of megabytes of garbage gather before the collector runs.
func SetFloor() {
	if ballast != nil {
		return
	}
	ballast = make([]byte, ballastBytes)
	// If any of these addresses were used before, the runtime has written zeros to all of them. A refusal costs only memory.
	_ = unix.Madvise(wholePages(ballast), unix.MADV_DONTNEED)
}

// wholePages leaves out the ends that share a page with other memory.
func wholePages(memory []byte) []byte {
	page := os.Getpagesize()
	memory = memory[-reflect.ValueOf(memory).Pointer()%uintptr(page):]
	return memory[:len(memory)-len(memory)%page]
}
