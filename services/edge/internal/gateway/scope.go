package gateway

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/services/edge/internal/wire"
)

type scopeKind struct {
	Kind wire.Text `json:"kind" rule:"required in=message-send|payment|external-post|standing-grant"`
}

// checkScope checks a requester's description of an action's reach against the shape of its kind.
func checkScope(scope jsontext.Value) error {
	var head scopeKind
	if err := wire.PeekParams(scope, &head); err != nil {
		return err
	}
	switch head.Kind {
	case "message-send":
		return wire.DecodeParams(scope, &struct {
			scopeKind
			Target         wire.Text     `json:"target" rule:"required max=128"`
			RecipientCount wire.Positive `json:"recipientCount" rule:"required max=1000000"`
			Recipients     []wire.Text   `json:"recipients" rule:"max=5"`
			Audience       wire.Text     `json:"audience" rule:"in=internal|external"`
		}{})
	case "payment":
		return wire.DecodeParams(scope, &struct {
			scopeKind
			Amount   wire.Text `json:"amount" rule:"required max=40"`
			Currency wire.Text `json:"currency" rule:"required max=12"`
			Target   wire.Text `json:"target" rule:"required max=128"`
		}{})
	case "external-post":
		return wire.DecodeParams(scope, &struct {
			scopeKind
			Target     wire.Text `json:"target" rule:"required max=128"`
			Visibility wire.Text `json:"visibility" rule:"required in=public|restricted"`
		}{})
	default:
		return wire.DecodeParams(scope, &struct {
			scopeKind
			Automation    wire.Text     `json:"automation" rule:"required max=128"`
			Command       wire.Text     `json:"command" rule:"required max=256"`
			ExpiresInDays wire.Positive `json:"expiresInDays" rule:"max=3650"`
		}{})
	}
}
