package ledger

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheBatchesAfterAFullOneWaitForMoreWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b batching
		queue := make(chan *write, 2*maxBatch)
		put := func(count int) {
			for range count {
				queue <- &write{}
			}
		}
		expect := func(size int, wait time.Duration, why string) {
			t.Helper()
			began, batch := time.Now(), []*write{<-queue}
			b.begin()
			for applied := 0; applied < len(batch); applied++ {
				batch = b.admit(batch, queue)
			}
			b.end(len(batch))
			assert.Len(t, batch, size, why)
			assert.Equal(t, wait, time.Since(began), why)
		}

		put(maxBatch - 1)
		expect(maxBatch-1, 0, "all that is waiting")
		put(1)
		expect(1, 0, "a lone caller never waits")

		put(maxBatch + 1)
		expect(maxBatch, 0, "a full batch")
		time.AfterFunc(time.Millisecond, func() { put(enoughWrites - 1) })
		expect(enoughWrites, time.Millisecond, "the wait ends with enough writes")
		put(1)
		time.AfterFunc(time.Millisecond, func() { put(1) })
		expect(2, maxCommitDelay, "a further write does not prolong the wait")
		put(1)
		expect(1, 0, "the crowd has gone")

		put(maxBatch + 1)
		expect(maxBatch, 0, "another full batch")
		close(queue)
		expect(1, 0, "a ledger that is closing does not wait")
	})
}
