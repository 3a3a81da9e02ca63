package channel

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestOnePersonsBacklogIsOrderedBoundedAndHoldsUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 32
		var l Lanes
		release := make(chan struct{})
		l.Add("ben", limit, func() { <-release })
		synctest.Wait()
		var order []int
		for i := range 100 {
			assert.Equal(t, i < limit, l.Add("ben", limit, func() { order = append(order, i) }))
		}

		served := false
		l.Add("ana", limit, func() { served = true })
		synctest.Wait()
		assert.True(t, served)
		assert.Empty(t, order)

		close(release)
		l.Wait()
		assert.Len(t, order, limit)
		assert.True(t, slices.IsSorted(order))
		assert.Empty(t, l.waiting)
	})
}
