package hook

import (
	"bufio"
	"errors"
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

// readNew hands over the whole lines that were added since the last time, and reports whether it could read the file.
func (t *transcript) readNew(handle func(line []byte)) (readable bool) {
	info, err := os.Stat(t.path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(t.path)
	if err != nil {
		return false
	}
	defer f.Close()
	t.offset = max(t.offset, info.Size()-transcriptTail)
	for lines := bufio.NewReader(io.NewSectionReader(f, t.offset, max(info.Size()-t.offset, 0))); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		t.offset += int64(len(line))
		handle(line)
	}
}
