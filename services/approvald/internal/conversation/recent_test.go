package conversation

import (
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARepeatedEventIsHandledAgainOnlyIfItFailedOrIsForgotten(t *testing.T) {
	var events recent[int]
	calls := 0
	handle := func(sender, id string, failure error) int {
		response, _ := events.once(eventKey{sender: sender, id: id}, func() (int, error) {
			calls++
			return calls, failure
		})
		return response
	}
	assert.Equal(t, []int{1, 2, 2, 3, 4, 5}, []int{
		handle("ana", "e", errors.New("disk full")), handle("ana", "e", nil), handle("ana", "e", nil),
		handle("ben", "e", nil), handle("ana", "", nil), handle("ana", "", nil),
	})
	for i := range maxRecent {
		handle("ana", strconv.Itoa(i), nil)
	}
	assert.Len(t, events.entries, maxRecent)
	assert.NotEqual(t, 2, handle("ana", "e", nil))
}
