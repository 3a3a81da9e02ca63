package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Passkey is a person's WebAuthn credential.
type Passkey struct {
	ID, Person, Name, RelyingParty string
	CredentialID, PublicKey        []byte
	Transports                     []string
	BackupEligible                 bool
	SignCount                      int64
	Created, Used                  timestamp.Millis
}

// Proto returns the passkey as the API shows it.
func (p *Passkey) Proto() *pb.Passkey {
	return &pb.Passkey{
		Id: p.ID, Person: p.Person, Name: p.Name, RelyingParty: p.RelyingParty, Synced: p.BackupEligible,
		CreateTime: p.Created.Proto(), LastUseTime: p.Used.Proto(),
	}
}

var passkeyColumns = columnsOf(func(p *Passkey) []column {
	return []column{
		{"passkey_id", &p.ID}, {"person", &p.Person}, {"name", &p.Name}, {"relying_party", &p.RelyingParty},
		{"credential_id", &p.CredentialID}, {"public_key", &p.PublicKey}, {"transports", spaced{&p.Transports}},
		{"backup_eligible", &p.BackupEligible}, {"sign_count", &p.SignCount}, {"created_at_ms", &p.Created}, {"used_at_ms", &p.Used},
	}
})

// Passkeys returns every passkey, by person and oldest first.
func Passkeys(q ledger.Querier) ([]*Passkey, error) {
	return passkeyColumns.all(q, passkeyColumns.from("passkeys")+`ORDER BY person, created_at_ms, passkey_id`)
}

// PasskeysOf returns a person's passkeys, oldest first.
func PasskeysOf(q ledger.Querier, person string) ([]*Passkey, error) {
	return passkeyColumns.all(q, passkeyColumns.from("passkeys")+`WHERE person = ?1 ORDER BY created_at_ms, passkey_id`, person)
}

// FindPasskey returns the passkey with that id, or nil.
func FindPasskey(q ledger.Querier, id string) (*Passkey, error) {
	return passkeyColumns.one(q, passkeyColumns.from("passkeys")+`WHERE passkey_id = ?1`, id)
}

// InsertPasskey reports false if the credential is already somebody's.
func InsertPasskey(tx *ledger.Tx, p *Passkey) (bool, error) {
	return changed(tx.Change(passkeyColumns.insert("passkeys")+`ON CONFLICT (credential_id) DO NOTHING`, passkeyColumns.values(p)...))
}

// NotePasskeyUse stores the time of an assertion and the authenticator's count.
func NotePasskeyUse(tx *ledger.Tx, id string, signCount int64) error {
	_, err := tx.Exec(`UPDATE passkeys SET sign_count = ?2, used_at_ms = ?3 WHERE passkey_id = ?1`, id, signCount, tx.Now)
	return err
}

// DeletePasskey deletes a passkey.
func DeletePasskey(tx *ledger.Tx, id string) error {
	_, err := tx.Change(`DELETE FROM passkeys WHERE passkey_id = ?1`, id)
	return err
}

// PasskeyCode lets a person add one passkey. The code itself is not kept.
type PasskeyCode struct {
	ID, Person string
	Digest     []byte
	Expires    timestamp.Due
}

var passkeyCodeColumns = columnsOf(func(c *PasskeyCode) []column {
	return []column{{"code_id", &c.ID}, {"person", &c.Person}, {"digest", &c.Digest}, {"expires_at_ms", &c.Expires}}
})

// PasskeyCodeOf returns a person's code, or nil if there is none or it has expired.
func PasskeyCodeOf(q ledger.Querier, person string, now timestamp.Due) (*PasskeyCode, error) {
	return passkeyCodeColumns.one(q, passkeyCodeColumns.from("passkey_codes")+`WHERE person = ?1 AND expires_at_ms > ?2`, person, now)
}

// InsertPasskeyCode stores a code for a person who has none.
func InsertPasskeyCode(tx *ledger.Tx, c *PasskeyCode) error {
	_, err := tx.Change(passkeyCodeColumns.insert("passkey_codes"), passkeyCodeColumns.values(c)...)
	return err
}

// DeletePasskeyCodeOf reports whether the person had a code.
func DeletePasskeyCodeOf(tx *ledger.Tx, person string) (bool, error) {
	return changed(tx.Change(`DELETE FROM passkey_codes WHERE person = ?1`, person))
}

// PeopleWithPasskeys returns those who have a passkey for a relying party.
func PeopleWithPasskeys(q ledger.Querier, relyingParty string) ([]string, error) {
	return ledger.All(q, ledger.Column[string], `SELECT DISTINCT person FROM passkeys WHERE relying_party = ?1`, relyingParty)
}
