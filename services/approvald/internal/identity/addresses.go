package identity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Canonical returns the person that a normalized name stands for: the reviewer whose address it is, or else itself.
func (d *Directory) Canonical(name string) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return cmp.Or(d.byAddress[name], name)
}

// MayBeOne implements access.People. Somebody who is ana in the file becomes ana@example.com by signing in, so a name
// that has no address is taken to have any that begins with it.
func (d *Directory) MayBeOne(a, b string) bool {
	isShortFor := func(name, address string) bool {
		return strings.HasPrefix(address, name+"@") && d.addressOf(name) == ""
	}
	return d.Canonical(a) == d.Canonical(b) || isShortFor(a, b) || isShortFor(b, a)
}

// ClaimedGroupsOf implements access.People.
func (d *Directory) ClaimedGroupsOf(person string) []string {
	d.mu.RLock()
	claimed := d.claimedGroups[person]
	d.mu.RUnlock()
	return d.NamedGroups(claimed)
}

// PersonNamed is Canonical for a name as a caller wrote it.
func (d *Directory) PersonNamed(written string) (string, error) {
	name, err := config.ReviewerName(written)
	if err != nil {
		return "", fault.Invalid("%v", err)
	}
	return d.Canonical(name), nil
}

func (d *Directory) addressOf(person string) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.listed[person].Email
}

// ListedAs returns the person under whom the configuration lists an identity, or nothing.
func (d *Directory) ListedAs(identity access.Identity) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.configured[identity]
}

// NamedGroups returns those of some groups that the configuration names.
func (d *Directory) NamedGroups(groups []string) []string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool {
		_, named := d.listedGroups[group]
		return !named
	})
}

// IsListedInAGroup reports whether the configuration itself puts a person in a group, removed or not.
func (d *Directory) IsListedInAGroup(person string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, members := range d.listedGroups {
		if slices.Contains(members, person) {
			return true
		}
	}
	return false
}

// CheckAddresses refuses a reviewer's address that holds credentials under its own name. The one person would count as
// two, and could approve what their own token asks. What came from signing in does not count, since that is signed out.
func CheckAddresses(q ledger.Querier, reviewers map[string]config.Reviewer) error {
	owners := map[string]string{}
	for name, reviewer := range reviewers {
		if reviewer.Email != "" && reviewer.Email != name {
			owners[reviewer.Email] = name
		}
	}
	if len(owners) == 0 {
		return nil
	}
	holders, err := store.PeopleWithLastingCredentials(q)
	for _, address := range holders {
		if name := owners[address]; name != "" {
			return fmt.Errorf("the address of %s, %s, is already a person with credentials; run `approvalctl reviewers remove` and then `reinstate` on it first", name, address)
		}
	}
	return err
}
