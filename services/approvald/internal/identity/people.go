package identity

import (
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// People invites, enrols and removes reviewers, and keeps the Directory in step.
type People struct {
	*Directory
	Options
	guesses guesses
	holders []Holder
}

// NewPeople returns the People of a Directory.
func NewPeople(directory *Directory, options Options) *People {
	return &People{Directory: directory, Options: options}
}

// Enrol makes an identity the named reviewer's, in place of any earlier enrolment. That is an admin's decision,
// and so also reinstates a removed person.
func (p *People) Enrol(tx *ledger.Tx, who access.Identity, reviewer string) error {
	name, err := p.PersonNamed(reviewer)
	if err != nil {
		return err
	}
	if _, err := p.reinstate(tx, name); err != nil {
		return err
	}
	return p.enrol(tx, who, name, access.Actor{})
}

// EnrolSignedIn makes a browser the person's who has just signed in on it.
func (p *People) EnrolSignedIn(tx *ledger.Tx, who access.Identity, person string, actor access.Actor) error {
	return p.enrol(tx, who, person, actor)
}

func (p *People) enrol(tx *ledger.Tx, who access.Identity, name string, actor access.Actor) error {
	was, err := store.EnrolledAs(tx, who)
	if err != nil || was == name {
		return err
	}
	if err := p.Forget(tx, who); err != nil {
		return err
	}
	if err := store.InsertEnrolment(tx, &store.Enrolment{Identity: who, Reviewer: name, Created: tx.Now}); err != nil {
		return err
	}
	tx.OnCommit(func() {
		p.swap(who, name)
		p.Cascade.ResyncInboxes(who)
	})
	return p.Journal.Append(tx, journal.Entry{Type: journal.ReviewerEnrolled, Subject: name, Actor: actor, Summary: shownID(who), Details: journal.Details{"was": was}})
}

// shownID is an identity as the journal names it.
func shownID(who access.Identity) string {
	if who.Channel == "" {
		return who.ID
	}
	return sanitize.Line(who.Channel + ":" + who.ID)
}

// Forget undoes an identity's enrolment, if any, from this point of the transaction on. It is part of a larger
// change, whose journal entry is the caller's to append.
func (p *People) Forget(tx *ledger.Tx, who access.Identity) error {
	deleted, err := store.DeleteEnrolment(tx, who)
	if !deleted {
		return err
	}
	p.forget(tx, who)
	tx.OnCommit(func() { p.Cascade.ResyncInboxes(who) })
	return p.Cascade.EnrolmentEnded(tx)
}
