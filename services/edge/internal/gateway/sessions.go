package gateway

import (
	"cmp"
	"strings"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	sessionEvent = "session.approval"
	defaultAgent = "main"
)

var sessionMethods = map[string]method{
	"sessions.messages.subscribe":   {role: roleOperator, scope: scopeRead, repeatable: true, ordered: true, handle: withParams(subscribeSession)},
	"sessions.messages.unsubscribe": {role: roleOperator, scope: scopeRead, repeatable: true, ordered: true, handle: withParams(unsubscribeSession)},
}

type sessionParams struct {
	Key     wire.Text `json:"key" rule:"required"`
	AgentID wire.Text `json:"agentId"`
}

// keys returns the session's key as replies name it, and the key of its stream. They differ only for "global".
func (p *sessionParams) keys() (answer, followed string, err error) {
	key := strings.ToLower(strings.TrimSpace(string(p.Key)))
	if key == "" {
		return "", "", wire.Invalid("key is blank")
	}
	followed = key
	if key != "unknown" && !strings.HasPrefix(key, "agent:") {
		followed = "agent:" + cmp.Or(strings.ToLower(strings.TrimSpace(string(p.AgentID))), defaultAgent) + ":" + key
	}
	if key == "global" {
		return key, followed, nil
	}
	return followed, followed, nil
}

func unsubscribeSession(c *call, p *sessionParams) (any, error) {
	answer, key, err := p.keys()
	if err != nil {
		return nil, err
	}
	c.cancelStream(streamKey{name: key})
	return wire.Object{"subscribed": false, "key": answer}, nil
}

func subscribeSession(c *call, p *struct {
	sessionParams
	IncludeApprovals bool `json:"includeApprovals"`
}) (any, error) {
	answer, key, err := p.keys()
	if err != nil {
		return nil, err
	}
	reply := wire.Object{"subscribed": true, "key": answer}
	if !p.IncludeApprovals {
		// There are no transcripts here, so such a subscription has nothing to carry.
		c.cancelStream(streamKey{name: key})
		return reply, nil
	}
	if !c.hasScope(scopeApprovals) || !c.hasIdentity() {
		return nil, wire.Invalid("includeApprovals needs operator.admin, or a paired device with operator.approvals")
	}
	st, err := c.openStream(streamKey{name: key})
	if err != nil {
		return nil, err
	}
	return deferred(func() (any, error) {
		events, err := c.approvals.SubscribeApprovals(st.ctx, &approvaldv1.SubscribeApprovalsRequest{SessionKey: key})
		var first *approvaldv1.SubscribeApprovalsResponse
		if err == nil {
			first, err = events.Recv()
		}
		if err != nil {
			c.dropStream(st)
			return nil, err
		}
		replay := first.GetReplay()
		reply["approvalReplay"] = wire.Object{
			"sessionKey": replay.GetSessionKey(), "updatedAtMs": millis(replay.GetServerTime()), "truncated": replay.GetTruncated(),
			"approvals": convertAll(replay.GetPending(), func(event *approvaldv1.ApprovalEvent) *snapshot {
				view := c.snapshot(event.GetApproval())
				view.SourceSessionKey = event.GetSourceSessionKey()
				return view
			}),
		}
		s, sessionKey := c.socket, replay.GetSessionKey()
		return followed{reply, func() { s.followSession(st, sessionKey, events) }}, nil
	}), nil
}

func (s *socket) followSession(st *stream, key string, events subscription) {
	for {
		response, err := events.Recv()
		if err != nil {
			if st.ctx.Err() == nil {
				s.lostStream(err)
			}
			return
		}
		view := s.snapshot(response.GetEvent().GetApproval())
		phase, updated := "pending", view.CreatedAtMs
		if view.ResolvedAtMs != 0 {
			phase, updated = "terminal", view.ResolvedAtMs
		}
		s.broadcastOn(st, sessionEvent, wire.Object{
			"sessionKey": key, "sourceSessionKey": response.GetEvent().GetSourceSessionKey(),
			"updatedAtMs": updated, "phase": phase, "approval": view,
		})
	}
}
