package store

import (
	"fmt"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// RevocationKind is one way in which something loses its power. A trigger records it, so that no path through the code can forget to.
type RevocationKind struct {
	name, table string
	// event and when are those of the trigger. entry is the arguments of json_object.
	event, when, entry string
	// already, if set, selects the rows that are in that state, as NEW.
	already string
	// repeat does it again, given the entry as ?1.
	repeat []string
	// Routine is a by-product of signing in, and so has no claim on the reserve of a full disk.
	Routine bool
}

const (
	justRevoked = `OLD.revoked_at_ms = 0 AND NEW.revoked_at_ms > 0`
	isRevoked   = `revoked_at_ms > 0`

	revokeDeviceToken = `UPDATE device_tokens SET revoked_at_ms = ?1 ->> 'at', collectable = 0
		WHERE device_id = ?1 ->> 'device' AND role = ?1 ->> 'role' AND salt = ?1 ->> 'salt' AND revoked_at_ms = 0`
)

// A kind's name and entry are a stored format: later releases read them. Its trigger also runs on PostgreSQL, its repeat does not.
var revocationKinds = []RevocationKind{{
	name: "token", table: "tokens", event: "UPDATE OF revoked_at_ms", when: justRevoked, already: isRevoked,
	entry: `'id', NEW.token_id, 'digest', hex(NEW.digest), 'name', NEW.name, 'role', NEW.role, 'agent', NEW.agent_id, 'channel', NEW.channel,
		'generated', NEW.built_in, 'created', NEW.created_at_ms, 'at', NEW.revoked_at_ms, 'key', (SELECT hex(key_fingerprint) FROM runtime_epochs)`,
	repeat: []string{
		`UPDATE tokens SET revoked_at_ms = ?1 ->> 'at' WHERE digest = unhex(?1 ->> 'digest') AND revoked_at_ms = 0`,
		// A generated token that the ledger has never seen would be taken in again from its file.
		`INSERT OR IGNORE INTO tokens (token_id, digest, name, role, agent_id, channel, built_in, created_at_ms, revoked_at_ms)
			SELECT ?1 ->> 'id', unhex(?1 ->> 'digest'), ?1 ->> 'name', ?1 ->> 'role', ?1 ->> 'agent', ?1 ->> 'channel', 1, ?1 ->> 'created', ?1 ->> 'at'
			FROM runtime_epochs WHERE ?1 ->> 'generated' AND hex(key_fingerprint) = ?1 ->> 'key'`,
	},
}, {
	name: "secret", table: "revoked_secrets", event: "INSERT", already: `TRUE`,
	entry:  `'hash', NEW.hash`,
	repeat: []string{`INSERT OR IGNORE INTO revoked_secrets (hash) VALUES (?1 ->> 'hash')`},
}, {
	name: "grant", table: "grants", event: "UPDATE OF revoked_at_ms", when: justRevoked, already: isRevoked,
	entry:  `'id', NEW.grant_id, 'at', NEW.revoked_at_ms, 'by', NEW.revoked_by`,
	repeat: []string{`UPDATE grants SET revoked_at_ms = ?1 ->> 'at', revoked_by = ?1 ->> 'by' WHERE grant_id = ?1 ->> 'id' AND revoked_at_ms = 0`},
}, {
	name: "device", table: "devices", event: "DELETE",
	entry:  `'id', OLD.device_id`,
	repeat: []string{`DELETE FROM devices WHERE device_id = ?1 ->> 'id'`},
}, {
	name: "device_role", table: "device_tokens", event: "DELETE",
	entry:  `'device', OLD.device_id, 'role', OLD.role`,
	repeat: []string{`DELETE FROM device_tokens WHERE device_id = ?1 ->> 'device' AND role = ?1 ->> 'role'`},
}, {
	name: "device_token", table: "device_tokens", event: "UPDATE OF revoked_at_ms", when: justRevoked, already: isRevoked,
	entry:  `'device', NEW.device_id, 'role', NEW.role, 'salt', NEW.salt, 'at', NEW.revoked_at_ms`,
	repeat: []string{revokeDeviceToken},
}, {
	name: "device_token_replaced", table: "device_tokens", event: "UPDATE OF salt", when: `OLD.salt <> NEW.salt`, Routine: true,
	entry:  `'device', OLD.device_id, 'role', OLD.role, 'salt', OLD.salt, 'at', coalesce(nullif(NEW.rotated_at_ms, 0), 1)`,
	repeat: []string{revokeDeviceToken},
}, {
	name: "enrolment", table: "enrolments", event: "DELETE",
	entry:  `'channel', OLD.channel, 'id', OLD.id`,
	repeat: []string{`DELETE FROM enrolments WHERE channel = ?1 ->> 'channel' AND id = ?1 ->> 'id'`},
}, {
	name: "person_removed", table: "removed_people", event: "INSERT", already: `TRUE`,
	entry: `'person', NEW.person, 'issuer', NEW.issuer, 'subject', NEW.subject, 'address', NEW.address, 'at', NEW.removed_at_ms, 'by', NEW.removed_by`,
	repeat: []string{`INSERT OR IGNORE INTO removed_people (person, issuer, subject, address, removed_at_ms, removed_by)
		VALUES (?1 ->> 'person', ?1 ->> 'issuer', ?1 ->> 'subject', ?1 ->> 'address', ?1 ->> 'at', ?1 ->> 'by')`},
}, {
	// This one takes nothing away. Without it, a removal that an admin has undone would come back with a restore.
	name: "person_reinstated", table: "removed_people", event: "DELETE", Routine: true,
	entry:  `'person', OLD.person, 'at', OLD.removed_at_ms`,
	repeat: []string{`DELETE FROM removed_people WHERE person = ?1 ->> 'person' AND removed_at_ms = ?1 ->> 'at'`},
}, {
	name: "provider_account", table: "provider_accounts", event: "DELETE",
	entry:  `'person', OLD.person, 'created', OLD.created_at_ms`,
	repeat: []string{`DELETE FROM provider_accounts WHERE person = ?1 ->> 'person' AND created_at_ms = ?1 ->> 'created'`},
}, {
	name: "claimed_groups", table: "provider_accounts", event: "UPDATE OF claimed_groups", Routine: true,
	when:   `OLD.claimed_groups NOT IN ('', NEW.claimed_groups)`,
	entry:  `'person', OLD.person, 'signed_in', OLD.signed_in_at_ms`,
	repeat: []string{`UPDATE provider_accounts SET claimed_groups = '' WHERE person = ?1 ->> 'person' AND signed_in_at_ms <= ?1 ->> 'signed_in'`},
}, {
	name: "invite", table: "invites", event: "DELETE", when: `OLD.redeemed_id = ''`,
	entry:  `'id', OLD.invite_id`,
	repeat: []string{`DELETE FROM invites WHERE invite_id = ?1 ->> 'id'`},
}, {
	name: "invite_used", table: "invites", event: "UPDATE OF redeemed_id", Routine: true,
	entry:  `'id', OLD.invite_id`,
	repeat: []string{`DELETE FROM invites WHERE invite_id = ?1 ->> 'id' AND redeemed_id = ''`},
}, {
	name: "setup_code_used", table: "setup_codes", event: "UPDATE OF device_id, spent_at_ms", Routine: true,
	entry:  `'id', OLD.setup_id`,
	repeat: []string{`DELETE FROM setup_codes WHERE setup_id = ?1 ->> 'id' AND spent_at_ms = 0`},
}, {
	name: "passkey", table: "passkeys", event: "DELETE",
	entry:  `'id', OLD.passkey_id`,
	repeat: []string{`DELETE FROM passkeys WHERE passkey_id = ?1 ->> 'id'`},
}, {
	name: "passkey_code", table: "passkey_codes", event: "DELETE", Routine: true,
	entry:  `'id', OLD.code_id`,
	repeat: []string{`DELETE FROM passkey_codes WHERE code_id = ?1 ->> 'id'`},
}, {
	name: "push_subscription", table: "push_subscriptions", event: "DELETE",
	entry:  `'device', OLD.device_id`,
	repeat: []string{`DELETE FROM push_subscriptions WHERE device_id = ?1 ->> 'device'`},
}}

// RecordRevocationFunction is the SQL function that appends an entry, and returns the file's new length.
const RecordRevocationFunction = "record_revocation"

func (k RevocationKind) call() string {
	return fmt.Sprintf(`%s(json_object('kind', '%s', %s))`, RecordRevocationFunction, k.name, k.entry)
}

// trigger is temporary, because only approvald's own connection has the function.
func (k RevocationKind) trigger() string {
	when := ""
	if k.when != "" {
		when = "WHEN " + k.when
	}
	return fmt.Sprintf(`CREATE TEMP TRIGGER IF NOT EXISTS record_%s AFTER %s ON main.%s %s BEGIN UPDATE revocation_log SET applied_bytes = %s; END`,
		k.name, k.event, k.table, when, k.call())
}

// RevocationKindNamed returns the kind that an entry names.
func RevocationKindNamed(name string) (RevocationKind, bool) {
	for _, k := range revocationKinds {
		if k.name == name {
			return k, true
		}
	}
	return RevocationKind{}, false
}

// Repeat applies an entry of this kind again.
func (k RevocationKind) Repeat(tx *ledger.Tx, entry string) error {
	for _, statement := range k.repeat {
		if _, err := tx.Change(statement, entry); err != nil {
			return err
		}
	}
	return nil
}

// RecordPastRevocations calls RecordRevocationFunction for everything that the ledger holds as revoked.
func RecordPastRevocations(tx *ledger.Tx) error {
	for _, k := range revocationKinds {
		if k.already == "" {
			continue
		}
		if _, err := ledger.All(tx, ledger.Column[int64], fmt.Sprintf(`SELECT %s FROM %s AS NEW WHERE %s`, k.call(), k.table, k.already)); err != nil {
			return err
		}
	}
	return nil
}

// RecordRevocations has RecordRevocationFunction called for every revocation from now on.
func RecordRevocations(tx *ledger.Tx) error {
	for _, k := range revocationKinds {
		if _, err := tx.Exec(k.trigger()); err != nil {
			return err
		}
	}
	return nil
}
