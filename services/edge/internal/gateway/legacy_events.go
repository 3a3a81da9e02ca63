package gateway

import (
	"slices"

	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// capPage marks the approval page, which follows approvals through the bridge instead.
const capPage = "approvald-page"

var legacyEventNames = []string{
	"exec.approval.requested", "exec.approval.resolved",
	"plugin.approval.requested", "plugin.approval.resolved",
	"openclaw.approval.requested", "openclaw.approval.resolved",
}

var eventPrefixes = map[approvaldv1.Kind]string{
	kindExec: "exec.approval.", kindPlugin: "plugin.approval.", kindSystemAgent: "openclaw.approval.",
}

type subscription = grpc.ServerStreamingClient[approvaldv1.SubscribeApprovalsResponse]

// inboxKinds returns the kinds whose legacy events this client can show.
func (s *socket) inboxKinds() (kinds []approvaldv1.Kind) {
	caps, client := s.params.GetCaps(), s.params.GetClient().GetId()
	if !s.hasScope(scopeApprovals) || slices.Contains(caps, capPage) {
		return nil
	}
	if slices.Contains(caps, "approvals") || client == "openclaw-control-ui" || s.hello.GetApprovalRuntime() {
		return []approvaldv1.Kind{kindExec, kindPlugin, kindSystemAgent, kindQuestion}
	}
	// The phone apps handle both kinds, though they declare a capability for neither.
	phone := client == clientIPhone || client == clientAndroid
	if slices.Contains(caps, "exec-approvals") || client == clientMac || phone {
		kinds = append(kinds, kindExec)
	}
	if slices.Contains(caps, "plugin-approvals") || client == "openclaw-tui" || phone {
		kinds = append(kinds, kindPlugin, kindQuestion)
	}
	return kinds
}

// openInbox returns a live subscription, or nil for a client that takes no legacy events.
func (s *socket) openInbox() (subscription, error) {
	kinds := s.inboxKinds()
	if len(kinds) == 0 {
		return nil, nil
	}
	inbox, err := s.approvals.SubscribeApprovals(s.ctx, &approvaldv1.SubscribeApprovalsRequest{Kinds: kinds, SkipReplay: true}, fastCodec)
	if err == nil {
		_, err = inbox.Recv()
	}
	return inbox, err
}

type resolvedEvent struct {
	ID         string  `json:"id"`
	Decision   string  `json:"decision"`
	ResolvedBy *string `json:"resolvedBy"`
	Ts         int64   `json:"ts"`
	Request    any     `json:"request"`
}

func (s *socket) followInbox(inbox subscription) {
	for {
		response, err := inbox.Recv()
		if err != nil {
			s.lostStream(err)
			return
		}
		approval := asGatewayShows(response.GetEvent().GetApproval())
		prefix, outcome := eventPrefixes[approval.GetKind()], approval.GetOutcome()
		switch reason := outcome.GetReason(); {
		case reason == approvaldv1.Reason_REASON_UNSPECIFIED:
			if !response.GetEvent().GetQuiet() {
				s.broadcast(prefix+"requested", s.requestedEvent(approval))
			}
		// A rule that settles a request later than it was made ends a prompt that clients are showing.
		case reason == approvaldv1.Reason_REASON_NO_ROUTE, reason == approvaldv1.Reason_REASON_GRANT,
			reason == approvaldv1.Reason_REASON_RULE && outcome.GetResolveTime().AsTime().Equal(approval.GetCreateTime().AsTime()):
			// Nobody was shown the request.
		default:
			event := &resolvedEvent{ID: approval.GetId(), Decision: words.Of(deny), Ts: millis(outcome.GetResolveTime()), Request: requestOf(approval)}
			if decision := words.Of(outcome.GetDecision()); decision != "" {
				event.Decision, event.ResolvedBy = decision, wire.OrNull(words.Unmarked(outcome.GetResolver().GetName()))
			}
			s.broadcast(prefix+"resolved", event)
		}
	}
}
