package approval

import (
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Escalation is a step that adds reviewers and channels to a record that is still pending when it falls due.
type Escalation struct {
	Due timestamp.Due `json:"due"`
	// Reviewers holds viewer keys.
	Reviewers []string `json:"reviewers"`
	Channels  []string `json:"channels"`
	// InboxOnly sends no card or push, as the requester asked.
	InboxOnly bool `json:"inbox_only"`
}

// Eventually returns who may review the record once all its escalation steps have been taken.
func (r *Record) Eventually() access.Consent {
	consent := r.Consent
	for _, step := range r.Escalations {
		consent = consent.Widen(step.Reviewers, step.Channels)
	}
	return consent
}

// Escalate takes a pending record's next step, if that is due. It touches neither the quorum nor the votes.
type Escalate struct{}

func (Escalate) apply(r *Record, now timestamp.Reading) (Event, error) {
	if r.Status != Pending || len(r.Escalations) == 0 || r.Escalations[0].Due > now.Clock {
		return 0, nil
	}
	step := r.Escalations[0]
	r.Consent, r.Escalations, r.Escalated = r.Widen(step.Reviewers, step.Channels), r.Escalations[1:], now.Now
	r.Revision++
	return Escalated, nil
}

// narrowEscalations leaves each step only the reviewers and channels that to has, and reports whether one lost any.
func (r *Record) narrowEscalations(to access.Consent, people access.Membership) (changed bool) {
	r.Escalations = slices.Clone(r.Escalations)
	for i, step := range r.Escalations {
		adds := access.Consent{Requester: r.Requester, Reviewers: append([]string{}, step.Reviewers...), Channels: step.Channels}
		narrowed := adds.Narrow(to, people)
		if len(step.Reviewers) == 0 {
			narrowed.Reviewers = []string{}
		}
		changed = changed || !narrowed.Equal(adds)
		r.Escalations[i].Reviewers, r.Escalations[i].Channels = narrowed.Reviewers, narrowed.Channels
	}
	return changed
}
