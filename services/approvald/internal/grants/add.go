package grants

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Plan returns the grants that the transaction's caller would give with allow-always: new ones, and live ones that
// already say the same. The terms must have passed policy.CheckTerms.
func (s *Service) Plan(tx *ledger.Tx, r *approval.Record, subject *policy.GrantSubject, terms *pb.GrantTerms) ([]*policy.Grant, error) {
	var planned []*policy.Grant
	described := policy.DescribeGrants(r.Presentation, terms)
	for i, digest := range subject.Digests(s.key, terms) {
		grant := &policy.Grant{
			ID: keyring.NewID(), Requester: r.Requester.Key(), Digest: digest[:], Viewers: r.Viewers(), Maker: tx.Caller.Maker(s.names), Shown: described[i],
		}
		// The flags of a line belong to parts that get no suggestion.
		if !terms.GetSuggested() {
			grant.Risks = policy.RiskSetOf(r.Presentation.Risks)
		}
		lifetime := terms.GetLifetime().AsDuration()
		if lifetime > 0 {
			grant.Expires = tx.Clock.Add(lifetime)
		}
		shown := grant.Shown
		shown.JobId = r.Requester.JobID()
		shown.Id, shown.ApprovalId, shown.CreatedBy, shown.CreateTime = grant.ID, r.ID, tx.Caller.Person(s.names), tx.Now.Proto()

		if terms.GetSessionOnly() {
			shown.SessionTag = r.SessionTag()
		}

		live, err := store.LiveGrantsByDigest(tx, tx.Clock, []keyring.Digest{digest})
		if err != nil {
			return nil, err
		}
		// One that was given a moment ago for as long is the same grant.
		same := slices.IndexFunc(live, func(old *policy.Grant) bool {
			lasts := old.Expires == 0 || lifetime > 0 && old.Expires.Add(lifetime/10) >= grant.Expires
			return lasts && old.Covers(grant.Risks, r.Consent, s.names)
		})
		if same >= 0 {
			grant = live[same]
		}
		planned = append(planned, grant)
	}
	return planned, nil
}

// Add stores those of some planned grants that are new.
func (s *Service) Add(tx *ledger.Tx, planned []*policy.Grant) error {
	for _, grant := range planned {
		if grant.Sequence != 0 {
			continue
		}
		if err := store.InsertGrant(tx, grant); err != nil {
			return err
		}
		entry := journal.Entry{Type: journal.GrantCreated, Subject: grant.ID, Summary: grant.Shown.Summary, Details: journal.Details{"approval": grant.Shown.ApprovalId}}
		if err := s.journal.Append(tx, entry); err != nil {
			return err
		}
	}
	return nil
}
