package access

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// Groups is who is in which group. It does not change, and neither may the lists that it returns.
type Groups struct {
	members, byPerson map[string][]string
}

// NewGroups takes each group's members, in any order and with repeats.
func NewGroups(members map[string][]string) Groups {
	groups := Groups{members: map[string][]string{}, byPerson: map[string][]string{}}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		groups.members[group] = slices.Compact(slices.Sorted(slices.Values(members[group])))
		for _, person := range groups.members[group] {
			groups.byPerson[person] = append(groups.byPerson[person], group)
		}
	}
	return groups
}

// GroupsOf returns a person's groups, sorted.
func (g Groups) GroupsOf(person string) []string { return g.byPerson[person] }

// Members returns a group's people, sorted.
func (g Groups) Members(group string) []string { return g.members[group] }

// Roster is who owns which identities, and is in which groups, at one moment.
type Roster struct {
	Groups
	// Addresses has the people who go by a name other than their address.
	Addresses  map[string]string
	owners     map[Identity]string
	identities map[string][]Identity
}

// NewRoster keeps owners, which gives each identity's reviewer. The roster has no groups until they are set.
func NewRoster(owners map[Identity]string) Roster {
	roster := Roster{owners: owners, identities: map[string][]Identity{}}
	for identity, name := range owners {
		roster.identities[name] = append(roster.identities[name], identity)
	}
	return roster
}

// ReviewerOf implements Names.
func (r Roster) ReviewerOf(identity Identity) string { return r.owners[identity] }

// Canonical implements Names.
func (r Roster) Canonical(name string) string { return cmp.Or(r.Addresses[name], name) }

// IdentitiesOf returns all that a person answers with, in no order.
func (r Roster) IdentitiesOf(person string) []Identity { return r.identities[person] }

// Owners yields each identity with its person.
func (r Roster) Owners() iter.Seq2[Identity, string] { return maps.All(r.owners) }
