package access

import (
	"cmp"
	"slices"
	"strings"
)

// Maker is whoever gave a grant, which holds only as long as they could give it again. It is stored with the grant.
type Maker struct {
	// Reviewer is the person's name, if they had one.
	Reviewer string `json:"reviewer"`
	// Channel and ID are its Identity. ID is empty for a token that is no person's, and where the ledger never had it.
	Channel string `json:"channel"`
	ID      string `json:"id"`
	// Unrestricted marks an admin or the approval runtime, whom no route limits.
	Unrestricted bool `json:"unrestricted"`
	// Credentials holds a DeviceKey or TokenNameKey for each credential whose revocation ends the grant.
	Credentials []string `json:"credentials"`
}

// The names under which a socket's handshake tokens count, whichever token of that role it presented.
const (
	SharedTokenName  = "gateway"
	RuntimeTokenName = "runtime"
)

// TokenNameKey stands for a token by its name, which a generated token keeps when its secret is rotated.
func TokenNameKey(name string) string { return "token-name:" + name }

// Maker returns the caller as the maker of a grant.
func (c *Caller) Maker(names Names) Maker {
	identity := c.Identity()
	maker := Maker{
		Reviewer: names.ReviewerOf(identity), Channel: identity.Channel, ID: identity.ID,
		Unrestricted: !c.SpeaksForSender() && (c.Has(ScopeAdmin) || c.Runtime),
	}
	switch {
	case c.TokenID != "":
		maker.Credentials = []string{TokenNameKey(c.Name)}
	case c.DeviceID != "":
		maker.Credentials = []string{DeviceKey(c.DeviceID)}
	default:
		maker.Credentials = []string{TokenNameKey(SharedTokenName)}
	}
	if c.Runtime && c.TokenID == "" {
		maker.Credentials = append(maker.Credentials, TokenNameKey(RuntimeTokenName))
	}
	return maker
}

// IsOn reports whether the device or chat account that gave the grant is still the same person's.
func (m Maker) IsOn(roster Roster) bool {
	switch {
	case m.Reviewer == "":
		return true
	case m.ID != "":
		return roster.ReviewerOf(Identity{m.Channel, m.ID}) == m.Reviewer
	}
	return slices.ContainsFunc(roster.identities[m.Reviewer], func(identity Identity) bool {
		return m.Channel == "" || m.Channel == identity.Channel
	})
}

// MayReview reports whether the maker would be admitted to a request with this consent.
func (m Maker) MayReview(consent Consent, names Names) bool {
	name := cmp.Or(m.Reviewer, names.ReviewerOf(Identity{m.Channel, m.ID}))
	return m.Unrestricted || consent.Lists(name, names) || slices.ContainsFunc(consent.Viewers(), func(key string) bool {
		return m.Channel == "" && (key == everyDevice || slices.Contains(m.Credentials, key))
	})
}

// RequesterOfKey undoes Requester.Key for a token or a device.
func RequesterOfKey(key string) Requester {
	if id, isDevice := DeviceOfKey(key); isDevice {
		return Requester{DeviceID: id}
	}
	return Requester{TokenID: strings.TrimPrefix(key, "token:")}
}

// DeviceOfKey returns the id in a DeviceKey, and false for any other key.
func DeviceOfKey(key string) (string, bool) { return strings.CutPrefix(key, DeviceKey("")) }
