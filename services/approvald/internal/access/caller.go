// Package access says who a caller is and which approvals it may see. It touches no storage.
package access

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
)

// Role is the broad sort of a caller.
type Role int

// The roles. The zero value may do nothing.
const (
	// Operator is a person's client or the approval runtime; its scopes say what it may do.
	Operator Role = iota + 1
	Agent
	Channel
	Edge
	Node
	// Auditor reads the journal and every approval, and changes nothing.
	Auditor
)

func (r Role) String() string {
	return [...]string{"unknown", "operator", "agent", "channel", "edge", "node", "auditor"}[r]
}

// The scopes of operators.
const (
	ScopeAdmin     = "operator.admin"
	ScopeApprovals = "operator.approvals"
	ScopePairing   = "operator.pairing"
	ScopeRead      = "operator.read"
	ScopeWrite     = "operator.write"
	// ScopeAudit makes a device that is no admin an Auditor, whatever else it holds.
	ScopeAudit = "operator.approvald-audit"
	ScopeTalk  = "operator.talk"
)

// Implies reports whether holding the scopes held amounts to holding wanted.
func Implies(held []string, wanted string) bool {
	return slices.Contains(held, wanted) ||
		slices.Contains(held, ScopeAdmin) && strings.HasPrefix(wanted, "operator.") ||
		slices.Contains(held, ScopeWrite) && (wanted == ScopeRead || wanted == ScopeTalk)
}

// Identity is what a person answers with: a chat account or, without a Channel, a device or a reviewer token.
type Identity struct {
	Channel string
	ID      string
}

// TokenIdentity returns the identity of a reviewer token.
func TokenIdentity(tokenID string) Identity { return Identity{ID: tokenPrefix + tokenID} }

const tokenPrefix = "token:"

// IsToken reports whether the identity is a TokenIdentity.
func (i Identity) IsToken() bool { return i.Channel == "" && strings.HasPrefix(i.ID, tokenPrefix) }

// Caller is an authenticated party. It is built from a credential, never from a request, and does not change.
type Caller struct {
	Role   Role
	Scopes []string
	// Runtime marks the approval runtime.
	Runtime bool
	// Name is the token's name, or the client's display name or id.
	Name string
	// Surface is where a verdict of this caller is said to have been given.
	Surface string

	// TokenID is set for the holder of a bearer token, and empty for a gateway connection.
	TokenID string
	// AgentID is fixed by an agent token, and Channel by a channel token.
	AgentID string
	Channel string
	// Owner is the person that the token belongs to, if any. Only with ReviewerToken does it answer as that person.
	Owner         string
	ReviewerToken bool
	// Initiators are further people on whose behalf approvald itself makes a request.
	Initiators []string

	// ConnectionID and ClientID are set for a gateway connection, and DeviceID if it proved a paired device.
	ConnectionID string
	ClientID     string
	DeviceID     string
	// UnpairedDeviceID is a key that the local backend proved without pairing. It only leads back to its own requests.
	UnpairedDeviceID string
	// ByDeviceToken marks a connection that rests on its pairing alone, without the shared token.
	ByDeviceToken bool

	// Sender is the person in a chat for whom this one call is made, if any.
	Sender Identity

	// Credential is required.
	*Credential
}

// Has reports whether the caller is an operator whose scopes imply scope.
func (c *Caller) Has(scope string) bool { return c.Role == Operator && Implies(c.Scopes, scope) }

// HasInbox reports whether reviewer lists can admit the caller itself: it is a paired device or a reviewer token.
func (c *Caller) HasInbox() bool { return c.DeviceID != "" || c.ReviewerToken }

// Identity returns what the caller answers with, which is zero for any other token and for a bare connection.
func (c *Caller) Identity() Identity {
	if c.SpeaksForSender() {
		return c.Sender
	}
	return c.ownIdentity()
}

func (c *Caller) ownIdentity() Identity {
	if c.ReviewerToken {
		return TokenIdentity(c.TokenID)
	}
	return Identity{ID: c.DeviceID}
}

// Reviewer returns the person that the caller answers as, or nothing if it is no person.
func (c *Caller) Reviewer(names Names) string { return names.ReviewerOf(c.Identity()) }

// SeesEverything reports whether the caller may read every approval.
func (c *Caller) SeesEverything() bool { return c.IsAdmin() || c.Role == Auditor && c.Sender.ID == "" }

// IsAdmin reports whether the caller may see and do everything.
func (c *Caller) IsAdmin() bool { return c.Has(ScopeAdmin) && c.Sender.ID == "" }

// Credential is the standing of whatever a caller authenticated with.
type Credential struct {
	revoked atomic.Bool
	ended   context.Context
	end     context.CancelFunc
	parts   []*Credential
}

// NewCredential returns a credential in good standing.
func NewCredential() *Credential {
	c := &Credential{}
	c.ended, c.end = context.WithCancel(context.Background())
	return c
}

// AllOf returns a credential that is revoked as soon as any of parts is. Its Ended follows theirs while ctx lasts.
func AllOf(ctx context.Context, parts ...*Credential) *Credential {
	if len(parts) == 1 {
		return parts[0]
	}
	all := NewCredential()
	all.parts = parts
	for _, part := range parts {
		stop := context.AfterFunc(part.ended, all.end)
		context.AfterFunc(ctx, func() { stop() })
	}
	return all
}

// Transaction is a write that has not yet been committed.
type Transaction interface {
	OnCommit(effect func())
	OnRollback(undo func())
}

// Revoke blocks every write that comes after tx, even in the same commit, and then ends the open calls.
func (c *Credential) Revoke(tx Transaction) {
	was := c.revoked.Swap(true)
	tx.OnRollback(func() { c.revoked.Store(was) })
	tx.OnCommit(c.end)
}

// Revoked reports whether the credential has been revoked. Writes check it inside their transaction.
func (c *Credential) Revoked() bool {
	return c.revoked.Load() || slices.ContainsFunc(c.parts, (*Credential).Revoked)
}

// Ended returns a context that is done once the revocation is on disk.
func (c *Credential) Ended() context.Context { return c.ended }
