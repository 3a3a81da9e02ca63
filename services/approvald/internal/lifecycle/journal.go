package lifecycle

import (
	"cmp"
	"strconv"
	"strings"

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
func journalEntry(r *approval.Record, event approval.Event) journal.Entry {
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
		if r.Durable {
			entry.Details["durable"] = "true"
		}
	case approval.Narrowed:
		entry.Type, entry.Details = journal.ApprovalRerouted, journal.Details{"reviewers": strings.Join(r.Reviewers, " "), "channels": strings.Join(r.Channels, " ")}
	case approval.Settled:
		o := r.Outcome
		entry.Type, entry.Details = settledTypes[r.Status], journal.Details{
			"decision": words.Of(o.Decision), "reason": words.Of(o.Reason), "note": o.Note, "answer": words.Answer(o.Answer, ", "), "grant": strings.Join(o.GrantIDs, " "),
			"rule": strings.Join(o.Rules, " "),
		}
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
