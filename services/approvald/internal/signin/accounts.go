package signin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Admission is the verdict on a Proof. A refusal is no error, because its transaction must still be committed.
type Admission struct {
	Person  string
	Expires timestamp.Due
	Refusal *fault.Error
}

// Admit decides which person a proof lets in, if any, and stores their groups. The caller then gives them a credential.
func (s *Service) Admit(tx *ledger.Tx, proof *Proof, surface string) (Admission, error) {
	open, err := store.FinishSignIn(tx, proof.ticket.state, proof.ticket.expires)
	if !open || proof.provider != s.provider.Load() {
		return Admission{Refusal: failed("this sign-in has already been used, or the configuration has changed since", again)}, err
	}
	known, err := store.ProviderAccountBySubject(tx, proof.provider.Issuer, proof.subject)
	if err != nil {
		return Admission{}, err
	}
	// The subject is the person. An address only names them at first, so a later one cannot make them somebody else.
	account := &store.ProviderAccount{Issuer: proof.provider.Issuer, Subject: proof.subject, Address: proof.address, Created: tx.Now}
	if known != nil {
		account.Address, account.Created = known.Address, known.Created
	}
	account.Person, account.Groups = s.People.Canonical(account.Address), s.People.NamedGroups(proof.groups)
	account.SignedIn, account.Expires = tx.Now, tx.Clock.Add(time.Duration(proof.provider.SignInFor))
	entry := journal.Entry{
		Type: journal.ReviewerRefused, Subject: account.Person,
		Actor:   access.Actor{Kind: "client", ID: sanitize.Line(account.Subject), Name: account.Person, Surface: surface},
		Details: journal.Details{"issuer": account.Issuer, "address": proof.address, "groups": strings.Join(account.Groups, ", ")},
	}
	refusal, err := refusalOf(tx, account)
	if err != nil {
		return Admission{}, err
	}
	if refusal != nil {
		entry.Summary = refusal.Message
		return Admission{Refusal: refusal}, s.Journal.Append(tx, entry)
	}
	if len(account.Groups) == 0 && !s.People.IsListedInAGroup(account.Person) {
		return s.refuseOutsider(tx, proof, known)
	}
	entry.Type, entry.Summary = journal.ReviewerSignedIn, "through "+sanitize.Line(proof.provider.Name)
	if err := s.Journal.Append(tx, entry); err != nil {
		return Admission{}, err
	}
	if known != nil && known.Person != account.Person {
		if err := s.forget(tx, known.Person); err != nil {
			return Admission{}, err
		}
	}
	if err := s.Expiries.Set(tx, account.Person, account.Expires, timers.Durable); err != nil {
		return Admission{}, err
	}
	if err := s.save(tx, account); err != nil {
		return Admission{}, err
	}
	return Admission{Person: account.Person, Expires: account.Expires}, s.Cascade.ProviderSaid(tx, map[string][]string{account.Person: account.Groups}, nil)
}

// refusalOf keeps out a removed person, and a second account that has come by a person's address.
func refusalOf(q ledger.Querier, account *store.ProviderAccount) (*fault.Error, error) {
	removal, err := store.RemovalOfAccount(q, account)
	if removal != nil || err != nil {
		return failed("an admin has removed this person from approvald", "If that is a mistake, they can run `approvalctl reviewers reinstate NAME`."), err
	}
	other, err := store.ProviderAccountOf(q, account.Person)
	if other != nil && other.Issuer == account.Issuer && other.Subject != account.Subject {
		return failed("another account of the provider already signs in as "+account.Person,
			"If this one replaces it, an admin can run `approvalctl reviewers remove` and then `reinstate`."), nil
	}
	return nil, err
}

// refuseOutsider also ends the earlier sign-ins of somebody who has left their last group. A stranger gets no
// journal entry, since everybody with an account at the provider could fill the journal.
func (s *Service) refuseOutsider(tx *ledger.Tx, proof *Proof, known *store.ProviderAccount) (Admission, error) {
	s.Log.Info("a sign-in is in no configured group", zap.String("address", proof.address), zap.String("groups_claim", proof.provider.GroupsClaim),
		zap.Strings("claimed", proof.groups[:min(len(proof.groups), 20)]))
	refused := Admission{Refusal: failed(proof.address+" is in none of approvald's groups", "Ask an admin to add you to one, then sign in again.")}
	if known == nil {
		return refused, nil
	}
	if err := s.dismiss(tx, known, "the provider puts them in no configured group"); err != nil {
		return refused, err
	}
	return refused, s.Cascade.ProviderSaid(tx, nil, map[string]bool{known.Person: true})
}

// save stores an account, and applies a change of its groups to inboxes, grants and what is pending.
func (s *Service) save(tx *ledger.Tx, account *store.ProviderAccount) error {
	if err := store.SaveProviderAccount(tx, account); err != nil {
		return err
	}
	before := s.People.Roster()
	s.People.Claim(tx, account.Person, account.Groups)
	if slices.Equal(before.GroupsOf(account.Person), s.People.GroupsOf(account.Person)) {
		return nil
	}
	tx.OnCommit(func() {
		for _, who := range before.IdentitiesOf(account.Person) {
			s.Cascade.ResyncInboxes(who)
		}
	})
	return errors.Join(s.Cascade.EnrolmentEnded(tx), s.Cascade.PeopleChanged(tx, before))
}

// dismiss ends an account's sign-ins and claimed groups, if it has any. The account stays tied to its person, and
// their votes stand until ProviderSaid ends them.
func (s *Service) dismiss(tx *ledger.Tx, account *store.ProviderAccount, why string) error {
	if account == nil || account.Expires == 0 {
		return nil
	}
	tx.UseReserve()
	entry := journal.Entry{Type: journal.ReviewerSignedOut, Subject: account.Person, Summary: why, Details: journal.Details{"groups": strings.Join(account.Groups, ", ")}}
	account.Groups, account.Expires = nil, 0
	return errors.Join(s.Journal.Append(tx, entry), s.Expiries.Clear(tx, account.Person, timers.Durable),
		s.Tokens.SignOutAllOf(tx, account.Person), s.EndBrowsers(tx, account.Person), s.save(tx, account))
}

// expire ends the groups that the provider last gave. Kept, they would let a chat account answer for a leaver for ever.
func (s *Service) expire(tx *ledger.Tx, person string) error {
	account, err := store.ProviderAccountOf(tx, person)
	if err != nil {
		return err
	}
	return s.dismiss(tx, account, "their latest sign-in has expired")
}

func (s *Service) forget(tx *ledger.Tx, person string) error {
	s.People.Claim(tx, person, nil)
	return errors.Join(s.Expiries.Clear(tx, person, timers.Durable), store.DeleteProviderAccount(tx, person))
}

// Configure puts a provider, or nil, in force once the directory has the new configuration. It signs out those whom
// that would not let in.
func (s *Service) Configure(tx *ledger.Tx, next *Provider) error {
	was := s.provider.Swap(next)
	tx.OnRollback(func() { s.provider.Store(was) })
	accounts, err := store.ProviderAccounts(tx)
	if err != nil {
		return err
	}
	groups := s.People.Roster().Groups
	claims, dismissed := map[string][]string{}, map[string]bool{}
	for _, account := range accounts {
		why := s.whyDismissed(next, account, groups)
		if why == "" {
			if next.GroupsClaim == "" {
				claims[account.Person] = nil
			}
			continue
		}
		dismissed[account.Person] = true
		if err := s.dismiss(tx, account, why); err != nil {
			return fmt.Errorf("sign out %s: %w", account.Person, err)
		}
	}
	return s.Cascade.ProviderSaid(tx, claims, dismissed)
}

// whyDismissed is empty if a provider, which may be nil, would still let an account in.
func (s *Service) whyDismissed(next *Provider, account *store.ProviderAccount, groups access.Groups) string {
	switch {
	case next == nil || next.Issuer != account.Issuer:
		return "their provider is no longer configured"
	case next.GroupsClaim == "" && len(account.Groups) > 0:
		return "groups no longer come from the provider"
	case s.People.Canonical(account.Address) != account.Person:
		return "their address now names " + s.People.Canonical(account.Address)
	case account.Expires != 0 && len(groups.GroupsOf(account.Person)) == 0: // an expired sign-in has no claimed groups to go by
		return "they are in no configured group"
	}
	return ""
}

// Holder lists and ends people's accounts at the provider.
func (s *Service) Holder() identity.Holder {
	return identity.Holder{End: s.forget, List: func(q ledger.Querier) (held []*pb.Holding, _ error) {
		accounts, err := store.ProviderAccounts(q)
		now := s.Ledger.Reading()
		for _, account := range accounts {
			held = append(held, &pb.Holding{
				Kind: pb.HoldingKind_HOLDING_KIND_PROVIDER_ACCOUNT, Reviewer: account.Person, Id: sanitize.Escape(account.Subject), Name: account.Address,
				Detail: account.Issuer, CreateTime: account.Created.Proto(), ExpireTime: now.Wall(account.Expires).Proto(),
			})
		}
		return held, err
	}}
}
