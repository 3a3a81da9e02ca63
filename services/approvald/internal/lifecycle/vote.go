package lifecycle

import (
	"slices"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

var (
	errNoAlways  = fault.New(fault.NotOffered, "allow-always is not on offer where people vote", "Answer with allow-once or deny.").With("offered", "allow-once,deny")
	tooFewPeople = approval.Settle{
		Decision: approval.Deny, Reason: pb.Reason_REASON_NO_ROUTE,
		Note: "Too few of its reviewers could allow it. Whoever asked, or has been removed, does not count.",
	}
)

const tooFewPeopleAdvice = "An admin must add reviewers to its route; then ask again."

// vote takes an allow of a record that has a quorum, and settles the record if that was the last one needed.
func (s *Service) vote(tx *ledger.Tx, r *approval.Record, vote approval.Vote, answer approval.Settle) (_ *approval.Record, applied bool, err error) {
	if answer.Decision != approval.AllowOnce {
		return nil, false, errNoAlways
	}
	// Each removal recounts by itself. Doing so here too means that no allow rests on one having done so.
	if r, _, err = s.apply(tx, r, approval.Recount{People: s.Names}); err != nil {
		return nil, false, err
	}
	vote.Note, vote.Answer = answer.Note, answer.Answer
	r, _, err = s.apply(tx, r, approval.Cast{Vote: vote, People: s.Names})
	if err != nil || r.Status != approval.Pending || !r.QuorumIsMet() {
		return r, false, err
	}
	answer.Note = r.VotersNote()
	settled, events, err := s.apply(tx, r, answer)
	return settled, settledByCommand(settled, events), err
}

// Recount tells every pending record that has votes what has become of a credential or a person.
func (s *Service) Recount(tx *ledger.Tx, news approval.Recount) error {
	news.People = s.Names
	_, err := s.applyAll(tx, s.votedOn(), news)
	return err
}

// HeldVotes lists the votes on pending records, each as something that its voter holds.
func (s *Service) HeldVotes(ledger.Querier) (held []*pb.Holding, _ error) {
	for _, r := range s.votedOn() {
		for _, vote := range r.Votes {
			held = append(held, &pb.Holding{
				Kind: pb.HoldingKind_HOLDING_KIND_VOTE, Reviewer: vote.Person, Id: r.ID, Name: chattext.Cut(r.Summary(), 200), CreateTime: vote.Cast.Proto(),
			})
		}
	}
	return held, nil
}

func (s *Service) votedOn() []*approval.Record {
	return s.pending.inWrite(func(e *entry) bool { return len(e.latest.Load().Votes) > 0 })
}

func (s *Service) canMeetQuorum(r *approval.Record) bool {
	return r.CanMeetQuorum(s.Names, s.Config().GroupsAreOpen())
}

// Follower is a Courier that acts on changes to a record which stays pending.
type Follower interface {
	// Revised runs inside the transaction that changes a record's votes or quorum.
	Revised(tx *ledger.Tx, record *approval.Record) error
	// Escalated runs inside the one that gives it more reviewers and channels than it had before.
	Escalated(tx *ledger.Tx, record *approval.Record, before access.Consent) error
}

// recordRevised tells everybody of a change to a record that is still pending.
func (s *Service) recordRevised(tx *ledger.Tx, was, r *approval.Record, event approval.Event) error {
	// Before the commit, so that a verdict later in this same commit builds on the change.
	before := s.pending.replace(r)
	tx.OnRollback(func() { s.pending.replace(before) })
	if event == approval.Voted && r.QuorumIsMet() {
		return nil // the allow follows in this transaction
	}
	tx.OnCommit(func() { s.pending.commitRevision(r) })
	if event == approval.Narrowed {
		return nil
	}
	tx.OnCommit(func() { s.Hub.PublishRevision(was, r) })
	e := s.pending.get(r.ID)
	// What an earlier run announced is not known, so its requests are all escalated aloud.
	aloud := event == approval.Escalated && !was.Escalations[0].InboxOnly && (r.Epoch != s.Epoch || e != nil && e.announced)
	for _, courier := range s.Couriers {
		follower, follows := courier.(Follower)
		var err error
		switch {
		case follows && event != approval.Escalated:
			err = follower.Revised(tx, r)
		case follows && aloud:
			err = follower.Escalated(tx, r, was.Consent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// droppedVoters returns those whose votes a recount has ended.
func droppedVoters(was, r *approval.Record) []string {
	kept := r.Voters()
	return slices.DeleteFunc(was.Voters(), func(name string) bool { return slices.Contains(kept, name) })
}

// lapsedVoters returns those whose votes stand although what they voted with has expired or signed out.
func lapsedVoters(r *approval.Record) (names []string) {
	for i, name := range r.Voters() {
		if r.Votes[i].Lapsed() {
			names = append(names, name)
		}
	}
	return names
}
