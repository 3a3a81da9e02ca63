package gateway

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var approvalMethods = map[string]method{
	"approval.get":     {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: withParams(getApproval)},
	"approval.resolve": {role: roleOperator, scope: scopeApprovals, repeatable: true, multiplexed: true, handle: resolveApproval},
	"approval.history": {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: withParams(listHistory)},
}

var errApprovalNotFound = wire.Invalid("approval not found").With(wire.Object{"reason": "APPROVAL_NOT_FOUND"})

type idParams struct {
	ID wire.Text `json:"id" rule:"required"`
}

// hasIdentity is what the kind-agnostic methods ask of a caller: it is a paired device or an admin.
func (s *socket) hasIdentity() bool {
	return s.hello.GetDeviceId() != "" || s.hasScope(scopeAdmin)
}

func getApproval(c *call, p *idParams) (any, error) {
	if !c.hasIdentity() {
		return nil, errApprovalNotFound
	}
	response, err := c.approvals.GetApproval(c.ctx, &approvaldv1.GetApprovalRequest{Id: string(p.ID)})
	if err != nil {
		return nil, hidden(err, errApprovalNotFound)
	}
	return wire.Object{"approval": c.snapshot(response.GetApproval())}, nil
}

// reviewerParams is the person in a chat for whom the caller answers.
type reviewerParams struct {
	Channel   wire.Text `json:"channel" rule:"required"`
	AccountID wire.Text `json:"accountId" rule:"required"`
	SenderID  wire.Text `json:"senderId" rule:"required"`
}

func (p *reviewerParams) sender() *approvaldv1.ChatSender {
	if p == nil {
		return nil
	}
	channel := string(p.Channel)
	if p.AccountID != "default" {
		channel += "/" + string(p.AccountID)
	}
	return &approvaldv1.ChatSender{Channel: channel, SenderId: string(p.SenderID)}
}

type verdictParams struct {
	idParams
	Decision wire.Text       `json:"decision" rule:"required in=allow-once|allow-always|deny"`
	Reviewer *reviewerParams `json:"reviewer"`
}

type grantingVerdictParams struct {
	verdictParams
	GrantExpiresInDays wire.Positive `json:"grantExpiresInDays" rule:"max=3650"`
}

func (p *grantingVerdictParams) terms() *approvaldv1.GrantTerms {
	if p.GrantExpiresInDays == 0 || words.Parse[approvaldv1.Decision](string(p.Decision)) != allowAlways {
		return nil
	}
	return &approvaldv1.GrantTerms{Lifetime: durationpb.New(time.Duration(p.GrantExpiresInDays) * 24 * time.Hour)}
}

type resolveResult struct {
	Applied  bool      `json:"applied"`
	Approval *snapshot `json:"approval"`
}

func resolveApproval(c *call) (any, error) {
	var p struct {
		grantingVerdictParams
		Kind wire.Text `json:"kind" rule:"required"`
	}
	var request *approvaldv1.ResolveApprovalRequest
	if wire.DecodeParams(c.request.Params, &p) == nil {
		request = &approvaldv1.ResolveApprovalRequest{
			Id: string(p.ID), Kind: words.Parse[approvaldv1.Kind](string(p.Kind)), Decision: words.Parse[approvaldv1.Decision](string(p.Decision)),
			Grant: p.terms(), Sender: p.Reviewer.sender(),
		}
	} else {
		// A verdict without a decision is malformed, so approvald denies the record if this caller may review it.
		// One that does not say which record, or for whom, changes nothing.
		var target struct {
			idParams
			Reviewer *reviewerParams `json:"reviewer"`
		}
		if wire.PeekParams(c.request.Params, &target) != nil {
			return nil, errApprovalNotFound
		}
		request = &approvaldv1.ResolveApprovalRequest{Id: string(target.ID), Sender: target.Reviewer.sender()}
	}
	return c.forwardVerdict(request, func(response *approvaldv1.ResolveApprovalResponse, err error) (any, error) {
		if request.Grant == nil || sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_NOT_OFFERED {
			return c.resolved(response, err)
		}
		// Clients send a grant's lifetime whether or not the request stores a grant.
		plain := proto.CloneOf(request)
		plain.Grant = nil
		return deferred(func() (any, error) { return c.resolved(c.approvals.ResolveApproval(c.ctx, plain)) }), nil
	})
}

func (c *call) resolved(response *approvaldv1.ResolveApprovalResponse, err error) (any, error) {
	if err != nil {
		return nil, hidden(err, errApprovalNotFound)
	}
	if response.GetVoted() {
		return nil, stillPending(response.GetApproval())
	}
	return &resolveResult{response.GetApplied(), c.snapshot(response.GetApproval())}, nil
}

type historyParams struct {
	Cursor wire.Text     `json:"cursor" rule:"max=512"`
	Limit  wire.Positive `json:"limit" rule:"max=100"`
	Kind   wire.Text     `json:"kind" rule:"in=exec|plugin|system-agent"`
}

func listHistory(c *call, p *historyParams) (any, error) {
	response, err := c.approvals.ListHistory(c.ctx, &approvaldv1.ListHistoryRequest{
		Kind: words.Parse[approvaldv1.Kind](string(p.Kind)), PageSize: int32(cmp.Or(p.Limit, 50)), PageToken: string(p.Cursor),
	})
	if err != nil {
		return nil, err
	}
	page := wire.Object{"items": convertAll(response.GetApprovals(), c.snapshot)}
	if cursor := response.GetNextPageToken(); cursor != "" {
		page["nextCursor"] = cursor
	}
	return page, nil
}
