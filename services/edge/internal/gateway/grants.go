package gateway

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var grantMethods = map[string]method{
	"exec.approval.grants.list":   {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: withParams(listGrants)},
	"exec.approval.grants.revoke": {role: roleOperator, scope: scopeApprovals, repeatable: true, handle: withParams(revokeGrant)},
}

func listGrants(c *call, p *struct {
	Limit wire.Positive `json:"limit" rule:"max=500"`
}) (any, error) {
	response, err := c.grants.ListGrants(c.ctx, &approvaldv1.ListGrantsRequest{IncludeEnded: true, PageSize: int32(p.Limit)})
	if err != nil {
		return nil, err
	}
	return wire.Object{"grants": convertAll(response.GetGrants(), standingGrant)}, nil
}

// standingGrant fits a grant to a schema that was made for scheduled jobs: any other requester stands for a job.
func standingGrant(grant *approvaldv1.Grant) wire.Object {
	name := grant.GetSummary()
	if grant.GetJobId() != "" {
		name = strings.TrimPrefix(grant.GetRequesterName(), "job ")
	}
	return wire.Object{
		"grantId":            grant.GetId(),
		"mintedByApprovalId": grant.GetApprovalId(),
		"agentId":            cmp.Or(grant.GetAgentId(), defaultAgent),
		"cronJobId":          cmp.Or(grant.GetJobId(), grant.GetRequesterName(), "unknown"),
		"cronJobName":        wire.OrNull(cut(name, 200)),
		"command":            cut(cmp.Or(grant.GetSubject(), grant.GetSummary()), 512),
		"cwd":                wire.OrNull(cut(grant.GetCwd(), 512)),
		"createdAtMs":        millis(grant.GetCreateTime()),
		"expiresAtMs":        millisOrNull(grant.GetExpireTime()),
		"revokedAtMs":        millisOrNull(grant.GetRevokeTime()),
		"revokedBy":          wire.OrNull(cut(grant.GetRevokedBy(), 200)),
		"lastUsedAtMs":       millisOrNull(grant.GetLastUseTime()),
		"useCount":           grant.GetUseCount(),
	}
}

func millisOrNull(t *timestamppb.Timestamp) any {
	if t == nil {
		return nil
	}
	return millis(t)
}

func revokeGrant(c *call, p *struct {
	GrantID wire.Text `json:"grantId" rule:"required"`
}) (any, error) {
	response, err := c.grants.RevokeGrant(c.ctx, &approvaldv1.RevokeGrantRequest{Id: string(p.GrantID)})
	switch {
	case sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND:
		return wire.Object{"outcome": "not-found"}, nil
	case err != nil:
		return nil, err
	case response.GetApplied():
		return wire.Object{"outcome": "revoked"}, nil
	default:
		return wire.Object{"outcome": "already-revoked"}, nil
	}
}
