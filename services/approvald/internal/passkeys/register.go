package passkeys

import (
	"cmp"
	"crypto/hmac"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	// codeLength gives 80 bits, so that wrong guesses need no lockout.
	codeLength        = 16
	passkeysPerPerson = 20
	maxNameLength     = 64
)

var knownTransports = []protocol.AuthenticatorTransport{protocol.USB, protocol.NFC, protocol.BLE, protocol.SmartCard, protocol.Hybrid, protocol.Internal}

func errCode(person string) error {
	return fault.New(fault.InvalidInvite, "that passkey code is unknown, expired, already used or somebody else's",
		"Ask an admin to run `approvalctl passkeys code "+person+"` again.")
}

func (s *Service) toRegister() keyring.Digest { return s.Key.Digest("passkey-register") }

// CreateCode makes the code with which a person adds one passkey. It signs nobody in, and is not kept.
func (s *Service) CreateCode(caller *access.Caller, req *pb.CreatePasskeyCodeRequest) (*pb.CreatePasskeyCodeResponse, error) {
	if s.party == nil {
		return nil, s.unavailable
	}
	person, err := s.people.PersonNamed(req.Person)
	if err != nil {
		return nil, err
	}
	if caller.DeviceID != "" && person == s.personOf(caller) {
		return nil, fault.New(fault.Forbidden, "a signed-in browser cannot make a passkey code for its own person",
			"Ask another admin, or run `approvalctl passkeys code "+person+"` on approvald's machine.")
	}
	lifetime, err := identity.CodeLifetime(req.Lifetime)
	if err != nil {
		return nil, err
	}
	code := keyring.NewCode(codeLength)
	digest := s.Key.Digest("passkey-code", code)
	response := &pb.CreatePasskeyCodeResponse{
		Code: code[:4] + "-" + code[4:8] + "-" + code[8:12] + "-" + code[12:], Person: person, Url: s.site.Origin + s.site.BasePath + "/settings",
	}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		if s.people.Removed(person) {
			return fault.New(fault.Conflict, person+" has been removed", "Invite them again first.")
		}
		if _, err := store.DeletePasskeyCodeOf(tx, person); err != nil {
			return err
		}
		stored := &store.PasskeyCode{ID: keyring.NewID(), Person: person, Digest: digest[:], Expires: tx.Clock.Add(lifetime)}
		if err := store.InsertPasskeyCode(tx, stored); err != nil {
			return err
		}
		response.ExpireTime = tx.Wall(stored.Expires).Proto()
		return s.Journal.Append(tx, journal.Entry{
			Type: journal.PasskeyCodeCreated, Subject: stored.ID, Summary: fmt.Sprintf("for %s, good for %s", person, lifetime.Round(time.Second)),
			Details: journal.Details{"person": person},
		})
	})
}

// BeginRegistration checks the caller's proof before their authenticator makes a key. A code is spent only at the
// finish, so that a dismissed prompt can be tried again.
func (s *Service) BeginRegistration(caller *access.Caller, req *pb.BeginPasskeyRegistrationRequest) (*pb.BeginPasskeyRegistrationResponse, error) {
	response := &pb.BeginPasskeyRegistrationResponse{Origin: s.site.Origin}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		u, err := s.userOf(tx, caller)
		if err != nil {
			return err
		}
		if err := u.checkRoom(); err != nil {
			return err
		}
		begun := &challenge{purpose: s.toRegister(), expires: tx.Clock.Add(challengeLifetime)}
		if req.GetAssertion() != "" {
			begun.passkeyID, err = s.verify(tx, u, s.toAddPasskey(), req.GetAssertion())
		} else {
			begun.codeID, err = s.checkCode(tx, u.name, req.GetCode())
		}
		if err != nil {
			return err
		}
		creation, session, err := s.party.BeginRegistration(u, webauthn.WithExclusions(webauthn.Credentials(u.WebAuthnCredentials()).CredentialDescriptors()))
		if err != nil {
			return err
		}
		begun.session = session
		s.challenges.add(u.name, begun)
		options, err := json.Marshal(creation.Response)
		response.Options = string(options)
		return err
	})
}

func (u *user) checkRoom() error {
	if len(u.passkeys) >= passkeysPerPerson {
		return fault.New(fault.LimitReached, fmt.Sprintf("a person may have %d passkeys", passkeysPerPerson), "Remove one first.").With("limit", "passkeys")
	}
	return nil
}

func (s *Service) checkCode(tx *ledger.Tx, person, typed string) (codeID string, _ error) {
	stored, err := store.PasskeyCodeOf(tx, person, tx.Clock)
	if err != nil {
		return "", err
	}
	digest := s.Key.Digest("passkey-code", identity.NormalizeCode(typed))
	if stored == nil || !hmac.Equal(stored.Digest, digest[:]) {
		return "", errCode(person)
	}
	return stored.ID, nil
}

// FinishRegistration stores the passkey that answers a challenge of BeginRegistration.
func (s *Service) FinishRegistration(caller *access.Caller, req *pb.FinishPasskeyRegistrationRequest) (*pb.FinishPasskeyRegistrationResponse, error) {
	if len(req.Credential) > maxResponseBytes {
		return nil, fault.Oversized("credential", maxResponseBytes, "bytes")
	}
	if utf8.RuneCountInString(req.Name) > maxNameLength {
		return nil, fault.Oversized("name", maxNameLength, "characters")
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes([]byte(req.Credential))
	if err != nil {
		return nil, refused(err)
	}
	name := cmp.Or(sanitize.Line(strings.TrimSpace(req.Name)), "Passkey")
	response := &pb.FinishPasskeyRegistrationResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		u, err := s.userOf(tx, caller)
		if err != nil {
			return err
		}
		begun, err := s.challenges.take(u.name, parsed.Response.CollectedClientData.Challenge, s.toRegister(), tx.Clock)
		if err != nil {
			return err
		}
		credential, err := s.party.CreateCredential(u, *begun.session, parsed)
		if err != nil {
			return refused(err)
		}
		if err := cmp.Or(u.checkRoom(), spendProof(tx, u, begun)); err != nil {
			return err
		}
		passkey := s.newPasskey(tx, u, name, credential)
		added, err := store.InsertPasskey(tx, passkey)
		if err != nil {
			return err
		}
		if !added {
			return fault.New(fault.AlreadyExists, "that passkey is already registered", "Use another device or security key.")
		}
		response.Passkey = passkey.Proto()
		return s.Journal.Append(tx, journal.Entry{
			Type: journal.PasskeyAdded, Subject: passkey.ID, Summary: name + ", of " + u.name,
			Details: journal.Details{"person": u.name, "relying_party": passkey.RelyingParty, "by_code": begun.codeID, "by_passkey": begun.passkeyID},
		})
	})
}

// spendProof fails if what a registration rests on has been used or removed since it began.
func spendProof(tx *ledger.Tx, u *user, begun *challenge) error {
	if begun.passkeyID != "" {
		if !slices.ContainsFunc(u.passkeys, func(p *store.Passkey) bool { return p.ID == begun.passkeyID }) {
			return refusal("the passkey that vouched for it has been removed")
		}
		return nil
	}
	code, err := store.PasskeyCodeOf(tx, u.name, tx.Clock)
	if err != nil {
		return err
	}
	if code == nil || code.ID != begun.codeID {
		return errCode(u.name)
	}
	_, err = store.DeletePasskeyCodeOf(tx, u.name)
	return err
}

func (s *Service) newPasskey(tx *ledger.Tx, u *user, name string, credential *webauthn.Credential) *store.Passkey {
	passkey := &store.Passkey{
		ID: keyring.NewID(), Person: u.name, Name: name, RelyingParty: s.party.Config.RPID, CredentialID: credential.ID, PublicKey: credential.PublicKey,
		BackupEligible: credential.Flags.BackupEligible, SignCount: int64(credential.Authenticator.SignCount), Created: tx.Now,
	}
	for _, transport := range knownTransports {
		if slices.Contains(credential.Transport, transport) {
			passkey.Transports = append(passkey.Transports, string(transport))
		}
	}
	return passkey
}
