package journal

import (
	"slices"
	"strings"
)

// Type says what sort of change an entry records, as "<what>.<how>". docs/audit.md lists them.
type Type string

// Service is the subject of the entries about approvald as a whole.
const Service = "approvald"

// types is every type, in the order below.
var types []Type

func define(name Type) Type {
	types = append(types, name)
	return name
}

// The types of entries.
var (
	ApprovalRequested = define("approval.requested")
	ApprovalRerouted  = define("approval.rerouted")
	ApprovalVoted     = define("approval.voted")
	ApprovalRecounted = define("approval.recounted")
	ApprovalRaised    = define("approval.raised")
	ApprovalEscalated = define("approval.escalated")
	ApprovalAllowed   = define("approval.allowed")
	ApprovalDenied    = define("approval.denied")
	ApprovalExpired   = define("approval.expired")
	ApprovalCancelled = define("approval.cancelled")
	ApprovalConsumed  = define("approval.consumed")
	ApprovalWithdrawn = define("approval.withdrawn")
	ApprovalReplaced  = define("approval.replaced")

	NoticeSent = define("notice.sent")

	GrantCreated = define("grant.created")
	GrantRevoked = define("grant.revoked")

	SessionReported = define("session.reported")

	TokenCreated = define("token.created")
	TokenRotated = define("token.rotated")
	TokenRemoved = define("token.removed")
	TokenRevoked = define("token.revoked")
	TokenExpired = define("token.expired")

	InviteCreated  = define("invite.created")
	InviteRedeemed = define("invite.redeemed")
	InviteRevoked  = define("invite.revoked")

	ReviewerEnrolled   = define("reviewer.enrolled")
	ReviewerRemoved    = define("reviewer.removed")
	ReviewerReinstated = define("reviewer.reinstated")
	ReviewerSignedIn   = define("reviewer.signed-in")
	ReviewerRefused    = define("reviewer.refused")
	ReviewerSignedOut  = define("reviewer.signed-out")

	PasskeyCodeCreated = define("passkey.code-created")
	PasskeyAdded       = define("passkey.added")
	PasskeyRemoved     = define("passkey.removed")

	DevicePaired       = define("device.paired")
	DeviceRejected     = define("device.rejected")
	DeviceRenamed      = define("device.renamed")
	DeviceRemoved      = define("device.removed")
	DeviceSignedOut    = define("device.signed-out")
	DeviceExpired      = define("device.expired")
	DeviceTokenRotated = define("device.token-rotated")
	DeviceTokenRevoked = define("device.token-revoked")

	SetupCodeCreated  = define("setup-code.created")
	SetupCodeRedeemed = define("setup-code.redeemed")

	NodeRequested    = define("node.requested")
	NodeWithdrawn    = define("node.withdrawn")
	NodeApproved     = define("node.approved")
	NodeRejected     = define("node.rejected")
	NodeRenamed      = define("node.renamed")
	NodeRemoved      = define("node.removed")
	NodeWorkQueued   = define("node.work-queued")
	NodeActionQueued = define("node.action-queued")
	NodePolicySent   = define("node.policy-sent")

	HostPolicySet = define("host.policy-set")

	PushSubscribed   = define("push.subscribed")
	PushUnsubscribed = define("push.unsubscribed")

	WebhookAdded   = define("webhook.added")
	WebhookRemoved = define("webhook.removed")

	ServiceStarted      = define("service.started")
	ServiceReloaded     = define("service.reloaded")
	ServiceBackedUp     = define("service.backed-up")
	ServiceMoved        = define("service.moved")
	ServiceRestored     = define("service.restored")
	RevocationsReplayed = define("service.revocations-replayed")
	ServiceHeld         = define("service.held")
	ServiceConfirmed    = define("service.confirmed")

	JournalPruned = define("journal.pruned")
)

// families returns the parts of the types before their dots.
func families() (names []string) {
	for _, known := range types {
		name, _, _ := strings.Cut(string(known), ".")
		names = append(names, name)
	}
	return slices.Compact(names)
}
