package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
)

// Requester is who asked. Only ConnectionID is not stored.
type Requester struct {
	TokenID      string
	DeviceID     string
	ClientID     string
	ConnectionID string
}

// Requester returns the caller as a requester.
func (c *Caller) Requester() Requester {
	return Requester{TokenID: c.TokenID, DeviceID: cmp.Or(c.DeviceID, c.UnpairedDeviceID), ClientID: c.ClientID, ConnectionID: c.ConnectionID}
}

// Key names the requester by its token, else its device, else its connection; never by a client's name.
func (r Requester) Key() string {
	switch {
	case r.TokenID != "":
		return "token:" + r.TokenID
	case r.DeviceID != "":
		return DeviceKey(r.DeviceID)
	}
	return "connection:" + r.ConnectionID
}

// IsConnection reports whether the requester is neither a token nor a device, and so is known only while its connection lasts.
func (r Requester) IsConnection() bool { return r.TokenID == "" && r.DeviceID == "" }

// Is reports whether the caller is this requester.
func (r Requester) Is(c *Caller) bool {
	switch {
	case c.Sender.ID != "":
		return false
	case r.TokenID != "":
		return r.TokenID == c.TokenID
	case r.DeviceID != "":
		return r.DeviceID == c.Requester().DeviceID
	}
	return r.ConnectionID != "" && r.ConnectionID == c.ConnectionID
}

// A viewer key names some who may review: one device, one reviewer's devices and chat accounts, a group, or every device.
const everyDevice = "devices"

// DeviceKey is the viewer key of one device.
func DeviceKey(id string) string { return "device:" + id }

// ReviewerKey is the viewer key of one reviewer.
func ReviewerKey(name string) string { return "reviewer:" + name }

// ReviewerOfKey returns the name in a ReviewerKey, and false for any other viewer key.
func ReviewerOfKey(key string) (string, bool) { return strings.CutPrefix(key, ReviewerKey("")) }

// Consent is what a record says about who may review it.
type Consent struct {
	Requester Requester
	// Reviewers holds viewer keys. Nil is no list; an empty list admits only admins.
	Reviewers []string
	// Channels are the channels that the record was routed to.
	Channels []string
}

// Viewers returns the keys of those who may review the record, beside admins.
func (c Consent) Viewers() []string {
	switch {
	case c.Reviewers != nil:
		return c.Reviewers
	case c.Requester.TokenID != "":
		return []string{everyDevice}
	case c.Requester.DeviceID != "":
		return []string{DeviceKey(c.Requester.DeviceID)}
	}
	return nil
}

// ViewerKeys returns the keys that admit a device or a reviewer token.
func (c *Caller) ViewerKeys(names Names) []string {
	if !c.HasInbox() || !c.Has(ScopeApprovals) {
		return nil
	}
	keys := []string{everyDevice}
	if c.DeviceID != "" {
		keys = append(keys, DeviceKey(c.DeviceID))
	}
	return append(keys, KeysOf(names.ReviewerOf(c.ownIdentity()), names)...)
}

// Purpose is what a caller wants with a record. The purposes differ only for callers without a device.
type Purpose int

const (
	// Read is get, history and session streams.
	Read Purpose = iota
	// Resolve is a verdict.
	Resolve
	// Inbox is lists, events, waiting and the legacy methods.
	Inbox
)

// Names tells which reviewer an identity belongs to, if any, and which groups a person is in.
type Names interface {
	ReviewerOf(identity Identity) string
	GroupsOf(person string) []string
	// Canonical returns the person whose address a name is, or else the name.
	Canonical(name string) string
}

// Admits reports whether the caller may review the record for a purpose.
func (c Consent) Admits(caller *Caller, purpose Purpose, names Names) bool {
	if caller.Revoked() {
		return false
	}
	if caller.Sender.ID != "" {
		if !slices.Contains(c.Channels, caller.Sender.Channel) || !c.Lists(names.ReviewerOf(caller.Sender), names) {
			return false
		}
		if caller.Role == Channel {
			return caller.Channel == caller.Sender.Channel
		}
	}
	switch {
	case caller.Role == Auditor:
		return purpose == Read
	case !caller.Has(ScopeApprovals):
		return false
	case caller.Has(ScopeAdmin):
		return true
	case caller.Runtime:
		return purpose != Read
	case !caller.HasInbox():
		return purpose == Inbox && c.Reviewers == nil && c.Requester.Is(caller)
	}
	viewers := c.Viewers()
	return slices.ContainsFunc(caller.ViewerKeys(names), func(key string) bool {
		return slices.Contains(viewers, key)
	})
}

// SpeaksForSender reports whether the caller is believed about who answered in a chat.
// For any other, a sender only narrows what it may do.
func (c *Caller) SpeaksForSender() bool {
	return c.Sender.ID != "" && (c.Role == Channel || c.Runtime || c.Has(ScopeAdmin))
}

// Person returns the best name for whoever is behind a caller, fit to be shown: the reviewer's, else the token's,
// else the one that the client gave itself, marked as such.
func (c *Caller) Person(names Names) string {
	if reviewer := c.Reviewer(names); reviewer != "" {
		return sanitize.Escape(reviewer)
	}
	if c.TokenID != "" {
		return c.Name
	}
	return words.ClientName(sanitize.Line(c.Name))
}
