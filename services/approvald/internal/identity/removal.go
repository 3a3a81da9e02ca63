package identity

import (
	"context"
	"strconv"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func errRemoved(name string) error {
	return fault.New(fault.Conflict, name+" has been removed", "If they are back, run `approvalctl reviewers reinstate NAME` first.")
}

// Remove ends all that a person holds, and keeps them out until they are reinstated.
func (p *People) Remove(ctx context.Context, caller *access.Caller, req *pb.RemoveReviewerRequest) (response *pb.RemoveReviewerResponse, _ error) {
	name, err := p.PersonNamed(req.Name)
	if err != nil {
		return nil, err
	}
	if req.DryRun {
		return p.planRemoval(p.Ledger.Reader(ctx), name)
	}
	err = p.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if response, err = p.planRemoval(tx, name); err != nil {
			return err
		}
		tx.UseReserve()
		if err := p.Journal.Append(tx, removalEntry(name, response)); err != nil {
			return err
		}
		return p.remove(tx, &store.Removal{Person: name, Address: p.addressOf(name), Time: tx.Now, By: caller.Person(p)})
	})
	return response, err
}

func (p *People) planRemoval(q ledger.Querier, name string) (*pb.RemoveReviewerResponse, error) {
	person, err := p.find(q, name)
	switch {
	case err != nil:
		return nil, err
	case person == nil && strings.Contains(name, "@"):
		// The provider may know an address that has yet to sign in here.
		return &pb.RemoveReviewerResponse{}, nil
	case person == nil:
		return nil, errNobody(name)
	case person.Removal != nil && len(person.Holdings) == 0:
		return nil, fault.New(fault.NotFound, name+" has already been removed", "See `approvalctl reviewers list`.")
	}
	return &pb.RemoveReviewerResponse{Removed: person.Identities, Ended: person.Holdings, Groups: person.Groups, StillConfigured: p.isConfigured(name)}, nil
}

// removalEntry counts what ends. Each token, device, passkey, grant and request also gets an entry of its own.
func removalEntry(name string, plan *pb.RemoveReviewerResponse) journal.Entry {
	counts := map[string]int{}
	var accounts, groups []string
	for _, held := range plan.Ended {
		counts[strings.ReplaceAll(words.Of(held.Kind), "-", "_")+"s"]++
		if held.Kind == pb.HoldingKind_HOLDING_KIND_CHAT_ACCOUNT {
			accounts = append(accounts, shownID(access.Identity{Channel: held.Name, ID: held.Id}))
		}
	}
	for _, membership := range plan.Groups {
		groups = append(groups, membership.Group)
	}
	details := journal.Details{"accounts": strings.Join(accounts, " "), "groups": strings.Join(groups, ", ")}
	for kind, count := range counts {
		details[kind] = strconv.Itoa(count)
	}
	return journal.Entry{Type: journal.ReviewerRemoved, Subject: name, Details: details}
}

func (p *People) remove(tx *ledger.Tx, removal *store.Removal) error {
	name, before := removal.Person, p.Roster()
	account, err := store.ProviderAccountOf(tx, name)
	if err != nil {
		return err
	}
	if account != nil {
		removal.Issuer, removal.Subject, removal.Address = account.Issuer, account.Subject, account.Address
	}
	if err := store.InsertRemoval(tx, removal); err != nil {
		return err
	}
	if _, err := store.DeleteInvitesOf(tx, name); err != nil {
		return err
	}
	for _, holder := range p.holders {
		if holder.End == nil {
			continue
		}
		if err := holder.End(tx, name); err != nil {
			return err
		}
	}
	enrolments, err := store.EnrolmentsOf(tx, name)
	if err != nil {
		return err
	}
	for _, enrolment := range enrolments {
		if err := p.Forget(tx, enrolment.Identity); err != nil {
			return err
		}
	}
	p.setRemoved(tx, name, true)
	if err := p.Cascade.EnrolmentEnded(tx); err != nil {
		return err
	}
	return p.Cascade.PeopleChanged(tx, before)
}

// Reinstate lets the configuration and the provider count again for a removed person.
func (p *People) Reinstate(ctx context.Context, caller *access.Caller, req *pb.ReinstateReviewerRequest) (*pb.ReinstateReviewerResponse, error) {
	name, err := config.ReviewerName(req.Name)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	if !p.Removed(name) {
		name = p.Canonical(name)
	}
	err = p.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		wasRemoved, err := p.reinstate(tx, name)
		if err == nil && !wasRemoved {
			return fault.New(fault.NotFound, name+" is not removed", "See `approvalctl reviewers list`.")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	everybody, err := p.everybody(p.Ledger.Reader(ctx))
	if err != nil {
		return nil, err
	}
	return &pb.ReinstateReviewerResponse{Reviewer: everybody.of(name)}, nil
}

func (p *People) reinstate(tx *ledger.Tx, name string) (wasRemoved bool, _ error) {
	wasRemoved, err := store.DeleteRemoval(tx, name)
	if !wasRemoved {
		return false, err
	}
	p.setRemoved(tx, name, false)
	return true, p.Journal.Append(tx, journal.Entry{Type: journal.ReviewerReinstated, Subject: name})
}
