package slackbot

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/sdk/channel"
)

// eventCallback is the part of an event of the Events API that matters here.
type eventCallback struct {
	ID string `json:"event_id"`
	// Team is the installation's, or the sender's: Slack's documentation has it both ways.
	Team           string `json:"team_id"`
	SharedOutwards bool   `json:"is_ext_shared_channel"`
	Event          struct {
		Type, Subtype, Channel, User, Team, Text, TS string

		UserTeam string `json:"user_team"`
		BotID    string `json:"bot_id"`
		ThreadTS string `json:"thread_ts"`
	} `json:"event"`
}

// senderTeam is empty if the sender could be of any workspace.
func (e eventCallback) senderTeam() string {
	if e.SharedOutwards {
		return e.Event.UserTeam
	}
	return cmp.Or(e.Event.UserTeam, e.Event.Team, e.Team)
}

// message passes on what a person writes to the app. Talk in a channel is never an answer, even under a card.
func (d *dispatcher) message(ctx context.Context, in eventCallback) {
	event := in.Event
	// Any other subtype is an edit, a deletion or the like. This one is a reply with "Also send as direct message" ticked.
	written := event.Type == "message" && event.BotID == "" && (event.Subtype == "" || event.Subtype == "thread_broadcast")
	chat := chatOf(event.Channel, event.User)
	if !written || chat.Shared || !d.events.add(in.ID) || !d.admits(ctx, in.senderTeam(), origin{user: event.User}) {
		return
	}
	message := channel.Message{Chat: chat, SenderID: event.User, Text: asTyped(event.Text), Event: origin{thread: event.ThreadTS}}
	if sinceEpoch, err := time.ParseDuration(event.TS + "s"); err == nil {
		message.Time = time.Unix(0, 0).Add(sinceEpoch)
	}
	if event.ThreadTS != "" {
		message.RepliesTo = locator{Channel: event.Channel, TS: event.ThreadTS}.receipt().MessageKey
	}
	d.inTurn(event.User, func() { d.inbox.Message(ctx, message) })
}

// rememberedEvents outlasts the five minutes for which Slack repeats an event, at any rate at which people write.
const rememberedEvents = 4096

// seenEvents holds the ids of the latest events. Only the socket's loop uses it.
type seenEvents []string

// add is false for an event that Slack has sent before.
func (s *seenEvents) add(id string) bool {
	if slices.Contains(*s, id) {
		return false
	}
	*s = append((*s)[max(0, len(*s)-rememberedEvents):], id)
	return true
}

var (
	// reference is a link, a mention or a channel: "<target>" or "<target|label>".
	reference = regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`)
	// Slack writes emoji by name. Those that agree have to be put back, or a thumbs-up under a card would deny it.
	spelled = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">",
		":+1:", "👍", ":thumbsup:", "👍", ":ok_hand:", "👌", ":white_check_mark:", "✅", ":heavy_check_mark:", "✔",
		":ballot_box_with_check:", "☑", ":ok:", "🆗", ":rocket:", "🚀", ":100:", "💯", ":pray:", "🙏",
		":skin-tone-2:", "🏻", ":skin-tone-3:", "🏼", ":skin-tone-4:", "🏽", ":skin-tone-5:", "🏾", ":skin-tone-6:", "🏿")
)

// asTyped undoes Slack's escaping, so that a note reaches the agent as it was written.
func asTyped(text string) string {
	return spelled.Replace(reference.ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		target, label := parts[1], parts[2]
		switch {
		case strings.HasPrefix(target, "!"):
			return "@" + strings.TrimPrefix(cmp.Or(label, target[1:]), "@")
		case label == "":
			return target
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
			return target[:1] + label
		case strings.HasSuffix(target, label): // Slack made a link of "example.com" or "main.py"
			return label
		}
		return label + " (" + target + ")"
	}))
}
