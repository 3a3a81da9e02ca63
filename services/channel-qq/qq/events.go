package qq

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"
)

// Origin says who did something, and where.
type Origin struct {
	Chat Chat
	// User is a user_openid in a private chat and a member_openid in a group. One person's two ids may differ.
	User string
	// ReplyTarget lets the bot reply.
	ReplyTarget ReplyTarget
}

// Event is a Said, a Press or an Added.
type Event interface {
	// key is the same for an event and its repeats.
	key() string
	origin() Origin
}

// Said is a message to the bot.
type Said struct {
	Origin
	// Text is trimmed, and has no leading mention.
	Text string
	// Time is zero if QQ gave none that could be read.
	Time time.Time
	// Overheard is set if the group passes on all its messages and this one does not name the bot.
	Overheard bool
}

// Press is a tap on a callback button. QQ does not say on which message.
type Press struct {
	Origin
	ID   string
	Data string
}

// Added means that someone added the bot as a friend, or to a group.
type Added struct{ Origin }

func (o Origin) key() string    { return o.ReplyTarget.ID }
func (o Origin) origin() Origin { return o }
func (p Press) key() string     { return p.ID }

var leadingMentions = regexp.MustCompile(`^(?:[\s\p{Zs}]*(?:<@!?\w+>|<qqbot-at-user [^>]*>))+`)

// decodeEvent returns nil for events of no interest. Its errors never quote the event, which can hold a credential.
func decodeEvent(f frame) (Event, error) {
	decode := decoders[f.Type]
	if decode == nil {
		return nil, nil
	}
	var d eventData
	if json.Unmarshal(f.Data, &d) != nil {
		return nil, errors.New("it is not of the documented form")
	}
	event := decode(d, ReplyTarget{ID: f.ID, Event: true})
	if event != nil && (event.key() == "" || event.origin().User == "" || event.origin().Chat.ID == "") {
		return nil, errors.New("it lacks its id, its chat or its sender")
	}
	return event, nil
}

type eventData struct {
	ID      string
	Content string
	Group   string `json:"group_openid"`
	Author  struct {
		User   string `json:"user_openid"`
		Member string `json:"member_openid"`
		Bot    bool
	}

	// Timestamp is a string in a message, and a number in some other events.
	Timestamp any
	Mentions  []struct {
		Bot   bool
		IsYou bool `json:"is_you"`
	}

	Type        int
	PressUser   string `json:"user_openid"`
	PressMember string `json:"group_member_openid"`
	Data        struct {
		Resolved struct {
			ButtonData string `json:"button_data"`
		}
	}

	Friend  string `json:"openid"`
	AddedBy string `json:"op_member_openid"`
}

var decoders = map[string]func(d eventData, envelope ReplyTarget) Event{
	"C2C_MESSAGE_CREATE":      func(d eventData, _ ReplyTarget) Event { return d.said(false) },
	"GROUP_AT_MESSAGE_CREATE": func(d eventData, _ ReplyTarget) Event { return d.said(false) },
	"GROUP_MESSAGE_CREATE":    func(d eventData, _ ReplyTarget) Event { return d.said(true) },
	"INTERACTION_CREATE":      eventData.pressed,
	"FRIEND_ADD":              eventData.added,
	"GROUP_ADD_ROBOT":         eventData.added,
}

func (d eventData) from(user, member string, target ReplyTarget) Origin {
	if d.Group != "" {
		return Origin{Chat: Chat{ID: d.Group, Group: true}, User: member, ReplyTarget: target}
	}
	return Origin{Chat: Chat{ID: user}, User: user, ReplyTarget: target}
}

// said drops a message that is addressed to somebody else, such as a command for another bot.
func (d eventData) said(overheard bool) Event {
	forAnother := leadingMentions.MatchString(d.Content)
	for _, mention := range d.Mentions {
		overheard, forAnother = overheard && !mention.IsYou, forAnother || mention.Bot
	}
	if d.Author.Bot || overheard && forAnother {
		return nil
	}
	timestamp, _ := d.Timestamp.(string)
	written, _ := time.Parse(time.RFC3339, timestamp) // zero if unreadable
	return Said{
		Origin:    d.from(d.Author.User, d.Author.Member, ReplyTarget{ID: d.ID}),
		Text:      strings.TrimSpace(leadingMentions.ReplaceAllString(d.Content, "")),
		Time:      written,
		Overheard: overheard,
	}
}

func (d eventData) pressed(envelope ReplyTarget) Event {
	const messageButton = 11
	if d.Type != messageButton {
		return nil
	}
	return Press{Origin: d.from(d.PressUser, d.PressMember, envelope), ID: d.ID, Data: d.Data.Resolved.ButtonData}
}

func (d eventData) added(envelope ReplyTarget) Event {
	return Added{d.from(d.Friend, d.AddedBy, envelope)}
}

// recentKeys remembers the last few thousand events, since QQ may deliver one twice.
type recentKeys struct{ current, previous map[string]bool }

// add reports whether key is new.
func (r *recentKeys) add(key string) bool {
	const generation = 4096
	if r.current[key] || r.previous[key] {
		return false
	}
	if r.current == nil || len(r.current) >= generation {
		r.current, r.previous = map[string]bool{}, r.current
	}
	r.current[key] = true
	return true
}
