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
    - selector: approvald.v1.ApprovalService.ReadAttachment
      get: /v1/approvals/{id}/attachments/{index}
    - selector: approvald.v1.ApprovalService.Notify
      post: /v1/notices
      body: "*"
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
    - selector: approvald.v1.GrantService.CreateGrant
      post: /v1/grants
      body: "*"
    - selector: approvald.v1.GrantService.ListGrants
      get: /v1/grants
    - selector: approvald.v1.GrantService.RevokeGrant
      post: /v1/grants/{id}/revoke

    - selector: approvald.v1.RuleService.TestRules
      post: /v1/rules/test
      body: "*"
    - selector: approvald.v1.RuleService.ScreenAction
      post: /v1/rules/screen
      body: "*"
    - selector: approvald.v1.RuleService.ReplayRules
      post: /v1/rules/replay
      body: "*"
    - selector: approvald.v1.RuleService.SuggestRules
      get: /v1/rules/suggestions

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
    - selector: approvald.v1.AdminService.GetReviewer
      get: /v1/reviewers/{name}
    - selector: approvald.v1.AdminService.ReinstateReviewer
      post: /v1/reviewers/{name}/reinstate

    - selector: approvald.v1.PasskeyService.CreatePasskeyCode
      post: /v1/passkey-codes
      body: "*"
    - selector: approvald.v1.PasskeyService.ListPasskeys
      get: /v1/passkeys
    - selector: approvald.v1.PasskeyService.RemovePasskey
      delete: /v1/passkeys/{id}

    - selector: approvald.v1.DeviceService.WhoAmI
      get: /v1/whoami
    - selector: approvald.v1.DeviceService.ListDevices
      get: /v1/devices
    - selector: approvald.v1.DeviceService.WatchDevices
      get: /v1/device-events
    - selector: approvald.v1.DeviceService.ApprovePairing
      post: /v1/pairings/{request_id}/approve
      body: "*"
    - selector: approvald.v1.DeviceService.RejectPairing
      post: /v1/pairings/{request_id}/reject
    - selector: approvald.v1.DeviceService.RenameDevice
      post: /v1/devices/{device_id}/rename
      body: "*"
    - selector: approvald.v1.DeviceService.RemoveDevice
      delete: /v1/devices/{device_id}
    - selector: approvald.v1.DeviceService.RotateDeviceToken
      post: /v1/devices/{device_id}/rotate-token
      body: "*"
    - selector: approvald.v1.DeviceService.RevokeDeviceToken
      post: /v1/devices/{device_id}/revoke-token
      body: "*"
    - selector: approvald.v1.DeviceService.CreateSetupCode
      post: /v1/setup-codes
      body: "*"
    - selector: approvald.v1.DeviceService.GetSetupStatus
      get: /v1/setup-codes/{setup_id}

    - selector: approvald.v1.NodeService.ListNodes
      get: /v1/nodes
    - selector: approvald.v1.NodeService.GetNode
      get: /v1/nodes/{node_id}
    - selector: approvald.v1.NodeService.WatchNodes
      get: /v1/node-events
    - selector: approvald.v1.NodeService.ApproveSurface
      post: /v1/surfaces/{request_id}/approve
    - selector: approvald.v1.NodeService.RejectSurface
      post: /v1/surfaces/{request_id}/reject
    - selector: approvald.v1.NodeService.RenameNode
      post: /v1/nodes/{node_id}/rename
      body: "*"
    - selector: approvald.v1.NodeService.RemoveNode
      delete: /v1/nodes/{node_id}
    - selector: approvald.v1.NodeService.PrepareRun
      post: /v1/nodes/{node_id}/prepare
      body: "*"
    - selector: approvald.v1.NodeService.RunApproved
      post: /v1/nodes/{node_id}/run
      body: "*"
    - selector: approvald.v1.NodeService.InvokeNode
      post: /v1/nodes/{node_id}/invoke
      body: "*"
    - selector: approvald.v1.NodeService.EnqueueWork
      post: /v1/nodes/{node_id}/work
      body: "*"
    - selector: approvald.v1.NodeService.GetNodePolicy
      get: /v1/nodes/{node_id}/policy
    - selector: approvald.v1.NodeService.SetNodePolicy
      put: /v1/nodes/{node_id}/policy
      body: "*"
    - selector: approvald.v1.NodeService.GetHostPolicy
      get: /v1/host-policy
    - selector: approvald.v1.NodeService.SetHostPolicy
      put: /v1/host-policy
      body: "*"
    - selector: approvald.v1.NodeService.ListTools
      get: /v1/tools
    - selector: approvald.v1.NodeService.InvokeTool
      post: /v1/tools/{name}/invoke
      body: "*"

    - selector: approvald.v1.ChannelService.ListChannels
      get: /v1/channels

    - selector: approvald.v1.AuditService.ListJournal
      get: /v1/journal
    - selector: approvald.v1.AuditService.ExportJournal
      get: /v1/journal/export
    - selector: approvald.v1.AuditService.GetJournalKey
      get: /v1/journal/key

    - selector: approvald.v1.JobService.CreateJob
      post: /v1/jobs
      body: "*"
    - selector: approvald.v1.JobService.ListJobs
      get: /v1/jobs
    - selector: approvald.v1.JobService.GetJob
      get: /v1/jobs/{id}
    - selector: approvald.v1.JobService.UpdateJob
      put: /v1/jobs/{id}
      body: "*"
    - selector: approvald.v1.JobService.SetJobEnabled
      post: /v1/jobs/{id}/enabled
      body: "*"
    - selector: approvald.v1.JobService.DeleteJob
      delete: /v1/jobs/{id}
    - selector: approvald.v1.JobService.RunJob
      post: /v1/jobs/{id}/run
      body: "*"
    - selector: approvald.v1.JobService.ListJobRuns
      get: /v1/job-runs
    - selector: approvald.v1.JobService.WatchJobs
      get: /v1/job-events

    - selector: approvald.v1.InboxService.SendMessage
      post: /v1/inbox
      body: "*"
    - selector: approvald.v1.InboxService.ListMessages
      get: /v1/inbox
    - selector: approvald.v1.InboxService.AckMessages
      post: /v1/inbox/ack
      body: "*"

    - selector: approvald.v1.SkillService.ListSkills
      get: /v1/skills
