package access

import (
	"cmp"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// Actor is who made a change, as the journal names them.
type Actor struct {
	// Kind is "token", "device", "channel", "runtime", "client", "job" or "system".
	Kind    string
	ID      string
	Name    string
	Surface string
	// Via is the token or client on whose word a person in a chat is named.
	Via string
}

// System is approvald itself.
var System = Actor{Kind: "system", Name: "approvald"}

// Actor returns the caller as an actor.
func (c *Caller) Actor(names Names) Actor {
	actor := Actor{Name: c.Person(names), Surface: c.Surface}
	switch {
	case c.SpeaksForSender():
		speaker := *c
		speaker.Sender = Identity{}
		actor.Kind, actor.Via = "channel", speaker.Person(names)
		actor.Surface = sanitize.Line(c.Sender.Channel)
		actor.ID = actor.Surface + ":" + sanitize.Line(c.Sender.ID)
	case c.Requester().JobID() != "":
		actor.Kind, actor.ID = "job", c.Requester().JobID()
	case c.TokenID != "":
		actor.Kind, actor.ID = "token", c.TokenID
	case c.DeviceID != "":
		actor.Kind, actor.ID = "device", c.DeviceID
	case c.Runtime:
		actor.Kind, actor.ID = "runtime", c.ClientID
	default:
		actor.Kind, actor.ID = "client", c.ClientID
	}
	return actor
}

// ActingFor returns the caller as it stands for a person in a chat, if the call names one.
func (c *Caller) ActingFor(sender *pb.ChatSender, names Names) (*Caller, error) {
	if sender == nil && c.Role != Channel {
		return c, nil
	}
	if sender.GetSenderId() == "" {
		return nil, fault.Invalid("sender.sender_id is required")
	}
	acting := *c
	acting.Sender = Identity{Channel: cmp.Or(c.Channel, sender.Channel), ID: sender.SenderId}
	if c.Role == Channel && names.ReviewerOf(acting.Sender) == "" {
		return nil, fault.New(fault.NotAReviewer, "the sender is not a reviewer of "+c.Channel,
			"An admin can run `approvalctl invite NAME`, or list the sender's id in the configuration.")
	}
	return &acting, nil
}
