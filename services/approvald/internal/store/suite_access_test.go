package store

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

func checkTokens(t *testing.T, tx *ledger.Tx) {
	first := &Token{ID: "1", Name: "ci", Digest: []byte{0, 1}, Role: pb.TokenRole_TOKEN_ROLE_AGENT, AgentID: "ci", BuiltIn: true, Created: now, Owner: "ana", Expires: clock}
	second := &Token{ID: "2", Name: "ci", Digest: []byte{0, 2}, Role: pb.TokenRole_TOKEN_ROLE_REVIEWER, Created: now + 1, Owner: "ana", SignedIn: true}
	assert.True(t, got(InsertToken(tx, first)))
	assert.False(t, got(InsertToken(tx, second)), "the name is taken")
	do(RevokeToken(tx, "1"))
	first.Revoked = now
	assert.True(t, got(InsertToken(tx, second)))
	assert.Equal(t, []*Token{first, second}, got(Tokens(tx)))
	assert.Equal(t, []*Token{second}, got(LiveTokens(tx)))
	assert.Equal(t, []*Token{second}, got(LiveTokensOf(tx, "ana")))
	assert.Equal(t, second, got(LiveTokenNamed(tx, "ci")))
	assert.Equal(t, first, got(TokenByDigest(tx, []byte{0, 1})))
	assert.Equal(t, first, got(FindToken(tx, "1")))
	assert.Equal(t, second, got(FindToken(tx, "ci")))
	do(DeleteToken(tx, "2"))
	assert.Equal(t, first, got(FindToken(tx, "ci")))
	do(AddRevokedSecret(tx, "hash"))
	do(AddRevokedSecret(tx, "hash"))
	assert.True(t, got(SecretIsRevoked(tx, "hash")))
	assert.False(t, got(SecretIsRevoked(tx, "other")))
}

func pair(tx *ledger.Tx, id string) *Device {
	d := &Device{ID: id, Description: &pb.DeviceDescription{DisplayName: "Zoë's phone"}, Scopes: []string{"a", "b"}, Approved: now, Tokens: map[string]*DeviceToken{
		"operator": {DeviceID: id, Role: "operator", Salt: "s", Scopes: []string{"a"}, Collectable: true}, "node": {DeviceID: id, Role: "node", Salt: "n", Created: now},
	}}
	do(SaveDevice(tx, d))
	return d
}

func checkDevices(t *testing.T, tx *ledger.Tx) {
	b, a := pair(tx, "b"), pair(tx, "a")
	assertSame(t, []*Device{a, b}, got(Devices(tx)))
	a.Label, a.Tokens["node"].Revoked, a.Tokens["operator"].Salt = awkward, now, "rotated"
	do(SaveDevice(tx, a))
	operator := a.Tokens["operator"]
	a.RemoteIP, operator.Collectable, operator.LastUsed = "::1", false, now
	do(NoteDeviceSeen(tx, a, operator))
	do(NoteDeviceLeft(tx, "a"))
	do(DeleteDeviceToken(tx, "a", "node"))
	a.LastSeen = now
	delete(a.Tokens, "node")
	assertSame(t, a, got(DeviceByID(tx, "a")))

	push := &PushSubscription{DeviceID: "a", Endpoint: "https://push.example/1", P256DH: []byte{4}, Auth: []byte{0}, Scopes: []string{"a"}}
	assert.True(t, got(SavePushSubscription(tx, push)))
	assert.False(t, got(SavePushSubscription(tx, push)))
	push.Auth = []byte{1}
	assert.True(t, got(SavePushSubscription(tx, push)))
	assert.False(t, got(DeletePushSubscription(tx, "a", "https://push.example/2")))
	assert.Equal(t, []*PushSubscription{push}, got(PushSubscriptions(tx)))
	assert.EqualValues(t, 1, got(CountBrowsersWithPush(tx)))
	do(DeleteDevice(tx, "a"))
	assert.Nil(t, got(DeviceByID(tx, "a")))
	assert.Empty(t, got(PushSubscriptions(tx)))
}

func checkPairing(t *testing.T, tx *ledger.Tx) {
	for i, id := range []string{"expired", "a", "b"} {
		do(InsertPairingRequest(tx, &pb.PairingRequest{Id: id, DeviceId: "device " + id, Anonymous: true}, "from "+id, clock+timestamp.Due(i)))
	}
	assert.Equal(t, []string{"b", "a"}, each(got(PairingRequests(tx, tx.Reading)), (*pb.PairingRequest).GetId))
	assert.Nil(t, got(PairingRequest(tx, "expired")))
	assert.Equal(t, "a", got(PairingRequestOf(tx, "device a")).GetId())
	do(PrunePairingRequests(tx))
	assert.Equal(t, []string{"from b"}, got(PairingSources(tx, true, "device a")))
	do(DeletePairingRequest(tx, "b"))
	assert.Empty(t, got(PairingSources(tx, true, "device a")))

	code := &SetupCode{ID: "c", Digest: []byte{0}, Expires: clock + 1}
	do(InsertSetupCode(tx, &SetupCode{ID: "old", Digest: []byte{1}, Expires: clock}, 0))
	do(InsertSetupCode(tx, code, clock))
	assert.Nil(t, got(SetupCodeByID(tx, "old")))
	code.DeviceID = "a"
	do(ReserveSetupCode(tx, code))
	assert.Nil(t, got(OpenSetupCode(tx, code.Digest, "b")))
	assert.Equal(t, code, got(OpenSetupCode(tx, code.Digest, "a")))
	code.Spent, code.DeviceName, code.Delivered = now, awkward, true
	do(SpendSetupCode(tx, code))
	do(NoteSetupDelivered(tx, "c"))
	assert.Nil(t, got(OpenSetupCode(tx, code.Digest, "a")))
	assert.Equal(t, code, got(SetupCodeByID(tx, "c")))
}

func checkPeople(t *testing.T, tx *ledger.Tx) {
	chat := &Enrolment{Identity: access.Identity{Channel: "qq", ID: awkward}, Reviewer: "ana", Created: now}
	do(InsertEnrolment(tx, chat))
	assert.Equal(t, []*Enrolment{chat}, got(Enrolments(tx)))
	assert.Equal(t, []*Enrolment{chat}, got(EnrolmentsOf(tx, "ana")))
	assert.Equal(t, "ana", got(EnrolledAs(tx, chat.Identity)))

	invite := &Invite{ID: "i", Reviewer: "ben", Digest: []byte{0}, Admin: true, Auditor: true, Created: now, Expires: clock + 1}
	do(InsertInvite(tx, invite))
	do(InsertInvite(tx, &Invite{ID: "j", Reviewer: "cy", Digest: []byte{1}, Expires: clock + 1}))
	assert.Equal(t, invite, got(Invites(tx, clock))[0])
	assert.Empty(t, got(Invites(tx, clock+1)))
	invite.RedeemedBy = chat.Identity
	assert.Equal(t, invite, got(RedeemInvite(tx, invite.Digest, chat.Identity)))
	assert.Nil(t, got(RedeemInvite(tx, invite.Digest, chat.Identity)))
	got(InsertToken(tx, &Token{ID: "1", Name: "1", Digest: []byte{1}, Owner: "dee"}))
	got(InsertToken(tx, &Token{ID: "2", Name: "2", Digest: []byte{2}, Owner: "eve", SignedIn: true}))
	assert.ElementsMatch(t, []string{"ana", "cy", "dee"}, got(PeopleWithLastingCredentials(tx)))
	assert.Equal(t, invite, got(DeleteInvite(tx, "i")))
	assert.EqualValues(t, 1, got(DeleteInvitesOf(tx, "cy")))
	assert.True(t, got(DeleteEnrolment(tx, chat.Identity)))
	assert.False(t, got(DeleteEnrolment(tx, chat.Identity)))
}

func checkAccounts(t *testing.T, tx *ledger.Tx) {
	account := &ProviderAccount{Person: "ana", Issuer: "https://id.example", Subject: "7", Address: "ana@example.com", Groups: []string{"on call", "ops"}, Created: now, Expires: clock}
	do(SaveProviderAccount(tx, account))
	account.Groups = account.Groups[:1]
	do(SaveProviderAccount(tx, account))
	assert.Equal(t, []*ProviderAccount{account}, got(ProviderAccounts(tx)))
	assert.Equal(t, account, got(ProviderAccountBySubject(tx, account.Issuer, "7")))
	do(DeleteProviderAccount(tx, "ana"))
	assert.Nil(t, got(ProviderAccountOf(tx, "ana")))

	assert.True(t, got(FinishSignIn(tx, "state", clock+1)))
	assert.False(t, got(FinishSignIn(tx, "state", clock+1)))

	removal := &Removal{Person: "formerly ana", Issuer: account.Issuer, Subject: "7", By: "ben", Time: now}
	do(InsertRemoval(tx, removal))
	do(InsertRemoval(tx, &Removal{Person: removal.Person}))
	assert.Equal(t, []*Removal{removal}, got(Removals(tx)))
	assert.Equal(t, removal, got(RemovalOfAccount(tx, account)))
	assert.True(t, got(DeleteRemoval(tx, removal.Person)))
	assert.Nil(t, got(RemovalOfAccount(tx, account)))
}

func checkPasskeys(t *testing.T, tx *ledger.Tx) {
	key := &Passkey{ID: "k", Person: "ana", Name: awkward, RelyingParty: "example.com", CredentialID: []byte{0}, PublicKey: []byte{1}, Transports: []string{"usb"}, BackupEligible: true, Created: now}
	assert.True(t, got(InsertPasskey(tx, key)))
	assert.False(t, got(InsertPasskey(tx, &Passkey{ID: "l", Person: "ben", CredentialID: []byte{0}, PublicKey: []byte{2}})))
	key.SignCount, key.Used = 1<<32-1, now
	do(NotePasskeyUse(tx, "k", key.SignCount))
	assert.Equal(t, []*Passkey{key}, got(Passkeys(tx)))
	assert.Equal(t, []*Passkey{key}, got(PasskeysOf(tx, "ana")))
	assert.Equal(t, []string{"ana"}, got(PeopleWithPasskeys(tx, "example.com")))
	do(DeletePasskey(tx, "k"))
	assert.Nil(t, got(FindPasskey(tx, "k")))

	code := &PasskeyCode{ID: "c", Person: "ana", Digest: []byte{0}, Expires: clock + 1}
	do(InsertPasskeyCode(tx, code))
	assert.Equal(t, code, got(PasskeyCodeOf(tx, "ana", clock)))
	assert.Nil(t, got(PasskeyCodeOf(tx, "ana", clock+1)))
	assert.True(t, got(DeletePasskeyCodeOf(tx, "ana")))
}

func checkRestore(t *testing.T, tx *ledger.Tx) {
	assert.Zero(t, got(ReadRevocationPlace(tx)))
	place := RevocationPlace{FileID: "f", Applied: 1 << 33, HeldSince: now}
	do(SaveRevocationPlace(tx, RevocationPlace{}))
	do(SaveRevocationPlace(tx, place))
	assert.Equal(t, place, got(ReadRevocationPlace(tx)))

	got(InsertToken(tx, &Token{ID: "1", Name: "ci", Digest: []byte{1}, Role: pb.TokenRole_TOKEN_ROLE_AGENT, Owner: "ana"}))
	got(InsertToken(tx, &Token{ID: "2", Name: "edge", Digest: []byte{2}, BuiltIn: true, Created: now}))
	pair(tx, "phone")
	do(DeleteDeviceToken(tx, "phone", "node"))
	do(InsertEnrolment(tx, &Enrolment{Identity: access.Identity{ID: "phone"}, Reviewer: "ana"}))
	do(InsertEnrolment(tx, &Enrolment{Identity: access.Identity{Channel: "qq", ID: "7"}, Reviewer: "ana"}))
	do(InsertInvite(tx, &Invite{ID: "i", Reviewer: "ben", Digest: []byte{0}, Admin: true, Expires: clock + 1}))
	do(InsertGrant(tx, &policy.Grant{ID: "g", Digest: []byte{0}, Shown: &pb.Grant{RequesterName: "ci", Subject: "make"}}))
	assert.ElementsMatch(t,
		[]string{"token ci: agent, ana", "device phone: ana, Zoë's phone, a", "reviewer ana: qq account 7", "invite i: ben, as an admin", "grant g: ci: make"},
		each(got(UnconfirmedAccess(tx, clock)), func(a *pb.RestoredAccess) string { return a.Type + " " + a.Name + ": " + a.Detail }))
	assert.True(t, got(ConfirmRestore(tx)))
	assert.False(t, got(ConfirmRestore(tx)))
}
