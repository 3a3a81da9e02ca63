package approval

import (
	"cmp"
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

// The limits on one page of snapshots. Its bytes stay under the 4 MiB that gRPC clients accept by default.
const (
	MaxPageSize  = 1000
	MaxPageBytes = 3 << 20
)

// Links gives the address of an approval's page.
type Links interface {
	ApprovalPath(id string) string
	// ApprovalURL is empty unless the operator has set a public URL.
	ApprovalURL(id string) string
}

// Snapshot returns the record as the caller may see it, or with a nil caller as any reviewer may.
func (r *Record) Snapshot(caller *access.Caller, links Links) *pb.Approval {
	snapshot := &pb.Approval{
		Id: r.ID, Kind: r.Kind, Status: r.Status, Presentation: r.shown(), Durable: r.Durable,
		Quorum: r.quorumSnapshot(), StepUp: r.NeedsPasskey(), EscalateTime: r.Escalated.Proto(), Revision: r.Revision,
		CreateTime: r.Created.Proto(), ExpireTime: r.Expires.Proto(),
		UrlPath: links.ApprovalPath(r.ID), Url: links.ApprovalURL(r.ID), PredecessorId: r.PredecessorID,
		SessionTag: r.SessionTag(), RiskDescriptions: risk.Describe(r.Presentation.GetRisks()),
	}
	if id := r.SuccessorID; id != "" {
		snapshot.Successor = &pb.ApprovalLink{Id: id, UrlPath: links.ApprovalPath(id), Url: links.ApprovalURL(id)}
	}
	seesEverything := caller != nil && caller.SeesEverything()
	if seesEverything || caller != nil && (caller.Runtime || r.Requester.Is(caller)) {
		snapshot.Source = r.Source
	}
	if r.Status == Pending {
		return snapshot
	}
	o := r.Outcome
	snapshot.Outcome = &pb.Outcome{
		Decision: o.Decision, Reason: o.Reason, Note: o.Note, Answer: o.Answer, Rule: strings.Join(o.Rules, ", "), ResolveTime: o.Resolved.Proto(), ConsumeTime: r.Consumed.Proto(),
		Resolver: &pb.Resolver{Kind: o.Resolver.Kind, Name: o.Resolver.Name, Surface: o.Resolver.Surface},
	}
	if len(o.GrantIDs) > 0 {
		snapshot.Outcome.GrantId, snapshot.Outcome.GrantIds = o.GrantIDs[0], o.GrantIDs
	}
	if seesEverything {
		snapshot.Outcome.Resolver.Id = o.Resolver.ID
	}
	return snapshot
}

// maxSummaryArguments is how many characters of its arguments stand for a tool call that has no description.
const maxSummaryArguments = 512

// Summary returns what was asked, on one line. It can be as long as the command.
func (r *Record) Summary() string {
	if exec := r.Presentation.GetExec(); exec != nil {
		// An argv is shown only where the text is not what runs.
		return cmp.Or(shell.Join(exec.Argv), exec.Command)
	}
	if question := r.Presentation.GetQuestion(); question != nil {
		return question.Title
	}
	if proposal := r.Presentation.GetSystemAgent(); proposal != nil {
		return proposal.Title
	}
	plugin := r.Presentation.GetPlugin()
	about, _, _ := strings.Cut(plugin.GetDescription(), "\n")
	if about == "" {
		about = strings.Join(strings.Fields(chattext.Cut(plugin.GetArguments(), maxSummaryArguments)), " ")
	}
	return strings.TrimSuffix(plugin.GetTitle()+": "+about, ": ")
}
