// Package passkeys keeps people's WebAuthn credentials, and checks the assertions that a step-up route asks for.
package passkeys

import (
	"context"
	"errors"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// maxResponseBytes bounds what a browser sends back. The largest attestations are under a quarter of it.
const maxResponseBytes = 64 << 10

var errNoPerson = fault.New(fault.Forbidden, "passkeys belong to people, and this caller is not signed in as one",
	"Run `approvalctl invite NAME`, and sign in to the page with that code.")

// Service is the relying party.
type Service struct {
	identity.Options
	people *identity.Directory
	site   settings.Site
	// party is nil if the public URL cannot have passkeys, and then unavailable says why.
	party       *webauthn.WebAuthn
	unavailable *fault.Error
	challenges  challenges
}

// New returns the service for the operator's public URL. No request has a say in the relying party.
func New(options identity.Options, people *identity.Directory, site settings.Site) *Service {
	s := &Service{Options: options, people: people, site: site, challenges: challenges{byPerson: map[string][]*challenge{}}}
	host, err := site.RelyingParty()
	if err == nil {
		timeout := webauthn.TimeoutConfig{Timeout: challengeLifetime}
		s.party, err = webauthn.New(&webauthn.Config{
			RPID: host, RPDisplayName: "approvald", RPOrigins: []string{site.Origin},
			AuthenticatorSelection: protocol.AuthenticatorSelection{UserVerification: protocol.VerificationRequired, ResidentKey: protocol.ResidentKeyRequirementPreferred},
			// These only tell the browser. Challenges expire by the ledger clock, which nobody can set back.
			Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		})
	}
	if err != nil {
		s.unavailable = fault.New(fault.Conflict, "passkeys cannot work: "+err.Error(), settings.RelyingPartyAdvice)
	}
	return s
}

// personOf returns the person whom a caller's own credential stands for. A chat account is never enough.
func (s *Service) personOf(caller *access.Caller) string {
	if caller.Sender.ID != "" {
		return ""
	}
	return caller.Reviewer(s.people)
}

// user is a person with those of their passkeys that work at the present public URL.
type user struct {
	name     string
	handle   []byte
	passkeys []*store.Passkey
}

func (s *Service) userOf(q ledger.Querier, caller *access.Caller) (*user, error) {
	if s.party == nil {
		return nil, s.unavailable
	}
	name := s.personOf(caller)
	if name == "" {
		return nil, errNoPerson
	}
	handle := s.Key.Digest("passkey-user", name)
	u := &user{name: name, handle: handle[:]}
	all, err := store.PasskeysOf(q, name)
	for _, passkey := range all {
		if passkey.RelyingParty == s.party.Config.RPID {
			u.passkeys = append(u.passkeys, passkey)
		}
	}
	return u, err
}

func (u *user) WebAuthnID() []byte          { return u.handle }
func (u *user) WebAuthnName() string        { return u.name }
func (u *user) WebAuthnDisplayName() string { return u.name }

func (u *user) WebAuthnCredentials() (credentials []webauthn.Credential) {
	for _, passkey := range u.passkeys {
		credential := webauthn.Credential{
			ID: passkey.CredentialID, PublicKey: passkey.PublicKey,
			Flags:         webauthn.CredentialFlags{UserVerified: true, BackupEligible: passkey.BackupEligible},
			Authenticator: webauthn.Authenticator{SignCount: uint32(passkey.SignCount)},
		}
		for _, transport := range passkey.Transports {
			credential.Transport = append(credential.Transport, protocol.AuthenticatorTransport(transport))
		}
		credentials = append(credentials, credential)
	}
	return credentials
}

// refused keeps the library's words, which may quote the request, out of the message and the log.
func refused(err error) error {
	why := "it is not valid"
	if known, ok := errors.AsType[*protocol.Error](err); ok && strings.Contains(known.DevInfo, "User verification required") {
		why = "it did not check a PIN, fingerprint or face"
	}
	return refusal(why)
}

func refusal(why string) error {
	return fault.New(fault.PasskeyRefused, "the passkey's answer was refused, because "+why, "Nothing has changed. Try again on the page.")
}

// List returns the caller's own passkeys or, for an admin, those asked for.
func (s *Service) List(ctx context.Context, caller *access.Caller, req *pb.ListPasskeysRequest) (_ *pb.ListPasskeysResponse, err error) {
	if (req.Everyone || req.Person != "") && !caller.IsAdmin() {
		return nil, fault.New(fault.Forbidden, "only an admin may list other people's passkeys", "Leave out the name to list your own.")
	}
	person := s.personOf(caller)
	if req.Person != "" {
		person, err = s.people.PersonNamed(req.Person)
		if err != nil {
			return nil, err
		}
	}
	var found []*store.Passkey
	if req.Everyone {
		found, err = store.Passkeys(s.Ledger.Reader(ctx))
	} else {
		found, err = store.PasskeysOf(s.Ledger.Reader(ctx), person)
	}
	response := &pb.ListPasskeysResponse{Origin: s.site.Origin}
	if s.party == nil {
		response.Origin, response.Problem = "", s.unavailable.Message+". "+s.unavailable.NextStep
	}
	for _, passkey := range found {
		response.Passkeys = append(response.Passkeys, passkey.Proto())
	}
	return response, err
}

// Remove deletes one of the caller's own passkeys or, for an admin, anyone's. It needs no assertion, since it only takes power away.
func (s *Service) Remove(caller *access.Caller, req *pb.RemovePasskeyRequest, dropVotes func(tx *ledger.Tx, passkeyID string) error) (*pb.RemovePasskeyResponse, error) {
	response := &pb.RemovePasskeyResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		passkey, err := store.FindPasskey(tx, strings.ToLower(strings.TrimSpace(req.Id)))
		if err != nil {
			return err
		}
		if passkey == nil || passkey.Person != s.personOf(caller) && !caller.IsAdmin() {
			return fault.New(fault.NotFound, "there is no passkey with that id", "See `approvalctl passkeys list`.")
		}
		response.Passkey = passkey.Proto()
		if err := s.remove(tx, passkey); err != nil {
			return err
		}
		return dropVotes(tx, passkey.ID)
	})
}

// Holder has passkeys listed with their people, and removed with them.
func (s *Service) Holder() identity.Holder {
	list := func(q ledger.Querier) (held []*pb.Holding, _ error) {
		all, err := store.Passkeys(q)
		for _, passkey := range all {
			held = append(held, &pb.Holding{
				Kind: pb.HoldingKind_HOLDING_KIND_PASSKEY, Reviewer: passkey.Person, Id: passkey.ID, Name: passkey.Name, CreateTime: passkey.Created.Proto(),
			})
		}
		return held, err
	}
	return identity.Holder{List: list, End: s.removeAllOf}
}

// removeAllOf also deletes the person's code. Its journal entry is that of their removal.
func (s *Service) removeAllOf(tx *ledger.Tx, person string) error {
	all, err := store.PasskeysOf(tx, person)
	if err != nil {
		return err
	}
	for _, passkey := range all {
		if err := s.remove(tx, passkey); err != nil {
			return err
		}
	}
	_, err = store.DeletePasskeyCodeOf(tx, person)
	return err
}

func (s *Service) remove(tx *ledger.Tx, passkey *store.Passkey) error {
	if err := store.DeletePasskey(tx, passkey.ID); err != nil {
		return err
	}
	return s.Journal.Append(tx, journal.Entry{
		Type: journal.PasskeyRemoved, Subject: passkey.ID, Summary: passkey.Name + ", of " + passkey.Person, Details: journal.Details{"person": passkey.Person},
	})
}
