package daemon

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// authenticator is a passkey in software, with the browser in front of it.
type authenticator struct {
	id           []byte
	key          ed25519.PrivateKey
	origin, host string
	flags        protocol.AuthenticatorFlags
	count        uint32
}

func newAuthenticator() *authenticator {
	_, key, _ := ed25519.GenerateKey(nil)
	return &authenticator{id: []byte(rand.Text()), key: key, origin: "http://localhost:18789", host: "localhost", flags: protocol.FlagUserPresent | protocol.FlagUserVerified}
}

func (a *authenticator) clientData(ceremony, options string) []byte {
	var given struct{ Challenge string }
	_ = json.Unmarshal([]byte(options), &given)
	data, _ := json.Marshal(map[string]string{"type": ceremony, "challenge": given.Challenge, "origin": a.origin})
	return data
}

func (a *authenticator) data(extra protocol.AuthenticatorFlags) []byte {
	a.count++
	host := sha256.Sum256([]byte(a.host))
	return binary.BigEndian.AppendUint32(append(host[:], byte(a.flags|extra)), a.count)
}

func (a *authenticator) credential(response map[string]protocol.URLEncodedBase64) string {
	id := base64.RawURLEncoding.EncodeToString(a.id)
	text, _ := json.Marshal(map[string]any{"id": id, "rawId": id, "type": "public-key", "response": response})
	return string(text)
}

func (a *authenticator) create(options string) string {
	// A COSE key: of the type OKP, for EdDSA on Ed25519.
	public, _ := webauthncbor.Marshal(map[int]any{1: 1, 3: -8, -1: 6, -2: []byte(a.key.Public().(ed25519.PublicKey))})
	data := slices.Concat(a.data(protocol.FlagAttestedCredentialData), make([]byte, 16), []byte{0, byte(len(a.id))}, a.id, public)
	attestation, _ := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": map[string]any{}, "authData": data})
	return a.credential(map[string]protocol.URLEncodedBase64{"clientDataJSON": a.clientData("webauthn.create", options), "attestationObject": attestation})
}

func (a *authenticator) sign(options string) string {
	client, data := a.clientData("webauthn.get", options), a.data(0)
	digest := sha256.Sum256(client)
	return a.credential(map[string]protocol.URLEncodedBase64{
		"clientDataJSON": client, "authenticatorData": data, "signature": ed25519.Sign(a.key, slices.Concat(data, digest[:])),
	})
}

// signer is a signed-in person with an authenticator.
type signer struct {
	*authenticator
	s         *served
	ctx       context.Context
	passkeyID string
}

func (s *served) signedIn(name string) *signer {
	token := s.create(&pb.CreateTokenRequest{Name: name, Owner: name, Role: pb.TokenRole_TOKEN_ROLE_REVIEWER})
	return &signer{authenticator: newAuthenticator(), s: s, ctx: s.bearing(token)}
}

func (s *served) withPasskey(name string) *signer {
	p := s.signedIn(name)
	require.NoError(s.t, p.add(byCode(s.passkeyCode(name))))
	return p
}

func byCode(code string) *pb.BeginPasskeyRegistrationRequest {
	return &pb.BeginPasskeyRegistrationRequest{Proof: &pb.BeginPasskeyRegistrationRequest_Code{Code: code}}
}

func byAssertion(assertion string) *pb.BeginPasskeyRegistrationRequest {
	return &pb.BeginPasskeyRegistrationRequest{Proof: &pb.BeginPasskeyRegistrationRequest_Assertion{Assertion: assertion}}
}

func (p *signer) add(proof *pb.BeginPasskeyRegistrationRequest) error {
	begun, err := p.s.passkeyAPI().BeginPasskeyRegistration(p.ctx, proof)
	if err != nil {
		return err
	}
	return p.finish(begun.Options)
}

func (p *signer) finish(options string) error {
	added, err := p.s.passkeyAPI().FinishPasskeyRegistration(p.ctx, &pb.FinishPasskeyRegistrationRequest{Credential: p.create(options), Name: "laptop"})
	p.passkeyID = added.GetPasskey().GetId()
	return err
}

// onAnotherDevice is the same session with a new authenticator.
func (p *signer) onAnotherDevice() *signer {
	return &signer{authenticator: newAuthenticator(), s: p.s, ctx: p.ctx}
}

func allowOf(id string) *pb.PasskeyVerdict {
	return &pb.PasskeyVerdict{Id: id, Decision: pb.Decision_DECISION_ALLOW_ONCE}
}

// challenge is for a verdict or, with nil, for adding a passkey.
func (p *signer) challenge(verdict *pb.PasskeyVerdict) string {
	req := &pb.BeginPasskeyAssertionRequest{Purpose: &pb.BeginPasskeyAssertionRequest_Verdict{Verdict: verdict}}
	if verdict == nil {
		req.Purpose = &pb.BeginPasskeyAssertionRequest_AddPasskey{AddPasskey: true}
	}
	begun, err := p.s.passkeyAPI().BeginPasskeyAssertion(p.ctx, req)
	require.NoError(p.s.t, err)
	return begun.Options
}

func (p *signer) allowWith(id, assertion string) error {
	_, err := p.s.api().ResolveApproval(p.ctx, &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE, PasskeyAssertion: assertion})
	return err
}
