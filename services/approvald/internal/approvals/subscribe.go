package approvals

import (
	"context"
	"slices"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
)

const maxReplay = 1000

// Subscribe sends a replay and then every change that the caller may see, until something ends the subscription.
func (s *Service) Subscribe(ctx context.Context, caller *access.Caller, req *pb.SubscribeApprovalsRequest, send func(*pb.SubscribeApprovalsResponse) error) error {
	sub, err := newSubscriber(caller, req)
	if err != nil {
		return err
	}
	// Joining comes before reading, so that a change in between is seen twice rather than never.
	if err := s.join(sub); err != nil {
		return err
	}
	defer s.hub.drop(sub, context.Canceled)
	replay, err := s.replay(sub, req.SkipReplay)
	if err != nil {
		return err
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
			if err := send(&pb.SubscribeApprovalsResponse{Message: &pb.SubscribeApprovalsResponse_Event{Event: s.eventFor(sub, ev.record, ev.suppressed)}}); err != nil {
				return err
			}
		}
		if end != nil {
			return end
		}
	}
}

func newSubscriber(caller *access.Caller, req *pb.SubscribeApprovalsRequest) (*subscriber, error) {
	session, err := sessions.Normalize(caller, req.SessionKey, req.AgentId)
	switch {
	case err != nil:
		return nil, err
	case session == "" && req.SessionKey != "":
		return nil, fault.Invalid("session_key is blank")
	case slices.Contains(words.List(req.Kinds), ""):
		return nil, fault.Invalid("kinds holds an unknown value")
	case session != "" && !caller.IsAdmin() && (caller.DeviceID == "" || caller.Runtime):
		return nil, fault.New(fault.Forbidden, "following a session needs a paired device or an admin", "Connect with a device identity.")
	}
	kinds := slices.Compact(slices.Sorted(slices.Values(req.Kinds)))
	return &subscriber{caller: caller, kinds: kinds, session: session, passive: req.Passive, mailbox: newMailbox()}, nil
}

func (s *Service) replay(sub *subscriber, skip bool) (*pb.Replay, error) {
	replay := &pb.Replay{SessionKey: sub.session, Truncated: true, ServerTime: s.now().wall.Proto()}
	if skip {
		return replay, nil
	}
	page, more, err := s.pendingPage(maxReplay, func(e *entry) bool { return s.follows(sub, e.record) })
	for _, e := range page {
		replay.Pending = append(replay.Pending, s.eventFor(sub, e.record, e.suppressed))
	}
	replay.Truncated = more
	return replay, err
}

func (s *Service) eventFor(sub *subscriber, r *Record, suppressed bool) *pb.ApprovalEvent {
	if sub.session == "" {
		return &pb.ApprovalEvent{Approval: s.Snapshot(r, sub.caller), Quiet: r.Status == statusPending && (suppressed || sub.asked(r))}
	}
	approval := s.Snapshot(r, nil)
	if r.Outcome != nil {
		approval.Outcome = withResolver(r.Outcome, nil)
	}
	return &pb.ApprovalEvent{Approval: approval, SourceSessionKey: r.Source.SessionKey}
}
