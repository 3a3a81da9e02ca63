# The REST routes that approval-edge serves. They live here so that the protos import nothing from outside.
type: google.api.Service
config_version: 3

http:
  rules:
    - selector: approvald.v1.ApprovalService.RequestApproval
      post: /v1/approvals
      body: "*"
    - selector: approvald.v1.ApprovalService.ListApprovals
      get: /v1/approvals
    - selector: approvald.v1.ApprovalService.GetApproval
      get: /v1/approvals/{id}
    - selector: approvald.v1.ApprovalService.WaitApproval
      get: /v1/approvals/{id}/wait
    - selector: approvald.v1.ApprovalService.ResolveApproval
      post: /v1/approvals/{id}/resolve
      body: "*"
    - selector: approvald.v1.ApprovalService.ConsumeApproval
      post: /v1/approvals/{id}/consume
      body: "*"
    - selector: approvald.v1.ApprovalService.CancelApproval
      post: /v1/approvals/{id}/cancel
    - selector: approvald.v1.ApprovalService.CancelRun
      post: /v1/runs/cancel
      body: "*"
    - selector: approvald.v1.ApprovalService.ListHistory
      get: /v1/history
    - selector: approvald.v1.ApprovalService.SubscribeApprovals
      get: /v1/events

    - selector: approvald.v1.SessionService.ReportSession
      post: /v1/sessions
      body: "*"

    - selector: approvald.v1.GrantService.PreviewGrant
      post: /v1/approvals/{approval_id}/preview-grant
      body: "*"
    - selector: approvald.v1.GrantService.ListGrants
      get: /v1/grants
    - selector: approvald.v1.GrantService.RevokeGrant
      post: /v1/grants/{id}/revoke

    - selector: approvald.v1.AdminService.CreateToken
      post: /v1/tokens
      body: "*"
    - selector: approvald.v1.AdminService.ListTokens
      get: /v1/tokens
    - selector: approvald.v1.AdminService.RevokeToken
      post: /v1/tokens/{token}/revoke
    - selector: approvald.v1.AdminService.CreateInvite
      post: /v1/invites
      body: "*"
    - selector: approvald.v1.AdminService.ListInvites
      get: /v1/invites
    - selector: approvald.v1.AdminService.RevokeInvite
      post: /v1/invites/{id}/revoke
    - selector: approvald.v1.AdminService.ListReviewers
      get: /v1/reviewers
    - selector: approvald.v1.AdminService.RemoveReviewer
      delete: /v1/reviewers/{name}
