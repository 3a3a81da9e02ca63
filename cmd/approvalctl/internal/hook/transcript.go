package hook

import (
	"bufio"
	"io"
	"os"
)

// transcriptTail is how far back a transcript is read. The call that a hook is asked about is near its end.
const transcriptTail = 4 << 20

// transcript follows the file of JSON lines in which an agent records its conversation.
type transcript struct {
	path   string
	offset int64
}

// readNew hands over the whole lines that were added since the last time. A missing file has none.
func (t *transcript) readNew(handle func(line []byte)) {
	info, err := os.Stat(t.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= t.offset {
		return
	}
	f, err := os.Open(t.path)
	if err != nil {
		return
	}
	defer f.Close()
	t.offset = max(t.offset, info.Size()-transcriptTail)
	for lines := bufio.NewReader(io.NewSectionReader(f, t.offset, info.Size()-t.offset)); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		handle(line)
	}
}
