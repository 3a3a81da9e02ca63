package quorum

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tryAll gives the first place to each person who fits it, or to nobody, and goes on with the rest.
func tryAll(places []string, people [][]string) (most int) {
	if len(places) == 0 {
		return 0
	}
	most = tryAll(places[1:], people)
	for i, groups := range people {
		if places[0] == "" || slices.Contains(groups, places[0]) {
			most = max(most, 1+tryAll(places[1:], slices.Delete(slices.Clone(people), i, i+1)))
		}
	}
	return most
}

func TestFillAndCanBeMetAgreeWithTryingEveryAssignment(t *testing.T) {
	random, groups := rand.New(rand.NewPCG(1, 2)), []string{"a", "b", "c"}
	for range 500 {
		need, members := Need{Groups: map[string]int{groups[random.IntN(3)]: 1, groups[random.IntN(3)]: 1 + random.IntN(2)}}, map[string][]string{}
		places := append(need.places(), make([]string, random.IntN(2))...)
		need.Total = len(places)
		names := []string{"p", "q", "r", "s", "t", "u"}[:random.IntN(7)]
		people := make([][]string, len(names))
		for i, name := range names {
			for _, group := range groups {
				if random.IntN(2) == 0 {
					people[i], members[group] = append(people[i], group), append(members[group], name)
				}
			}
		}
		want := tryAll(places, people)
		filled, _ := need.Fill(people)
		require.Equal(t, want, filled, "%v from %v", need, people)
		met := need.CanBeMet(slices.Values(slices.Repeat(names, 2)), func(group string) []string { return members[group] }, func(string) bool { return true })
		require.Equal(t, want == need.Total, met, "%v from %v", need, people)
	}
}

func TestAtLeastKeepsEveryDemandOfBoth(t *testing.T) {
	fromEach := Need{Total: 2, Groups: map[string]int{"sre": 1, "security": 1}}
	assert.Equal(t, fromEach, fromEach.AtLeast(Need{Total: 1}))
	assert.Equal(t, Need{Total: 3, Groups: fromEach.Groups}, Need{Total: 3}.AtLeast(fromEach))
	assert.Equal(t, Need{Total: 3, Groups: map[string]int{"sre": 2, "security": 1}}, fromEach.AtLeast(Need{Total: 2, Groups: map[string]int{"sre": 2}}))
}
