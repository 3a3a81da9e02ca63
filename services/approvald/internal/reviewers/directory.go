// Package reviewers knows which devices and chat accounts belong to which person,
// from the configuration and from invites.
package reviewers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Directory answers from memory, in step with the ledger and the configuration.
type Directory struct {
	// OnRemove, if set, runs inside the transaction of RemoveReviewer for each identity that it takes away.
	OnRemove func(tx *ledger.Tx, identity access.Identity) error
	// OnRemoved, if set, runs at the end of that transaction, and is told who was there before it.
	OnRemoved func(tx *ledger.Tx, before access.Roster) error
	// OnForget, if set, runs inside each transaction that has undone an enrolment.
	OnForget func(tx *ledger.Tx) error
	// OnChange, if set, runs after an enrolment has changed. It must not block.
	OnChange func(identity access.Identity)

	ledger  *ledger.Ledger
	key     *keyring.Key
	guesses guesses

	mu         sync.RWMutex
	configured map[access.Identity]string
	enrolled   map[access.Identity]string
}

// Open loads the enrolments.
func Open(ctx context.Context, l *ledger.Ledger, key *keyring.Key) (*Directory, error) {
	d := &Directory{ledger: l, key: key, enrolled: map[access.Identity]string{}}
	_, err := ledger.All(l.Reader(ctx), func(row ledger.Row) (identity access.Identity, err error) {
		var name string
		err = row.Scan(&identity.Channel, &identity.ID, &name)
		d.enrolled[identity] = name
		return identity, err
	}, `SELECT channel, id, reviewer FROM enrolments`)
	return d, err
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

// Enrol makes an identity the named reviewer's, in place of any earlier enrolment.
func (d *Directory) Enrol(tx *ledger.Tx, identity access.Identity, reviewer string) error {
	name, err := config.ReviewerName(reviewer)
	if err != nil {
		return fault.Invalid("%v", err)
	}
	was, err := ledger.One(tx, ledger.Column[string], `SELECT reviewer FROM enrolments WHERE channel = ? AND id = ?`, identity.Channel, identity.ID)
	if err != nil || was == name {
		return err
	}
	if err := d.Forget(tx, identity); err != nil {
		return err
	}
	tx.OnCommit(func() {
		d.swap(identity, name)
		d.changed(identity)
	})
	_, err = tx.Exec(`INSERT INTO enrolments (channel, id, reviewer, created_at_ms) VALUES (?, ?, ?, ?)`, identity.Channel, identity.ID, name, tx.Now)
	return err
}

// Forget undoes an identity's enrolment, if any, from this point of the transaction on.
func (d *Directory) Forget(tx *ledger.Tx, identity access.Identity) error {
	deleted, err := tx.Exec(`DELETE FROM enrolments WHERE channel = ? AND id = ?`, identity.Channel, identity.ID)
	if deleted > 0 {
		was := d.swap(identity, "")
		tx.OnRollback(func() { d.swap(identity, was) })
		tx.OnCommit(func() {
			d.swap(identity, "") // again, in case it was enrolled earlier in this very commit
			d.changed(identity)
		})
		if d.OnForget != nil {
			return d.OnForget(tx)
		}
	}
	return err
}

func (d *Directory) swap(identity access.Identity, name string) (was string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if was = d.enrolled[identity]; name == "" {
		delete(d.enrolled, identity)
	} else {
		d.enrolled[identity] = name
	}
	return was
}

func (d *Directory) changed(identity access.Identity) {
	if d.OnChange != nil {
		d.OnChange(identity)
	}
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

// Remove undoes all of a reviewer's enrolments and open invites.
func (d *Directory) Remove(caller *access.Caller, req *pb.RemoveReviewerRequest) (*pb.RemoveReviewerResponse, error) {
	name, err := config.ReviewerName(req.Name)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	response := &pb.RemoveReviewerResponse{}
	return response, d.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		invites, err := tx.Exec(`DELETE FROM invites WHERE reviewer = ?`, name)
		if err != nil {
			return err
		}
		identities, err := ledger.All(tx, func(row ledger.Row) (identity access.Identity, err error) {
			err = row.Scan(&identity.Channel, &identity.ID)
			return identity, err
		}, `SELECT channel, id FROM enrolments WHERE reviewer = ? ORDER BY channel, id`, name)
		if err == nil && invites == 0 && len(identities) == 0 {
			return fault.New(fault.NotFound, "nothing is enrolled under the name "+name,
				"See `approvalctl reviewers list`. A reviewer in the configuration file is removed by editing that file.")
		}
		before := d.Roster()
		response.Removed = nil // on a full disk this runs again
		for _, identity := range identities {
			response.Removed = append(response.Removed, identityProto(identity))
			if err = errors.Join(err, d.Forget(tx, identity)); d.OnRemove != nil {
				err = errors.Join(err, d.OnRemove(tx, identity))
			}
		}
		if err == nil && d.OnRemoved != nil {
			return d.OnRemoved(tx, before)
		}
		return err
	})
}

func identityProto(identity access.Identity) *pb.Identity {
	if identity.Channel == "" {
		return &pb.Identity{DeviceId: identity.ID}
	}
	return &pb.Identity{Channel: identity.Channel, SenderId: identity.ID}
}
