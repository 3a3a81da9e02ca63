package store

import (
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Enrolment makes a device or a chat account a reviewer's.
type Enrolment struct {
	Identity access.Identity
	Reviewer string
	Created  timestamp.Millis
}

var enrolmentColumns = columnsOf(func(e *Enrolment) []column {
	return []column{{"channel", &e.Identity.Channel}, {"id", &e.Identity.ID}, {"reviewer", &e.Reviewer}, {"created_at_ms", &e.Created}}
})

// Enrolments returns every enrolment.
func Enrolments(q ledger.Querier) ([]*Enrolment, error) {
	return enrolmentColumns.all(q, enrolmentColumns.from("enrolments"))
}

// EnrolmentsOf returns a reviewer's enrolments.
func EnrolmentsOf(q ledger.Querier, reviewer string) ([]*Enrolment, error) {
	return enrolmentColumns.all(q, enrolmentColumns.from("enrolments")+`WHERE reviewer = ?1 ORDER BY channel, id`, reviewer)
}

// EnrolledAs returns the reviewer that an identity is enrolled as, or nothing.
func EnrolledAs(q ledger.Querier, who access.Identity) (string, error) {
	return ledger.One(q, ledger.Column[string], `SELECT reviewer FROM enrolments WHERE channel = ?1 AND id = ?2`, who.Channel, who.ID)
}

// InsertEnrolment stores a new enrolment.
func InsertEnrolment(tx *ledger.Tx, e *Enrolment) error {
	_, err := tx.Change(enrolmentColumns.insert("enrolments"), enrolmentColumns.values(e)...)
	return err
}

// DeleteEnrolment reports whether the identity had one.
func DeleteEnrolment(tx *ledger.Tx, who access.Identity) (bool, error) {
	return changed(tx.Change(`DELETE FROM enrolments WHERE channel = ?1 AND id = ?2`, who.Channel, who.ID))
}

// Invite is a single-use code that enrols whoever presents it, without the code.
type Invite struct {
	ID, Reviewer   string
	Digest         []byte
	Admin, Auditor bool
	Created        timestamp.Millis
	Expires        timestamp.Due
	RedeemedBy     access.Identity
}

var inviteColumns = columnsOf(func(i *Invite) []column {
	return []column{
		{"invite_id", &i.ID}, {"digest", &i.Digest}, {"reviewer", &i.Reviewer}, {"admin", &i.Admin}, {"auditor", &i.Auditor}, {"created_at_ms", &i.Created},
		{"expires_at_ms", &i.Expires}, {"redeemed_channel", &i.RedeemedBy.Channel}, {"redeemed_id", &i.RedeemedBy.ID},
	}
})

// InsertInvite stores a new invite, and deletes those that have expired.
func InsertInvite(tx *ledger.Tx, i *Invite) error {
	if _, err := tx.Exec(`DELETE FROM invites WHERE expires_at_ms <= ?1`, tx.Clock); err != nil {
		return err
	}
	_, err := tx.Change(inviteColumns.insert("invites"), inviteColumns.values(i)...)
	return err
}

// Invites returns the invites that have not expired, newest first.
func Invites(q ledger.Querier, now timestamp.Due) ([]*Invite, error) {
	return inviteColumns.all(q, inviteColumns.from("invites")+`WHERE expires_at_ms > ?1 ORDER BY created_at_ms DESC, invite_id`, now)
}

// RedeemInvite spends the open invite with that digest and returns it, or nil.
func RedeemInvite(tx *ledger.Tx, digest []byte, by access.Identity) (*Invite, error) {
	spent, err := changed(tx.Change(`UPDATE invites SET redeemed_channel = ?2, redeemed_id = ?3 WHERE digest = ?1 AND redeemed_id = '' AND expires_at_ms > ?4`,
		digest, by.Channel, by.ID, tx.Clock))
	if !spent {
		return nil, err
	}
	return inviteColumns.one(tx, inviteColumns.from("invites")+`WHERE digest = ?1`, digest)
}

// DeleteInvite deletes an invite and returns it, or nil.
func DeleteInvite(tx *ledger.Tx, id string) (*Invite, error) {
	invite, err := inviteColumns.one(tx, inviteColumns.from("invites")+`WHERE invite_id = ?1`, id)
	if invite == nil {
		return nil, err
	}
	_, err = tx.Change(`DELETE FROM invites WHERE invite_id = ?1`, id)
	return invite, err
}

// DeleteInvitesOf deletes a reviewer's invites, and returns how many.
func DeleteInvitesOf(tx *ledger.Tx, reviewer string) (int64, error) {
	return tx.Change(`DELETE FROM invites WHERE reviewer = ?1`, reviewer)
}
