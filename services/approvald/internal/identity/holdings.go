package identity

import (
	"cmp"
	"context"
	"maps"
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Holder is a service that keeps something for people. Lists, dry runs and removals all go by it.
type Holder struct {
	// List returns everybody's holdings. One without a reviewer is ignored.
	List func(q ledger.Querier) ([]*pb.Holding, error)
	// End ends one person's, inside their removal. It is nil for what ends with something else.
	End func(tx *ledger.Tx, person string) error
}

// Track adds a Holder, before anything is served.
func (p *People) Track(holder Holder) { p.holders = append(p.holders, holder) }

// List returns everybody who is in a group or holds a credential, and those who are removed. An invite alone makes nobody a reviewer yet.
func (p *People) List(ctx context.Context) (*pb.ListReviewersResponse, error) {
	everybody, err := p.everybody(p.Ledger.Reader(ctx))
	response := &pb.ListReviewersResponse{}
	for _, name := range slices.Sorted(maps.Keys(everybody)) {
		person := everybody[name]
		person.Holdings = slices.DeleteFunc(person.Holdings, func(held *pb.Holding) bool { return held.Kind == pb.HoldingKind_HOLDING_KIND_VOTE })
		switch {
		case person.Removal != nil:
			response.Removed = append(response.Removed, person)
		case len(person.Groups) > 0, slices.ContainsFunc(person.Holdings, func(held *pb.Holding) bool { return held.Kind != pb.HoldingKind_HOLDING_KIND_INVITE }):
			response.Reviewers = append(response.Reviewers, person)
		}
	}
	return response, err
}

// Get returns one person with all that their removal would end.
func (p *People) Get(ctx context.Context, written string) (*pb.Reviewer, error) {
	name, err := p.PersonNamed(written)
	if err != nil {
		return nil, err
	}
	person, err := p.find(p.Ledger.Reader(ctx), name)
	if person == nil && err == nil {
		return nil, errNobody(name)
	}
	return person, err
}

func errNobody(name string) error {
	return fault.New(fault.NotFound, "there is nobody named "+name, "See `approvalctl reviewers list`.")
}

// find returns nil for a name that nothing knows.
func (p *People) find(q ledger.Querier, name string) (*pb.Reviewer, error) {
	everybody, err := p.everybody(q)
	person := everybody[name]
	if person == nil {
		return nil, err
	}
	resting, err := p.Cascade.RestingOn(q, name, person.Holdings)
	for _, held := range resting {
		held.Reviewer = name
	}
	person.Holdings = append(person.Holdings, resting...)
	slices.SortFunc(person.Holdings, compareHoldings)
	return person, err
}

func compareHoldings(a, b *pb.Holding) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Id, b.Id))
}

// register gathers people by name.
type register map[string]*pb.Reviewer

func (r register) of(name string) *pb.Reviewer {
	if r[name] == nil {
		r[name] = &pb.Reviewer{Name: name}
	}
	return r[name]
}

func (p *People) everybody(q ledger.Querier) (register, error) {
	people := p.register()
	for _, holder := range append([]Holder{{List: p.openInvites}}, p.holders...) {
		holdings, err := holder.List(q)
		if err != nil {
			return nil, err
		}
		for _, held := range holdings {
			if held.Reviewer != "" {
				people.hold(held)
			}
		}
	}
	for _, person := range people {
		slices.SortFunc(person.Holdings, compareHoldings)
		for _, held := range person.Holdings {
			switch held.Kind {
			case pb.HoldingKind_HOLDING_KIND_DEVICE:
				person.Identities = append(person.Identities, &pb.Identity{DeviceId: held.Id, Configured: held.Configured})
			case pb.HoldingKind_HOLDING_KIND_CHAT_ACCOUNT:
				person.Identities = append(person.Identities, &pb.Identity{Channel: held.Name, SenderId: held.Id, Configured: held.Configured})
			default:
			}
		}
	}
	removals, err := store.Removals(q)
	for _, removal := range removals {
		people.of(removal.Person).Removal = &pb.Removal{Time: removal.Time.Proto(), By: removal.By, StillConfigured: p.isConfigured(removal.Person)}
	}
	return people, err
}

// hold lets a paired device replace the bare id that the directory has of it.
func (r register) hold(held *pb.Holding) {
	person := r.of(held.Reviewer)
	bare := slices.IndexFunc(person.Holdings, func(other *pb.Holding) bool {
		return held.Kind == pb.HoldingKind_HOLDING_KIND_DEVICE && other.Kind == held.Kind && other.Id == held.Id
	})
	if bare < 0 {
		person.Holdings = append(person.Holdings, held)
		return
	}
	held.Configured = person.Holdings[bare].Configured
	person.Holdings[bare] = held
}

func (p *People) openInvites(q ledger.Querier) (held []*pb.Holding, _ error) {
	now := p.Ledger.Reading()
	invites, err := store.Invites(q, now.Clock)
	for _, invite := range invites {
		if invite.RedeemedBy.ID != "" {
			continue
		}
		open := &pb.Holding{
			Kind: pb.HoldingKind_HOLDING_KIND_INVITE, Reviewer: invite.Reviewer, Id: invite.ID, Detail: inviteRole(invite),
			CreateTime: invite.Created.Proto(), ExpireTime: now.Wall(invite.Expires).Proto(),
		}
		held = append(held, open)
	}
	return held, err
}

// register returns people with their groups, chat accounts and the ids of their devices.
func (d *Directory) register() register {
	d.mu.RLock()
	defer d.mu.RUnlock()
	people, roster := register{}, d.roster()
	for name := range d.listed {
		people.of(name)
	}
	for _, group := range slices.Sorted(maps.Keys(d.listedGroups)) {
		listed := slices.Sorted(slices.Values(d.listedGroups[group]))
		for _, name := range roster.Members(group) {
			_, configured := slices.BinarySearch(listed, name)
			person := people.of(name)
			person.Groups = append(person.Groups, &pb.Membership{Group: group, Configured: configured, Claimed: slices.Contains(d.claimedGroups[name], group)})
		}
	}
	for identity, name := range roster.Owners() {
		held := &pb.Holding{Kind: pb.HoldingKind_HOLDING_KIND_DEVICE, Reviewer: name, Id: identity.ID, Name: identity.Channel, Configured: d.configured[identity] == name}
		if identity.Channel != "" {
			held.Kind = pb.HoldingKind_HOLDING_KIND_CHAT_ACCOUNT
		}
		if !identity.IsToken() {
			people.hold(held)
		}
	}
	return people
}

// isConfigured reports whether the configuration lists a person as a reviewer or in a group, removed or not.
func (d *Directory) isConfigured(name string) bool {
	d.mu.RLock()
	_, listed := d.listed[name]
	d.mu.RUnlock()
	return listed || d.IsListedInAGroup(name)
}

func identityProto(identity access.Identity) *pb.Identity {
	if identity.Channel == "" {
		return &pb.Identity{DeviceId: identity.ID}
	}
	return &pb.Identity{Channel: identity.Channel, SenderId: identity.ID}
}
