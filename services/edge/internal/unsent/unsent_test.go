package unsent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhoeverHasWaitedLongestIsCutOffFirst(t *testing.T) {
	budget := NewBudget(100)
	var cut []string
	share := func(name string) *Share { return budget.Share(func() { cut = append(cut, name) }) }
	reader, first, second := share("reader"), share("first"), share("second")
	assert.True(t, reader.Add(50) && first.Add(20) && second.Add(20))
	reader.Done(10)

	assert.True(t, reader.Add(30))
	assert.Equal(t, []string{"first"}, cut)
	assert.False(t, first.Add(1))
	first.Done(20)
	assert.Equal(t, 90, budget.used)

	assert.True(t, reader.Add(500), "alone, it may take more than all")
	assert.Equal(t, []string{"first", "second"}, cut)
	reader.Done(570)
	assert.Zero(t, budget.used)
	assert.Zero(t, budget.waiting.Len())
}
