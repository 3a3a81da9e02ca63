package view

import (
	"context"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// PreviewGrant says in plain words what allow-always with these terms would cover.
func PreviewGrant(ctx context.Context, client *sdk.Client, approval *approvaldv1.Approval, terms *approvaldv1.GrantTerms) (string, error) {
	if approval.GetPresentation().GetGrantOffer() == nil {
		return "The requester remembers this answer by its own rules. approvald stores no grant and cannot revoke it.", nil
	}
	resp, err := client.Grants().PreviewGrant(ctx, &approvaldv1.PreviewGrantRequest{ApprovalId: approval.GetId(), Terms: terms})
	return resp.GetSummary(), err
}
