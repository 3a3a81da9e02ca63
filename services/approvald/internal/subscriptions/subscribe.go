package subscriptions

import (
	"context"
	"slices"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Replay returns the oldest wanted records that are pending, and whether there are more.
type Replay func(wanted func(*approval.Record) bool) (page []*approval.Record, more bool, _ error)

// Subscribe sends a replay and then every change that the caller may see, until something ends the subscription.
func (h *Hub) Subscribe(ctx context.Context, caller *access.Caller, req *pb.SubscribeApprovalsRequest, now timestamp.Millis, pending Replay, send func(*pb.SubscribeApprovalsResponse) error) error {
	sub, err := newSubscriber(caller, req)
	if err != nil {
		return err
	}
	// Joining comes before reading, so that a change in between is seen twice rather than never.
	if err := h.join(sub); err != nil {
		return err
	}
	defer h.drop(sub, context.Canceled)
	replay := &pb.Replay{SessionKey: sub.session, Truncated: true, ServerTime: now.Proto()}
	if !req.SkipReplay {
		page, more, err := pending(func(r *approval.Record) bool { return h.follows(sub, r) })
		if err != nil {
			return err
		}
		for _, r := range page {
			replay.Pending = append(replay.Pending, h.eventFor(sub, r))
		}
		replay.Truncated = more
	}
	if err := send(&pb.SubscribeApprovalsResponse{Message: &pb.SubscribeApprovalsResponse_Replay{Replay: replay}}); err != nil {
		return err
	}
	for {
		select {
		case <-sub.mailbox.ready:
		case <-caller.Ended().Done():
			return fault.ErrRevoked
		case <-ctx.Done():
			return ctx.Err()
		}
		events, end := sub.mailbox.take()
		for _, ev := range events {
			if caller.Revoked() {
				return fault.ErrRevoked
			}
			if err := send(h.messageFor(sub, ev)); err != nil {
				return err
			}
		}
		if end != nil {
			return end
		}
	}
}

func newSubscriber(caller *access.Caller, req *pb.SubscribeApprovalsRequest) (*subscriber, error) {
	session, err := caller.SessionKey(req.SessionKey, req.AgentId)
	switch {
	case err != nil:
		return nil, err
	case session == "" && req.SessionKey != "":
		return nil, fault.Invalid("session_key is blank")
	case slices.Contains(words.List(req.Kinds), ""):
		return nil, fault.Invalid("kinds holds an unknown value")
	case session != "" && caller.Role == access.Agent:
		return nil, fault.New(fault.Forbidden, "an agent token follows its own requests, and no session", "Leave session_key out.")
	case session != "" && !caller.IsAdmin() && (!caller.HasInbox() || caller.Runtime):
		return nil, fault.New(fault.Forbidden, "following a session needs a paired device or an admin", "Connect with a device identity.")
	}
	kinds := slices.Compact(slices.Sorted(slices.Values(req.Kinds)))
	// An agent cannot answer, so its watching must not keep a request waiting.
	passive := req.Passive || caller.Role == access.Agent
	return &subscriber{caller: caller, kinds: kinds, session: session, passive: passive, notices: req.Notices, updates: req.Updates, mailbox: newMailbox()}, nil
}

func (h *Hub) messageFor(sub *subscriber, ev *event) *pb.SubscribeApprovalsResponse {
	if ev.notice != nil {
		return &pb.SubscribeApprovalsResponse{Message: &pb.SubscribeApprovalsResponse_Notice{Notice: ev.notice}}
	}
	told := h.eventFor(sub, ev.record)
	told.Quiet = told.Quiet || h.isUpdate(sub, ev)
	return &pb.SubscribeApprovalsResponse{Message: &pb.SubscribeApprovalsResponse_Event{Event: told}}
}

func (h *Hub) eventFor(sub *subscriber, r *approval.Record) *pb.ApprovalEvent {
	if sub.session == "" {
		return &pb.ApprovalEvent{Approval: r.Snapshot(sub.caller, h.links), Quiet: r.Status == approval.Pending && (r.Suppressed || sub.asked(r))}
	}
	snapshot := r.Snapshot(nil, h.links)
	hideVoters(snapshot.Quorum)
	if snapshot.Outcome != nil {
		snapshot.Outcome.Resolver = nil
	}
	return &pb.ApprovalEvent{Approval: snapshot, SourceSessionKey: r.Source.SessionKey}
}
