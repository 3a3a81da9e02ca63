package access

import (
	"iter"
	"slices"
	"strings"
)

// Membership is Names that can also list a group.
type Membership interface {
	Names
	Members(group string) []string
}

// People is Membership with all else that counting votes needs.
type People interface {
	Membership
	Removed(person string) bool
	// ClaimedGroupsOf returns those of a person's groups that the sign-in provider gives them.
	ClaimedGroupsOf(person string) []string
	// MayBeOne reports whether two names are, or could well be, one person's. It is for refusing, never for admitting.
	MayBeOne(a, b string) bool
}

// GroupKey is the viewer key of whoever is in a group at the moment of asking.
func GroupKey(name string) string { return "group:" + name }

// GroupOfKey returns the name in a GroupKey, and false for any other viewer key.
func GroupOfKey(key string) (string, bool) { return strings.CutPrefix(key, GroupKey("")) }

// KeysOf returns the viewer keys that stand for a person: their own and their groups'. Nobody has none.
func KeysOf(person string, names Names) []string { return keysOf(person, names.GroupsOf(person)) }

func keysOf(person string, groups []string) []string {
	if person == "" {
		return nil
	}
	keys := []string{ReviewerKey(person)}
	for _, group := range groups {
		keys = append(keys, GroupKey(group))
	}
	return keys
}

// Lists reports whether the reviewers name a person, or one of their groups.
func (c Consent) Lists(person string, names Names) bool {
	return c.ListsAs(person, names.GroupsOf(person))
}

// ListsAs is Lists for a person who is taken to be in these groups.
func (c Consent) ListsAs(person string, groups []string) bool {
	return slices.ContainsFunc(keysOf(person, groups), func(key string) bool { return slices.Contains(c.Reviewers, key) })
}

// ListsAGroup reports whether any of the reviewers is a group.
func (c Consent) ListsAGroup() bool {
	return slices.ContainsFunc(c.Reviewers, func(key string) bool { return strings.HasPrefix(key, GroupKey("")) })
}

// Listed yields the people whom the reviewers name. Somebody who is named in several ways comes several times.
func (c Consent) Listed(members func(group string) []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, key := range c.Reviewers {
			var people []string
			if name, isPerson := ReviewerOfKey(key); isPerson {
				people = []string{name}
			} else if group, isGroup := GroupOfKey(key); isGroup {
				people = members(group)
			}
			for _, person := range people {
				if !yield(person) {
					return
				}
			}
		}
	}
}

// Widen returns the consent with more reviewers and channels.
func (c Consent) Widen(reviewers, channels []string) Consent {
	c.Reviewers, c.Channels = union(c.Reviewers, reviewers), union(c.Channels, channels)
	return c
}

func union(list, more []string) []string {
	list = slices.Clip(list)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// commonReviewers returns keys for just those whom both consents list. A group that only c has gives way to those
// of its members whom now lists.
func (c Consent) commonReviewers(now Consent, people Membership) []string {
	common := []string{}
	for _, key := range c.Reviewers {
		if slices.Contains(now.Reviewers, key) {
			common = union(common, []string{key})
			continue
		}
		for person := range (Consent{Reviewers: []string{key}}).Listed(people.Members) {
			if now.Lists(person, people) {
				common = union(common, []string{ReviewerKey(person)})
			}
		}
	}
	return common
}

// Voter returns the person whose vote the caller's allow would be, or nothing. Only a channel is believed about a
// sender: the runtime or an admin could otherwise cast everybody's votes.
func (c *Caller) Voter(names Names) string {
	if c.Runtime || c.SpeaksForSender() && c.Role != Channel {
		return ""
	}
	return c.Reviewer(names)
}
