package identity

import (
	"strconv"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// People invites, enrols and removes reviewers, and keeps the Directory in step.
type People struct {
	*Directory
	Options
	guesses guesses
}

// NewPeople returns the People of a Directory.
func NewPeople(directory *Directory, options Options) *People {
	return &People{Directory: directory, Options: options}
}

// Enrol makes an identity the named reviewer's, in place of any earlier enrolment.
func (p *People) Enrol(tx *ledger.Tx, who access.Identity, reviewer string) error {
	name, err := config.ReviewerName(reviewer)
	if err != nil {
		return fault.Invalid("%v", err)
	}
	return p.enrol(tx, who, name, access.Actor{})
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
	was := p.swap(who, "")
	tx.OnRollback(func() { p.swap(who, was) })
	tx.OnCommit(func() {
		p.swap(who, "") // again, in case it was enrolled earlier in this very commit
		p.Cascade.ResyncInboxes(who)
	})
	return p.Cascade.EnrolmentEnded(tx)
}

// Remove undoes all of a reviewer's enrolments and open invites, and has unpair remove each of their devices.
// Merely unnamed, a device could still answer every request that has no reviewer list.
func (p *People) Remove(caller *access.Caller, req *pb.RemoveReviewerRequest, unpair func(tx *ledger.Tx, deviceID string) error) (*pb.RemoveReviewerResponse, error) {
	name, err := config.ReviewerName(req.Name)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	response := &pb.RemoveReviewerResponse{}
	return response, p.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		invites, err := store.DeleteInvitesOf(tx, name)
		if err != nil {
			return err
		}
		enrolments, err := store.EnrolmentsOf(tx, name)
		if err != nil {
			return err
		}
		if invites == 0 && len(enrolments) == 0 {
			return fault.New(fault.NotFound, "nothing is enrolled under the name "+name,
				"See `approvalctl reviewers list`. A reviewer in the configuration file is removed by editing that file.")
		}
		tx.UseReserve()
		details := journal.Details{"enrolments": strconv.Itoa(len(enrolments)), "invites": strconv.FormatInt(invites, 10)}
		if err := p.Journal.Append(tx, journal.Entry{Type: journal.ReviewerRemoved, Subject: name, Details: details}); err != nil {
			return err
		}
		before := p.Roster()
		response.Removed = nil // on a full disk this runs again
		for _, enrolment := range enrolments {
			who := enrolment.Identity
			response.Removed = append(response.Removed, identityProto(who))
			if who.Channel == "" {
				if err := unpair(tx, who.ID); err != nil {
					return err
				}
			}
			if err := p.Forget(tx, who); err != nil {
				return err
			}
		}
		return p.Cascade.PeopleChanged(tx, before)
	})
}
