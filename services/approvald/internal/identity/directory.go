package identity

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Directory knows which devices and chat accounts belong to which person, from the configuration and from
// enrolments. It answers from memory. People changes the enrolments.
type Directory struct {
	mu         sync.RWMutex
	configured map[access.Identity]string
	enrolled   map[access.Identity]string
}

// OpenDirectory loads the enrolments.
func OpenDirectory(q ledger.Querier) (*Directory, error) {
	d := &Directory{}
	return d, d.Load(q)
}

// Load reads the enrolments again, after something other than People has changed them.
func (d *Directory) Load(q ledger.Querier) error {
	enrolments, err := store.Enrolments(q)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.enrolled = map[access.Identity]string{}
	for _, enrolment := range enrolments {
		d.enrolled[enrolment.Identity] = enrolment.Reviewer
	}
	return nil
}

// Configure replaces the identities that the configuration lists.
func (d *Directory) Configure(listed map[string]config.Reviewer) {
	configured := map[access.Identity]string{}
	for name, reviewer := range listed {
		for _, device := range reviewer.Devices {
			configured[access.Identity{ID: device}] = name
		}
		for channel, senders := range reviewer.Accounts {
			for _, sender := range senders {
				configured[access.Identity{Channel: channel, ID: sender}] = name
			}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.configured = configured
}

// ReviewerOf returns the name of the reviewer that an identity belongs to, or nothing. The configuration wins.
func (d *Directory) ReviewerOf(identity access.Identity) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return cmp.Or(d.configured[identity], d.enrolled[identity])
}

// Accounts returns a reviewer's sender ids in a channel, sorted.
func (d *Directory) Accounts(reviewer, channel string) []string {
	var senders []string
	for identity, name := range d.everyone() {
		if name == reviewer && identity.Channel == channel {
			senders = append(senders, identity.ID)
		}
	}
	slices.Sort(senders)
	return senders
}

// Roster returns who owns which identity just now.
func (d *Directory) Roster() access.Roster { return access.NewRoster(d.everyone()) }

func (d *Directory) everyone() map[access.Identity]string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	all := maps.Clone(d.enrolled)
	maps.Copy(all, d.configured)
	return all
}

func (d *Directory) swap(identity access.Identity, name string) (was string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	was = d.enrolled[identity]
	if name == "" {
		delete(d.enrolled, identity)
	} else {
		d.enrolled[identity] = name
	}
	return was
}

// List returns every reviewer who has an identity, by name.
func (d *Directory) List() *pb.ListReviewersResponse {
	all := d.everyone()
	d.mu.RLock()
	configured := d.configured
	d.mu.RUnlock()
	response, last := &pb.ListReviewersResponse{}, &pb.Reviewer{}
	for _, identity := range slices.SortedFunc(maps.Keys(all), func(a, b access.Identity) int {
		return cmp.Or(cmp.Compare(all[a], all[b]), cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.ID, b.ID))
	}) {
		if last.Name != all[identity] {
			last = &pb.Reviewer{Name: all[identity]}
			response.Reviewers = append(response.Reviewers, last)
		}
		shown := identityProto(identity)
		shown.Configured = configured[identity] != ""
		last.Identities = append(last.Identities, shown)
	}
	return response
}

func identityProto(identity access.Identity) *pb.Identity {
	if identity.Channel == "" {
		return &pb.Identity{DeviceId: identity.ID}
	}
	return &pb.Identity{Channel: identity.Channel, SenderId: identity.ID}
}
