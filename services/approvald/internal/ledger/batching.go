package ledger

import "time"

const (
	// maxBatch bounds how long the first write of a batch waits for the others. With a larger one, busy callers all end up
	// in the same batch, and then they and the writer only take turns instead of working at the same time.
	maxBatch = 32

	// A full batch shows that there are many callers. Then a commit for the first few would only hold up the rest,
	// so each of the next delayedBatches waits until it has enoughWrites, or is maxCommitDelay old.
	delayedBatches = 2
	enoughWrites   = maxBatch * 3 / 4
	maxCommitDelay = 3 * time.Millisecond
)

// batching decides which writes share a commit.
type batching struct {
	delaysLeft int
	// delay is nil unless the batch may wait.
	delay <-chan time.Time
}

func (b *batching) begin() {
	b.delay = nil
	if b.delaysLeft > 0 {
		b.delaysLeft--
		b.delay = time.After(maxCommitDelay)
	}
}

// admit adds one write to a batch, if there is one and there is room.
func (b *batching) admit(batch []*write, queue <-chan *write) []*write {
	if len(batch) < maxBatch && len(queue) > 0 {
		return append(batch, <-queue)
	}
	if len(batch) < enoughWrites && b.delay != nil {
		select {
		case next, open := <-queue:
			if open {
				return append(batch, next)
			}
		case <-b.delay:
		}
		b.delay = nil
	}
	return batch
}

func (b *batching) end(writes int) {
	if writes == maxBatch {
		b.delaysLeft = delayedBatches
	}
}
