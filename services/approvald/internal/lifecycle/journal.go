package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
)

var settledTypes = map[pb.Status]journal.Type{
	approval.Allowed: journal.ApprovalAllowed, approval.Denied: journal.ApprovalDenied,
	approval.Expired: journal.ApprovalExpired, approval.Cancelled: journal.ApprovalCancelled,
}

// journalEntry describes an event. Every entry says what was asked, since it may outlast both the record and the other entries.
func journalEntry(was, r *approval.Record, event approval.Event) journal.Entry {
	entry := journal.Entry{Subject: r.ID, Summary: r.Summary(), Digest: r.PresentationDigest, Routine: !r.Durable}
	switch event {
	case approval.Requested:
		entry.Type, entry.Details = journal.ApprovalRequested, journal.Details{
			"kind": words.Of(r.Kind), "agent": r.Source.AgentId, "session": r.Source.SessionKey, "replaces": r.PredecessorID,
			"cwd": cmp.Or(r.Presentation.GetExec().GetCwd(), r.Presentation.GetPlugin().GetCwd()), "node": r.Presentation.GetExec().GetNodeId(),
			"risks": strings.Join(words.List(r.Presentation.Risks), " "), "reviewers": strings.Join(r.Reviewers, " "),
		}
		for i, file := range r.Presentation.Attachments {
			entry.Details["attachment_"+strconv.Itoa(i)] = file.Sha256 + " " + file.Name
		}
		addPeople(entry.Details, r)
		if r.Durable {
			entry.Details["durable"] = "true"
		}
	case approval.Narrowed:
		entry.Type, entry.Details = journal.ApprovalRerouted, journal.Details{"reviewers": strings.Join(r.Reviewers, " "), "channels": strings.Join(r.Channels, " ")}
	case approval.Voted:
		vote := r.Votes[len(r.Votes)-1]
		entry.Type, entry.Details = journal.ApprovalVoted, journal.Details{
			"voter": r.Voters()[len(r.Votes)-1], "note": vote.Note, "answer": words.Answer(vote.Answer, ", "), "passkey": vote.Passkey,
		}
		addPeople(entry.Details, r)
	case approval.Recounted:
		entry.Type, entry.Details = journal.ApprovalRecounted, journal.Details{
			"dropped": strings.Join(droppedVoters(was, r), " "), "signed_out": strings.Join(lapsedVoters(r), " "),
		}
		addPeople(entry.Details, r)
	case approval.Raised:
		entry.Type, entry.Details = journal.ApprovalRaised, journal.Details{}
		addPeople(entry.Details, r)
	case approval.Escalated:
		step := was.Escalations[0]
		entry.Type, entry.Actor = journal.ApprovalEscalated, access.System
		entry.Details = journal.Details{"reviewers": strings.Join(step.Reviewers, " "), "channels": strings.Join(step.Channels, " ")}
	case approval.Settled:
		o := r.Outcome
		entry.Type, entry.Details = settledTypes[r.Status], journal.Details{
			"decision": words.Of(o.Decision), "reason": words.Of(o.Reason), "note": o.Note, "answer": words.Answer(o.Answer, ", "), "grant": strings.Join(o.GrantIDs, " "),
			"rule": strings.Join(o.Rules, " "),
		}
		addPeople(entry.Details, r)
		// A deadline, a rule or a grant is not the doing of whoever's call happened to apply it.
		if o.Resolver.Kind == pb.ResolverKind_RESOLVER_KIND_SYSTEM {
			entry.Actor = access.System
		}
	case approval.Used:
		entry.Type = journal.ApprovalConsumed
	case approval.Withdrawn:
		entry.Type = journal.ApprovalWithdrawn
	case approval.Replaced:
		entry.Type, entry.Details = journal.ApprovalReplaced, journal.Details{"successor": r.SuccessorID}
	}
	return entry
}

// addPeople names who is behind a request, how many must allow it, and who has.
func addPeople(details journal.Details, r *approval.Record) {
	if owner, initiators := r.Presentation.Owner, r.Presentation.Initiators; owner != "" || len(initiators) > 0 {
		details["owner"], details["initiator"] = owner, strings.Join(initiators, " ")
	}
	if r.Quorum == nil {
		return
	}
	var shares []string
	for _, group := range slices.Sorted(maps.Keys(r.Quorum.Groups)) {
		shares = append(shares, group+":"+strconv.Itoa(r.Quorum.Groups[group]))
	}
	details["needed"], details["groups"], details["voters"] = strconv.Itoa(r.Quorum.Total), strings.Join(shares, " "), strings.Join(r.Voters(), " ")
	if r.Quorum.StepUp {
		details["step_up"] = config.StepUpPasskey
	}
}
