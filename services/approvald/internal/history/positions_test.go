package history

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

func numbered(n int) position { return position{timestamp.Millis(n / 16), strconv.Itoa(n % 16)} }

func setOf(numbers []int, reads *int) positions {
	var all []position
	for _, n := range numbers {
		all = append(all, numbered(n))
	}
	slices.SortFunc(all, newestFirst)
	return func(before position, limit int) ([]position, error) {
		*reads++
		below := slices.DeleteFunc(slices.Clone(all), func(p position) bool { return p.compare(before) >= 0 })
		return below[:min(len(below), limit)], nil
	}
}

func TestAnIntersectionHasWhatBothSetsHaveInOrder(t *testing.T) {
	numbers := rapid.SliceOfDistinct(rapid.IntRange(0, 60), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		a, b, limit := numbers.Draw(t, "a"), numbers.Draw(t, "b"), rapid.IntRange(1, 20).Draw(t, "limit")
		before := numbered(rapid.IntRange(0, 70).Draw(t, "before"))
		both := slices.DeleteFunc(slices.Clone(a), func(n int) bool { return !slices.Contains(b, n) })
		want, _ := setOf(both, new(int))(before, limit)
		got, err := intersection(setOf(a, new(int)), setOf(b, new(int)), rapid.IntRange(1, 5).Draw(t, "step"))(before, limit)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
	})
}

func TestAnIntersectionReadsLittleOfTheLargerSet(t *testing.T) {
	var many []int
	for n := range 5000 {
		many = append(many, n)
	}
	for _, sets := range [][2][]int{{many, {7, 4000}}, {{7, 4000}, many}} {
		reads := 0
		got, err := intersection(setOf(sets[0], &reads), setOf(sets[1], &reads), 4)(position{resolved: math.MaxInt64}, 50)
		require.NoError(t, err)
		assert.Equal(t, []position{numbered(4000), numbered(7)}, got)
		assert.Less(t, reads, 12)
	}
}
