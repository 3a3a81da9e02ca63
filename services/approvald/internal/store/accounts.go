package store

import (
	"database/sql/driver"
	"strings"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// ProviderAccount ties a person to a subject of the OpenID Connect provider.
type ProviderAccount struct {
	Person, Issuer, Subject, Address string
	// Groups are those of the latest sign-in, until it Expires.
	Groups            []string
	Created, SignedIn timestamp.Millis
	Expires           timestamp.Due
}

// lines stores a list whose items may hold spaces.
type lines struct{ list *[]string }

func (c lines) Value() (driver.Value, error) { return strings.Join(*c.list, "\n"), nil }

func (c lines) Scan(source any) error {
	text, _ := source.(string)
	*c.list = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	return nil
}

var accountColumns = columnsOf(func(a *ProviderAccount) []column {
	return []column{
		{"person", &a.Person}, {"issuer", &a.Issuer}, {"subject", &a.Subject}, {"address", &a.Address}, {"claimed_groups", lines{&a.Groups}},
		{"created_at_ms", &a.Created}, {"signed_in_at_ms", &a.SignedIn}, {"expires_at_ms", &a.Expires},
	}
})

var selectAccounts = accountColumns.from("provider_accounts")

// ProviderAccounts returns every account.
func ProviderAccounts(q ledger.Querier) ([]*ProviderAccount, error) {
	return accountColumns.all(q, selectAccounts+`ORDER BY person`)
}

// ProviderAccountOf returns a person's account, or nil.
func ProviderAccountOf(q ledger.Querier, person string) (*ProviderAccount, error) {
	return accountColumns.one(q, selectAccounts+`WHERE person = ?1`, person)
}

// ProviderAccountBySubject returns nil for a subject that has not signed in.
func ProviderAccountBySubject(q ledger.Querier, issuer, subject string) (*ProviderAccount, error) {
	return accountColumns.one(q, selectAccounts+`WHERE issuer = ?1 AND subject = ?2`, issuer, subject)
}

// SaveProviderAccount stores or replaces a person's account.
func SaveProviderAccount(tx *ledger.Tx, a *ProviderAccount) error {
	_, err := tx.Change(accountColumns.upsert("provider_accounts", "person"), accountColumns.values(a)...)
	return err
}

// DeleteProviderAccount deletes a person's account, if they have one.
func DeleteProviderAccount(tx *ledger.Tx, person string) error {
	_, err := tx.Change(`DELETE FROM provider_accounts WHERE person = ?1`, person)
	return err
}

// FinishSignIn reports whether the sign-in with that state was still open, and forgets those that have run out.
func FinishSignIn(tx *ledger.Tx, state string, expires timestamp.Due) (bool, error) {
	if _, err := tx.Exec(`DELETE FROM finished_sign_ins WHERE expires_at_ms <= ?1`, tx.Clock); err != nil {
		return false, err
	}
	return changed(tx.Exec(`INSERT INTO finished_sign_ins (state, expires_at_ms) VALUES (?1, ?2) ON CONFLICT DO NOTHING`, state, expires))
}

// Removal keeps a person out. Issuer, Subject and Address are empty where they were not known.
type Removal struct {
	Person, Issuer, Subject, Address, By string
	Time                                 timestamp.Millis
}

var removalColumns = columnsOf(func(r *Removal) []column {
	return []column{
		{"person", &r.Person}, {"issuer", &r.Issuer}, {"subject", &r.Subject}, {"address", &r.Address}, {"removed_at_ms", &r.Time}, {"removed_by", &r.By},
	}
})

// Removals returns one for each person who is removed.
func Removals(q ledger.Querier) ([]*Removal, error) {
	return removalColumns.all(q, removalColumns.from("removed_people"))
}

// RemovalOfAccount returns a removal that covers the person, the subject or the address of an account, or nil.
func RemovalOfAccount(q ledger.Querier, a *ProviderAccount) (*Removal, error) {
	return removalColumns.one(q, removalColumns.from("removed_people")+`WHERE person IN (?1, ?4) OR issuer = ?2 AND subject = ?3 OR address = ?4 LIMIT 1`,
		a.Person, a.Issuer, a.Subject, a.Address)
}

// InsertRemoval stores a person's removal, unless they have one.
func InsertRemoval(tx *ledger.Tx, r *Removal) error {
	_, err := tx.Change(removalColumns.insert("removed_people")+`ON CONFLICT DO NOTHING`, removalColumns.values(r)...)
	return err
}

// DeleteRemoval reports whether the person was removed.
func DeleteRemoval(tx *ledger.Tx, person string) (bool, error) {
	return changed(tx.Change(`DELETE FROM removed_people WHERE person = ?1`, person))
}

// PeopleWithLastingCredentials returns who has a token, an invite, a device or a chat account that did not come from signing in.
func PeopleWithLastingCredentials(q ledger.Querier) ([]string, error) {
	return ledger.All(q, ledger.Column[string], `SELECT owner FROM tokens WHERE revoked_at_ms = 0 AND signed_in = ?1
		UNION SELECT reviewer FROM invites WHERE redeemed_id = ''
		UNION SELECT reviewer FROM enrolments WHERE id NOT IN (SELECT device_id FROM devices WHERE expires_at_ms > 0)`, false)
}
