package gateway

import (
	"bytes"
	"sync"
)

// maxSpareBytes keeps one large frame from holding its memory for good.
const maxSpareBytes = 64 << 10

var spareBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func borrowBuffer() *bytes.Buffer { return spareBuffers.Get().(*bytes.Buffer) }

func giveBack(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxSpareBytes {
		buffer.Reset()
		spareBuffers.Put(buffer)
	}
}
