package action

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// Request is a checked request, ready to be routed and stored.
type Request struct {
	// Record lacks only what the routes, the ledger and the clock give it.
	Record  *approval.Record
	Timeout time.Duration
	// Call is the request as rules see it, and Breach the finding of the built-in one.
	Call   *config.Call
	Breach commandline.Breach
	// OnceOnly says that the requester lists decisions without allow-always, so that no allow rule or grant may answer.
	OnceOnly bool
	// Shapes is set if a grant may answer the request. Session is its key as the requester wrote it.
	Shapes  *policy.Shapes
	Session string
	// GrantSubject is set, by Show, if allow-always stores a grant.
	GrantSubject *policy.GrantSubject
	// NodeRun is set for a command on a node.
	NodeRun *NodeRun
	// LongTexts holds, by position, the sanitized text of each attachment that is longer than its preview.
	LongTexts map[int]string
	// DuplicateKey is equal for identical requests of one requester.
	DuplicateKey keyring.Digest

	offering offering
	// writtenDigest is the record's RequestDigest for the action asWritten, or nil.
	writtenDigest []byte
}

// Context is what Prepare needs to know beside the request.
type Context struct {
	Key   *keyring.Key
	Names access.Names
	// NodeName returns the sanitized name of a node, or "".
	NodeName func(id string) string
}

// Prepare checks, sanitizes and binds a request. Its record has no id if the request has none.
func Prepare(in Context, caller *access.Caller, req *pb.RequestApprovalRequest) (*Request, error) {
	a, err := Read(caller, req.Action)
	if err != nil {
		return nil, err
	}
	if err := checkRequest(caller, req, a.kind); err != nil {
		return nil, err
	}
	shown, err := a.present(caller)
	if err != nil {
		return nil, err
	}
	requester, written := caller.Requester(), a.asWritten(req.Action)
	prepared := &Request{
		Timeout: cmp.Or(req.Timeout.AsDuration(), defaultTimeout), NodeRun: a.nodeRun(in.Key),
		DuplicateKey: in.Key.Digest(a.withAttachments("duplicate"), slices.Concat([]string{requester.Key()}, a.place(), a.content())...),
	}
	if prepared.NodeRun != nil {
		shown.GetExec().NodeName = in.NodeName(prepared.NodeRun.NodeID)
	}
	shown.RequesterName, shown.IgnoresAllowNote = caller.Person(in.Names), req.IgnoresAllowNote
	shown.Owner, shown.Initiators = presentPeople(caller, in.Names, req.Initiator)
	shown.Context = presentContext(req.Action.GetContext())
	shown.Attachments, prepared.LongTexts = a.presentAttachments()
	shown.Scope, err = presentScope(req.Scope)
	// The gateway protocol has a scope dropped where the native API refuses it.
	if err != nil && caller.ConnectionID == "" {
		return nil, err
	}
	// A grant for a connection without a device would end with that connection.
	shown.Decisions = offered(req, a.kind, caller.TokenID != "" || caller.DeviceID != "")
	prepared.Call = &config.Call{Kind: a.kind, Agent: shown.AgentId, Risks: shown.Risks, Action: a.ForRules()}
	prepared.Breach, prepared.Session = commandline.GuardAction(prepared.Call.Action), a.session
	// A requester that lists no decisions has not asked for a person every time, whether or not it uses grants.
	prepared.OnceOnly = !slices.Contains(offered(&pb.RequestApprovalRequest{Decisions: req.Decisions, UseGrants: true}, a.kind, true), approval.AllowAlways)
	if req.UseGrants && slices.Contains(shown.Decisions, approval.AllowAlways) {
		shaper := a.shaper(in.Key, requester.Key(), prepared.Call)
		prepared.Shapes = shaper.shapes()
		if written != nil {
			prepared.Shapes.AsWritten = []keyring.Digest{shaper.exact(written)}
		}
		prepared.offering.subject, shown.GrantOffer = shaper.offer(prepared.Shapes.Exact)
		if requester.JobID() != "" { // A job runs one command, so there is nothing to widen its grant to.
			clear(prepared.Shapes.Parts)
			prepared.offering.subject, shown.GrantOffer = &policy.GrantSubject{Exact: prepared.Shapes.Exact}, &pb.GrantOffer{}
		}
	}
	prepared.offering.decisions, prepared.offering.grant = shown.Decisions, shown.GrantOffer
	if proto.Size(shown) > MaxPresentationBytes {
		return nil, fault.Oversized("action", MaxPresentationBytes, "bytes once sanitized")
	}

	requestDigest, err := a.requestDigest(in.Key, requester, req, shown.Decisions)
	if err == nil && written != nil {
		prepared.writtenDigest, err = written.requestDigest(in.Key, requester, req, shown.Decisions)
	}
	prepared.Record = &approval.Record{
		ID: req.Id, Kind: a.kind, Status: approval.Pending, Presentation: shown,
		Source:        &pb.Source{AgentId: shown.AgentId, SessionKey: a.storedSession, Trace: presentTrace(req.Trace)},
		Consent:       access.Consent{Requester: requester, Reviewers: listedDevices(caller, req.ReviewerDeviceIds)},
		RequestDigest: requestDigest, Binding: a.Binding(in.Key), RunDigest: RunDigest(in.Key, req.Trace.GetRunId()),
		Durable: req.Durable, Suppressed: req.Delivery.GetSuppress(), EndsIfAbandoned: req.WithdrawIfAbandoned,
	}
	prepared.Record.Routed = prepared.Record.Reviewers == nil
	return prepared, err
}

// requestDigest covers all that a repeat of the request must keep.
func (a *Action) requestDigest(key *keyring.Key, requester access.Requester, req *pb.RequestApprovalRequest, decisions []pb.Decision) ([]byte, error) {
	content, err := proto.MarshalOptions{Deterministic: true}.Marshal(&pb.RequestApprovalRequest{
		Action: a.forRepeats(req.Action), Decisions: decisions, UseGrants: req.UseGrants, Trace: req.Trace, Scope: req.Scope, ReviewerDeviceIds: req.ReviewerDeviceIds,
		Initiator: req.Initiator,
	})
	digest := key.Digest("request", requester.Key(), string(content))
	return digest[:], err
}

// Repeats reports whether an earlier record is of the same requester and content.
func (r *Request) Repeats(earlier *approval.Record) bool {
	return bytes.Equal(earlier.RequestDigest, r.Record.RequestDigest) || r.writtenDigest != nil && bytes.Equal(earlier.RequestDigest, r.writtenDigest)
}

// listedDevices returns the reviewer list that the approval runtime has supplied, or nil.
func listedDevices(caller *access.Caller, ids []string) (keys []string) {
	if !caller.Runtime {
		return nil
	}
	for _, id := range ids {
		keys = append(keys, access.DeviceKey(sanitize.Line(strings.TrimSpace(id))))
	}
	return keys
}

// CanBeDurable reports whether the requester can present the action again after a restart.
func (r *Request) CanBeDurable() bool {
	return r.NodeRun == nil && r.Record.Requester.ConnectionID == ""
}

// Note checks and sanitizes the words of a reviewer or a requester, and reports whether a mask now covers some of them.
func Note(text string) (note string, masked bool, _ error) {
	if utf8.RuneCountInString(text) > maxNoteLength {
		return "", false, fault.Oversized("note", maxNoteLength, "characters")
	}
	note, masked = sanitize.Note(text)
	return note, masked, nil
}
