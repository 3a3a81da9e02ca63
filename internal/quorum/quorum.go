// Package quorum works out whether some people are enough: so many in all, and so many from each of some groups,
// where a person who is in several groups fills only one place.
package quorum

import (
	"iter"
	"maps"
	"slices"
)

// Need is how many distinct people it takes.
type Need struct {
	// Total is at least the sum of Groups. Anybody can fill the places that are left over.
	Total  int            `json:"total"`
	Groups map[string]int `json:"groups"`
}

// AtLeast returns the least need that is as strict as both n and other.
func (n Need) AtLeast(other Need) Need {
	both := Need{Total: max(n.Total, other.Total)}
	if len(n.Groups)+len(other.Groups) == 0 {
		return both
	}
	both.Groups = map[string]int{}
	for _, groups := range []map[string]int{n.Groups, other.Groups} {
		for group, count := range groups {
			both.Groups[group] = max(both.Groups[group], count)
		}
	}
	both.Total = max(both.Total, len(both.places()))
	return both
}

// Equal reports whether two needs are the same.
func (n Need) Equal(other Need) bool {
	return n.Total == other.Total && maps.Equal(n.Groups, other.Groups)
}

// HasPlaceFor reports whether somebody in these groups could fill any place.
func (n Need) HasPlaceFor(groups []string) bool {
	return n.Total > len(n.places()) || slices.ContainsFunc(groups, func(group string) bool { return n.Groups[group] > 0 })
}

// places returns each group's name once for each person that it must give.
func (n Need) places() (places []string) {
	for _, group := range slices.Sorted(maps.Keys(n.Groups)) {
		places = append(places, slices.Repeat([]string{group}, n.Groups[group])...)
	}
	return places
}

// Fill takes the groups of each of some distinct people, and returns the most places that they can fill at once.
func (n Need) Fill(people [][]string) (filled int, byGroup map[string]int) {
	places := n.places()
	holders := slices.Repeat([]int{-1}, len(places))
	// A maximum matching by augmenting paths: a person may take a place whose holder can move to another.
	var assign func(person int, tried []bool) bool
	assign = func(person int, tried []bool) bool {
		for place, group := range places {
			if tried[place] || !slices.Contains(people[person], group) {
				continue
			}
			tried[place] = true
			if holders[place] < 0 || assign(holders[place], tried) {
				holders[place] = person
				return true
			}
		}
		return false
	}
	for person := range people {
		if assign(person, make([]bool, len(places))) {
			filled++
		}
	}
	byGroup = map[string]int{}
	for place, holder := range holders {
		if holder >= 0 {
			byGroup[places[place]]++
		}
	}
	return filled + min(n.Total-len(places), len(people)-filled), byGroup
}

// CanBeMet reports whether the eligible among some people would be enough if they all agreed. It stops at Total
// eligible people of each group, which is as many as can matter, so large groups cost no more than small ones.
func (n Need) CanBeMet(everyone iter.Seq[string], members func(group string) []string, eligible func(person string) bool) bool {
	candidates := map[string][]string{}
	gather := func(people iter.Seq[string], group string) {
		found := 0
		for person := range people {
			if !eligible(person) || slices.Contains(candidates[person], group) {
				continue
			}
			candidates[person] = append(candidates[person], group)
			found++
			if found == n.Total {
				return
			}
		}
	}
	gather(everyone, "")
	for group := range n.Groups {
		gather(slices.Values(members(group)), group)
	}
	filled, _ := n.Fill(slices.Collect(maps.Values(candidates)))
	return filled == n.Total
}
