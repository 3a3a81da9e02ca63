package identity

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Directory knows which identities belong to which person, and who is in which group. It joins the configuration with
// what the ledger has, leaves out removed people, and answers from memory.
type Directory struct {
	mu         sync.RWMutex
	configured map[access.Identity]string
	// enrolled also has the reviewer tokens.
	enrolled map[access.Identity]string
	listed   map[string]config.Reviewer
	// byAddress has the reviewers that the configuration gives an address.
	byAddress map[string]string
	// listedGroups is by group, and claimedGroups by person.
	listedGroups  map[string]config.List
	claimedGroups map[string][]string
	removed       map[string]bool

	// These are worked out when first needed after a change, so that a run of changes does not do it each time.
	roster func() access.Roster
	groups func() access.Groups
}

// OpenDirectory loads what the ledger has of people.
func OpenDirectory(q ledger.Querier) (*Directory, error) {
	d := &Directory{}
	return d, d.Load(q)
}

// Load reads the ledger again, after it has caught up with revocations. It comes before OpenTokens.
func (d *Directory) Load(q ledger.Querier) error {
	enrolments, err := store.Enrolments(q)
	if err != nil {
		return err
	}
	accounts, err := store.ProviderAccounts(q)
	if err != nil {
		return err
	}
	removals, err := store.Removals(q)
	if err != nil {
		return err
	}
	d.changeGroups(func() {
		d.enrolled, d.claimedGroups, d.removed = map[access.Identity]string{}, map[string][]string{}, map[string]bool{}
		for _, enrolment := range enrolments {
			d.enrolled[enrolment.Identity] = enrolment.Reviewer
		}
		for _, account := range accounts {
			d.claimedGroups[account.Person] = account.Groups
		}
		for _, removal := range removals {
			d.removed[removal.Person] = true
		}
	})
	return nil
}

// change runs an edit that leaves the groups as they are.
func (d *Directory) change(edit func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit()
	d.roster = sync.OnceValue(d.joinRoster)
}

func (d *Directory) changeGroups(edit func()) {
	d.change(func() {
		edit()
		d.groups = sync.OnceValue(d.joinGroups)
	})
}

// joinRoster needs the read lock.
func (d *Directory) joinRoster() access.Roster {
	owners := maps.Clone(d.enrolled)
	for identity, name := range d.configured {
		if !d.removed[name] {
			owners[identity] = name
		}
	}
	roster := access.NewRoster(owners)
	roster.Groups, roster.Addresses = d.groups(), d.byAddress
	return roster
}

// joinGroups needs the read lock. A claimed group counts only while the configuration names it.
func (d *Directory) joinGroups() access.Groups {
	members := map[string][]string{}
	for group, listed := range d.listedGroups {
		members[group] = slices.DeleteFunc(slices.Clone(listed), func(person string) bool { return d.removed[person] })
	}
	for person, claimed := range d.claimedGroups {
		for _, group := range claimed {
			if _, named := members[group]; named && !d.removed[person] {
				members[group] = append(members[group], person)
			}
		}
	}
	return access.NewGroups(members)
}

// Configure replaces the identities that the configuration lists.
func (d *Directory) Configure(listed map[string]config.Reviewer) {
	configured, byAddress := map[access.Identity]string{}, map[string]string{}
	for name, reviewer := range listed {
		if reviewer.Email != "" {
			byAddress[reviewer.Email] = name
		}
		for _, device := range reviewer.Devices {
			configured[access.Identity{ID: device}] = name
		}
		for channel, senders := range reviewer.Accounts {
			for _, sender := range senders {
				configured[access.Identity{Channel: channel, ID: sender}] = name
			}
		}
	}
	d.change(func() { d.listed, d.configured, d.byAddress = listed, configured, byAddress })
}

// ConfigureGroups replaces the groups that the configuration names, with the members that it lists.
func (d *Directory) ConfigureGroups(listed map[string]config.List) {
	d.changeGroups(func() { d.listedGroups = listed })
}

// ReviewerOf returns the name of the reviewer that an identity belongs to, or nothing. The configuration wins.
func (d *Directory) ReviewerOf(identity access.Identity) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	name := d.configured[identity]
	if d.removed[name] {
		name = ""
	}
	return cmp.Or(name, d.enrolled[identity])
}

// Roster returns who owns which identity, and is in which group, just now.
func (d *Directory) Roster() access.Roster {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.roster()
}

// GroupsOf returns a person's groups, sorted.
func (d *Directory) GroupsOf(person string) []string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.groups().GroupsOf(person)
}

// Members returns a group's people, sorted.
func (d *Directory) Members(group string) []string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.groups().Members(group)
}

// Removed reports whether a person has been removed, and not reinstated since.
func (d *Directory) Removed(person string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.removed[person]
}

// Accounts returns a reviewer's sender ids in a channel, sorted.
func (d *Directory) Accounts(reviewer, channel string) []string {
	var senders []string
	for _, identity := range d.Roster().IdentitiesOf(reviewer) {
		if identity.Channel == channel && !identity.IsToken() {
			senders = append(senders, identity.ID)
		}
	}
	slices.Sort(senders)
	return senders
}

// Devices returns the ids of a reviewer's devices, sorted.
func (d *Directory) Devices(reviewer string) []string { return d.Accounts(reviewer, "") }

func (d *Directory) swap(identity access.Identity, name string) (was string) {
	d.change(func() {
		was = d.enrolled[identity]
		if name == "" {
			delete(d.enrolled, identity)
		} else {
			d.enrolled[identity] = name
		}
	})
	return was
}

// forget makes an identity nobody's from this point of the transaction on.
func (d *Directory) forget(tx *ledger.Tx, identity access.Identity) {
	was := d.swap(identity, "")
	tx.OnRollback(func() { d.swap(identity, was) })
	tx.OnCommit(func() { d.swap(identity, "") }) // again, in case it was enrolled earlier in this very commit
}

// Claim sets the groups that the provider gives a person, from this point of the transaction on.
func (d *Directory) Claim(tx *ledger.Tx, person string, groups []string) {
	var was []string
	d.changeGroups(func() { was, d.claimedGroups[person] = d.claimedGroups[person], groups })
	tx.OnRollback(func() { d.changeGroups(func() { d.claimedGroups[person] = was }) })
}

func (d *Directory) setRemoved(tx *ledger.Tx, person string, removed bool) {
	var was bool
	d.changeGroups(func() { was, d.removed[person] = d.removed[person], removed })
	tx.OnRollback(func() { d.changeGroups(func() { d.removed[person] = was }) })
}
