package passkeys

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func (s *Service) toAddPasskey() keyring.Digest { return s.Key.Digest("passkey-add") }

func (s *Service) toGive(verdict *pb.PasskeyVerdict) (keyring.Digest, error) {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(verdict)
	return s.Key.Digest("passkey-verdict", string(encoded)), err
}

// BeginAssertion returns a challenge for the calling person and one purpose. Whether they may give that verdict is judged when they do.
func (s *Service) BeginAssertion(ctx context.Context, caller *access.Caller, req *pb.BeginPasskeyAssertionRequest) (*pb.BeginPasskeyAssertionResponse, error) {
	u, err := s.userOf(s.Ledger.Reader(ctx), caller)
	if err != nil {
		return nil, err
	}
	if len(u.passkeys) == 0 {
		return nil, fault.New(fault.StepUpRequired, u.name+" has no passkey for "+s.party.Config.RPID,
			"Ask an admin to run `approvalctl passkeys code "+u.name+"`, and enter the code under Settings.")
	}
	begun := &challenge{purpose: s.toAddPasskey(), expires: s.Ledger.Clock().Add(challengeLifetime)}
	if !req.GetAddPasskey() {
		if req.GetVerdict().GetId() == "" {
			return nil, fault.Invalid("either verdict.id or add_passkey is required")
		}
		begun.purpose, err = s.toGive(req.GetVerdict())
		if err != nil {
			return nil, err
		}
	}
	assertion, session, err := s.party.BeginLogin(u)
	if err != nil {
		return nil, err
	}
	begun.session = session
	s.challenges.add(u.name, begun)
	options, err := json.Marshal(assertion.Response)
	return &pb.BeginPasskeyAssertionResponse{Options: string(options), Origin: s.site.Origin}, err
}

// Verify checks, inside a verdict's transaction, that the caller has signed for that very verdict. It returns the passkey's id.
func (s *Service) Verify(tx *ledger.Tx, caller *access.Caller, verdict *pb.PasskeyVerdict, assertion string) (string, error) {
	u, err := s.userOf(tx, caller)
	if err != nil {
		return "", err
	}
	purpose, err := s.toGive(verdict)
	if err != nil {
		return "", err
	}
	return s.verify(tx, u, purpose, assertion)
}

func (s *Service) verify(tx *ledger.Tx, u *user, purpose keyring.Digest, assertion string) (passkeyID string, _ error) {
	if len(assertion) > maxResponseBytes {
		return "", fault.Oversized("assertion", maxResponseBytes, "bytes")
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes([]byte(assertion))
	if err != nil {
		return "", refused(err)
	}
	begun, err := s.challenges.take(u.name, parsed.Response.CollectedClientData.Challenge, purpose, tx.Clock)
	if err != nil {
		return "", err
	}
	credential, err := s.party.ValidateLogin(u, *begun.session, parsed)
	if err != nil {
		return "", refused(err)
	}
	if credential.Authenticator.CloneWarning {
		return "", refusal("its counter has gone back, so it may be a copy")
	}
	used := u.passkeys[slices.IndexFunc(u.passkeys, func(p *store.Passkey) bool { return bytes.Equal(p.CredentialID, credential.ID) })]
	return used.ID, store.NotePasskeyUse(tx, used.ID, int64(credential.Authenticator.SignCount))
}
