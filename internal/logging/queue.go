package logging

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxQueuedBytes holds about 20,000 lines.
	maxQueuedBytes = 4 << 20
	// syncTimeout keeps a log that nobody reads from holding up an exit.
	syncTimeout = 2 * time.Second
	// writePause lets lines gather, since each write also wakes whatever reads the log. After a write of busyBytes,
	// busyPause does.
	writePause, busyPause = 20 * time.Millisecond, 150 * time.Millisecond
	busyBytes             = 4 << 10
)

var droppedLines atomic.Uint64

// DroppedLines returns how many lines this process has failed to log.
func DroppedLines() uint64 { return droppedLines.Load() }

// Queue is a writer of whole lines that never waits for its output. It drops lines that the output
// refuses or has no room for. The first line leaves at once, and those that closely follow it leave together.
type Queue struct {
	out    io.Writer
	report func(dropped int)

	mu         sync.Mutex
	lines      []byte
	unreported int
	// drained is nil unless a goroutine is writing, which closes it once nothing is left.
	drained chan struct{}
}

// NewQueue returns a queue before out. Once out takes lines again after a loss, it calls report, which may write to it.
func NewQueue(out io.Writer, report func(dropped int)) *Queue {
	return &Queue{out: out, report: report}
}

func (q *Queue) Write(lines []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) >= maxQueuedBytes {
		q.drop(lines)
		return len(lines), nil
	}
	q.lines = append(q.lines, lines...)
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
	return len(lines), nil
}

func (q *Queue) drop(lines []byte) {
	count := bytes.Count(lines, []byte{'\n'})
	q.unreported += count
	droppedLines.Add(uint64(count))
}

func (q *Queue) drain() {
	for batch := q.take(); batch != nil; batch = q.take() {
		written, err := q.out.Write(batch)
		dropped := 0
		q.mu.Lock()
		if err != nil {
			q.drop(batch[written:])
		} else if len(q.lines) < maxQueuedBytes {
			// Only now is there room for the report itself.
			dropped, q.unreported = q.unreported, 0
		}
		q.mu.Unlock()
		if dropped > 0 {
			q.report(dropped)
		}
		if len(batch) < busyBytes {
			time.Sleep(writePause)
		} else {
			time.Sleep(busyPause)
		}
	}
}

// take empties the queue. If it returns nil, the caller must stop writing.
func (q *Queue) take() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.lines
	if len(batch) == 0 {
		close(q.drained)
		q.lines, q.drained = nil, nil
		return nil
	}
	q.lines = make([]byte, 0, len(batch)+len(batch)/4)
	return batch
}

// Sync waits a short while for the queue to empty. Call it before exiting.
func (q *Queue) Sync() error {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained == nil {
		return nil
	}
	select {
	case <-drained:
		return nil
	case <-time.After(syncTimeout):
		return errors.New("nothing is reading the log")
	}
}
