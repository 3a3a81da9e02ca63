package heap

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func residentBytes(t *testing.T, memory []byte) (resident int) {
	pages := make([]byte, len(memory)/os.Getpagesize())
	_, _, errno := syscall.Syscall(syscall.SYS_MINCORE, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), uintptr(unsafe.Pointer(&pages[0])))
	require.Zero(t, errno)
	for _, page := range pages {
		resident += int(page&1) * os.Getpagesize()
	}
	return resident
}

func TestTheBallastIsNotResidentEvenInReusedMemory(t *testing.T) {
	ballast = make([]byte, 4*ballastBytes)
	for i := 0; i < len(ballast); i += os.Getpagesize() {
		ballast[i] = 1
	}
	ballast = nil
	runtime.GC()

	SetFloor()

	assert.Zero(t, residentBytes(t, wholePages(ballast)))
}

func TestWholePagesStayInsideTheirSlice(t *testing.T) {
	page := os.Getpagesize()
	memory := wholePages(make([]byte, 8*page))

	inner := wholePages(memory[1 : 4*page-1])

	assert.Same(t, &memory[page], &inner[0])
	assert.Len(t, inner, 2*page)
}
