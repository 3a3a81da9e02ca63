package gateway

import (
	"strings"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var legacyMethods = map[string]method{
	"exec.approval.request":      {role: roleOperator, scope: scopeApprovals, multiplexed: true, handle: withParams(requestExec)},
	"exec.approval.get":          {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: withParams(getExec)},
	"exec.approval.list":         {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: listPending(kindExec)},
	"exec.approval.waitDecision": {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: waitDecision(kindExec)},
	"exec.approval.resolve":      {role: roleOperator, scope: scopeApprovals, handle: withParams(resolveExec)},

	"plugin.approval.request":      {role: roleOperator, scope: scopeApprovals, multiplexed: true, handle: withParams(requestPlugin)},
	"plugin.approval.list":         {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: listPending(kindPlugin)},
	"plugin.approval.waitDecision": {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: waitDecision(kindPlugin)},
	"plugin.approval.resolve":      {role: roleOperator, scope: scopeApprovals, handle: withParams(resolvePlugin)},

	"openclaw.approval.list": {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: listPending(kindSystemAgent)},
}

// Clients match the wording of these.
var (
	errLegacyNotFound = wire.Invalid("unknown or expired approval id").With(wire.Object{
		"reason": "APPROVAL_NOT_FOUND", "remediation": "List the pending approvals, or have the agent ask again.",
	})
	errWaitNotFound    = wire.Invalid("approval expired or not found")
	errAmbiguousPrefix = wire.Invalid("ambiguous approval id prefix; use the full id")
	errAlreadyResolved = wire.Invalid("approval already resolved").With(wire.Object{"reason": "APPROVAL_ALREADY_RESOLVED"})
)

func lookupError(kind approvaldv1.Kind, err error) error {
	switch {
	case sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_AMBIGUOUS_ID:
		return hidden(err, errLegacyNotFound)
	case kind == kindExec:
		return errAmbiguousPrefix
	default:
		return errLegacyNotFound
	}
}

func (p *idParams) trimmedID() string { return strings.TrimSpace(string(p.ID)) }

func getExec(c *call, p *idParams) (any, error) {
	response, err := c.gateway.FindLegacyApproval(c.ctx, &approvaldv1.FindLegacyApprovalRequest{Id: p.trimmedID(), Kind: kindExec})
	if err != nil {
		return nil, lookupError(kindExec, err)
	}
	approval := response.GetApproval()
	if approval.GetStatus() != approvaldv1.Status_STATUS_PENDING {
		return nil, errLegacyNotFound
	}
	exec, offered := approval.GetPresentation().GetExec(), offerOf(approval.GetPresentation())
	return wire.Object{
		"id": approval.GetId(), "commandText": exec.GetCommand(), "commandPreview": wire.OrNull(exec.GetPreview()),
		"allowedDecisions": offered.AllowedDecisions, "host": wire.OrNull(exec.GetHost()), "nodeId": wire.OrNull(exec.GetNodeId()),
		"agentId": offered.AgentID, "expiresAtMs": millis(approval.GetExpireTime()),
	}, nil
}

func listPending(kind approvaldv1.Kind) handler {
	return func(c *call) (any, error) {
		var entries []*legacyEntry
		request := &approvaldv1.ListApprovalsRequest{Kind: kind, PageSize: 1000}
		if kind == kindPlugin {
			request.Kind = approvaldv1.Kind_KIND_UNSPECIFIED // questions are listed with them
		}
		for {
			page, err := c.approvals.ListApprovals(c.ctx, request)
			if err != nil {
				return nil, err
			}
			for _, approval := range convertAll(page.GetApprovals(), withoutQuestion) {
				if approval.GetKind() == kind {
					entries = append(entries, entryOf(approval))
				}
			}
			request.PageToken = page.GetNextPageToken()
			if request.PageToken == "" {
				return entries, nil
			}
		}
	}
}

// verdict is what a requester is told. Only a reviewer's answer is a decision; everything else is null.
type verdict struct {
	ID             string  `json:"id"`
	Decision       *string `json:"decision"`
	CreatedAtMs    int64   `json:"createdAtMs"`
	ExpiresAtMs    int64   `json:"expiresAtMs"`
	TerminalReason string  `json:"terminalReason,omitzero"`
}

func verdictOf(approval *approvaldv1.Approval) *verdict {
	return &verdict{
		ID: approval.GetId(), Decision: wire.OrNull(words.Of(decisionOf(approval))),
		CreatedAtMs: millis(approval.GetCreateTime()), ExpiresAtMs: millis(approval.GetExpireTime()),
	}
}

func decisionOf(approval *approvaldv1.Approval) approvaldv1.Decision {
	if approval.GetOutcome().GetReason() == approvaldv1.Reason_REASON_NO_ROUTE {
		return approvaldv1.Decision_DECISION_UNSPECIFIED
	}
	return approval.GetOutcome().GetDecision()
}

func waitDecision(kind approvaldv1.Kind) handler {
	return withParams(func(c *call, p *idParams) (any, error) {
		response, err := c.approvals.WaitApproval(c.ctx, &approvaldv1.WaitApprovalRequest{Id: p.trimmedID(), Kind: kind})
		if err != nil {
			return nil, hidden(err, errWaitNotFound)
		}
		v := verdictOf(response.GetApproval())
		v.TerminalReason = reasonName(response.GetApproval().GetOutcome().GetReason())
		return v, nil
	})
}

func resolveExec(c *call, p *grantingVerdictParams) (any, error) {
	return c.resolveLegacy(kindExec, &p.verdictParams, p.terms())
}

func resolvePlugin(c *call, p *verdictParams) (any, error) {
	return c.resolveLegacy(kindPlugin, p, nil)
}

func (c *call) resolveLegacy(kind approvaldv1.Kind, p *verdictParams, terms *approvaldv1.GrantTerms) (any, error) {
	decision := words.Parse[approvaldv1.Decision](string(p.Decision))
	response, err := c.gateway.ResolveLegacyApproval(c.ctx, &approvaldv1.ResolveLegacyApprovalRequest{
		Id: p.trimmedID(), Kind: kind, Decision: decision, Grant: terms, Sender: p.Reviewer.sender(),
	})
	switch {
	case sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_OFFERED:
		return nil, notOffered(kind, decision, sdk.Detail(err, "offered"))
	case err != nil:
		return nil, lookupError(kind, err)
	case response.GetApproval().GetStatus() == approvaldv1.Status_STATUS_PENDING:
		return nil, stillPending(response.GetApproval())
	case decisionOf(response.GetApproval()) != decision:
		return nil, errAlreadyResolved
	}
	return okPayload, nil
}

func notOffered(kind approvaldv1.Kind, decision approvaldv1.Decision, offered string) error {
	fault := wire.Invalid("%s is not on offer for this approval", words.Of(decision))
	if kind == kindExec && decision == allowAlways {
		return fault.With(wire.Object{"reason": "APPROVAL_ALLOW_ALWAYS_UNAVAILABLE"})
	}
	return fault.With(wire.Object{"allowedDecisions": strings.Split(offered, ",")})
}
