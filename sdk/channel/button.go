package channel

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Button is something to press. It has either a URL to open, or Data to hand back in a [Press].
type Button struct {
	Label string
	// ShortLabel is the label in at most 10 characters.
	ShortLabel string
	Action     Action
	// Decision is set for [ActionApproval], so that a channel can colour the button.
	Decision approvaldv1.Decision
	// Choice is set on an Allow always that leads to the choice of a grant, or is one. It needs no confirming dialog.
	Choice Choice
	// Marker is set on a question's choice: the number or letter that stands before it on the card, and in its labels.
	// The rest of those labels is the requester's text.
	Marker string
	// URL is set for [ActionURL] and [ActionWebApp]. Leave the button out if the platform would refuse it.
	URL string
	// Data is set for the other actions, and is at most [Worker.CallbackBytes] long.
	Data string
	// Command is what to type for the same effect. It is set for [ActionCommand], and for an [ActionApproval]
	// unless that answers a question.
	Command string
}

// Action is what a button does.
type Action string

const (
	// ActionApproval answers the card's approval.
	ActionApproval Action = "approval"
	// ActionURL opens a link.
	ActionURL Action = "url"
	// ActionWebApp opens a link inside the chat app.
	ActionWebApp Action = "web_app"
	// ActionCommand acts as if a command had been typed.
	ActionCommand Action = "command"
	// ActionCallback is the channel's own: it handles that Data itself, and does not pass it to the [Inbox].
	ActionCallback Action = "callback"
)

// Choice is what an Allow always button stands for, where it is more than the plain answer.
type Choice string

const (
	// ChoiceMenu settles nothing: it has the other choices posted, with the words for each.
	ChoiceMenu Choice = chatcard.Menu
	// ChoiceSession stores the suggested grants for the session that asked.
	ChoiceSession Choice = chatcard.Session
	// ChoiceProject stores the suggested grants for every session in the project.
	ChoiceProject Choice = chatcard.Project
	// ChoiceExact stores a grant for exactly the request.
	ChoiceExact Choice = chatcard.Exact
)

func (b Button) decides() bool { return b.Action == ActionApproval }

func (b Button) allows() bool {
	return b.decides() && b.Decision != approvaldv1.Decision_DECISION_DENY
}

// ButtonInput is a button as integrations wrote it before actions had types. Set one field beside Label.
type ButtonInput struct {
	Label  string `json:"label"`
	URL    string `json:"url,omitempty"`
	WebApp struct {
		URL string `json:"url"`
	} `json:"webApp,omitzero"`
	// Value is a command if it begins with a slash, and otherwise the data of a callback.
	Value string `json:"value,omitempty"`
}

// WithButton adds a button, given in the older form, as a typed action.
//
// A button backed by an /approve command takes the place of the card's own button for exactly that command,
// under the new label. Any other /approve, or a /deny, is refused: no approval action is ever made from text.
func (c Card) WithButton(input ButtonInput) (Card, error) {
	button := &approvaldv1.CardButton{Label: input.Label, ShortLabel: chattext.Cut(input.Label, 10)}
	set := slices.DeleteFunc([]string{input.URL, input.WebApp.URL, input.Value}, func(s string) bool { return s == "" })
	switch {
	case input.Label == "" || len(set) != 1:
		return c, errors.New("a button needs a label and exactly one of url, webApp and value")
	case input.URL != "":
		button.Action = &approvaldv1.CardButton_Url{Url: input.URL}
	case input.WebApp.URL != "":
		button.Action = &approvaldv1.CardButton_WebApp{WebApp: input.WebApp.URL}
	case c.format.IsAnswer(input.Value):
		own := slices.IndexFunc(c.Buttons, func(b Button) bool { return b.decides() && b.Command == c.format.Spell(input.Value) })
		if own < 0 {
			return c, fmt.Errorf("button %q: %q is not an answer that this card offers", input.Label, input.Value)
		}
		c.Buttons = slices.Clone(c.Buttons)
		c.Buttons[own].Label, c.Buttons[own].ShortLabel = button.GetLabel(), button.GetShortLabel()
		return c, nil
	case strings.HasPrefix(input.Value, "/"):
		button.Action, button.Data = &approvaldv1.CardButton_Command{Command: c.format.Spell(input.Value)}, chatcard.CommandPrefix+input.Value
	default:
		button.Action = &approvaldv1.CardButton_Callback{Callback: input.Value}
	}
	converted, err := c.newButton(button)
	if err != nil {
		return c, fmt.Errorf("button %q: %w", input.Label, err)
	}
	c.Buttons = append(slices.Clip(c.Buttons), converted)
	return c, nil
}

func (c Card) newButton(from *approvaldv1.CardButton) (Button, error) {
	button := Button{
		Label: from.GetLabel(), ShortLabel: from.GetShortLabel(), Data: from.GetData(), Marker: from.GetMarker(), Choice: Choice(from.GetGrantChoice()),
	}
	switch action := from.GetAction().(type) {
	case *approvaldv1.CardButton_Approval:
		button.Action, button.Decision = ActionApproval, action.Approval.GetDecision()
		button.Command = action.Approval.GetTypedCommand()
	case *approvaldv1.CardButton_Url:
		button.Action, button.URL = ActionURL, action.Url
		return button, checkLink(button.URL)
	case *approvaldv1.CardButton_WebApp:
		button.Action, button.URL = ActionWebApp, action.WebApp
		return button, checkLink(button.URL)
	case *approvaldv1.CardButton_Command:
		button.Action, button.Command = ActionCommand, action.Command
	case *approvaldv1.CardButton_Callback:
		if chatcard.IsReserved(action.Callback) {
			return Button{}, fmt.Errorf("callback data may not begin with %q, as approvald's own does", action.Callback[:3])
		}
		button.Action, button.Data = ActionCallback, action.Callback
	default:
		return Button{}, errors.New("unknown action")
	}
	if !c.format.Fits(button.Data) {
		return Button{}, fmt.Errorf("its data is longer than the platform's %d bytes", c.format.Traits.GetCallbackBytes())
	}
	return button, nil
}

func checkLink(link string) error {
	if parsed, err := url.Parse(link); err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return fmt.Errorf("%q is not an http or https link", link)
	}
	return nil
}
