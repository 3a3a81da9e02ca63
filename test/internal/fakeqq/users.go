package fakeqq

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// The codes with which a bot acknowledges a press.
const (
	AckDone         = 0
	AckFailed       = 1
	AckTooFrequent  = 2
	AckDuplicate    = 3
	AckNoPermission = 4
)

// SceneToken is the credential that QQ puts in message events, and that must reach no log.
const SceneToken = "fake-scene-auth-token"

// The member_openids by which a group's messages mention the bot, and another bot.
const (
	BotMember = "B0B0B0B0B0B0B0B0B0B0B0B0B0B0B0B0"
	OtherBot  = "C1C1C1C1C1C1C1C1C1C1C1C1C1C1C1C1"
)

var mention = regexp.MustCompile(`<@(\w+)>`)

func mentionsIn(text string) (mentions []object) {
	for _, match := range mention.FindAllStringSubmatch(text, -1) {
		id := match[1]
		mentions = append(mentions, object{"id": id, "member_openid": id, "bot": id == BotMember || id == OtherBot, "is_you": id == BotMember})
	}
	return mentions
}

// Event is something that happened in a chat. It is lost if the bot has no session, so call WaitOnline first.
type Event struct {
	// ID is what a passive reply quotes: a message's own id, or else the envelope's.
	ID string

	intent   int
	name     string
	envelope string
	data     object
}

// Say has a user write to the bot. In a group that is a mention of the bot.
func (s *Server) Say(chat Chat, user, text string) Event {
	if chat.Group != "" {
		return s.say("GROUP_AT_MESSAGE_CREATE", chat, user, " "+text+" ")
	}
	return s.say("C2C_MESSAGE_CREATE", chat, user, text)
}

// Overhear has a member write in a group that passes all its messages on, with mentions left in.
func (s *Server) Overhear(group Chat, member, text string) Event {
	return s.say("GROUP_MESSAGE_CREATE", group, member, text)
}

func (s *Server) say(name string, chat Chat, user, text string) Event {
	defer s.change()()
	id := s.newID("ROBOT1.0_said")
	data := object{
		"id": id, "content": text, "timestamp": s.timestamp(), "author": object{"id": user, "user_openid": user},
		"message_scene": object{"source": "default", "ext": []string{"auth_token=" + SceneToken}},
	}
	if chat.Group != "" {
		data["group_openid"] = chat.Group
		data["author"] = object{"id": user, "member_openid": user, "member_role": "member", "username": "群友", "bot": false}
	}
	if name == "GROUP_MESSAGE_CREATE" {
		data["mentions"] = mentionsIn(text)
	}
	s.tickets[id] = &ticket{chat: chat, issued: s.now()}
	return s.dispatch(Event{ID: id, intent: intentMessages, name: name, envelope: s.newID(name + ":"), data: data})
}

// Add has a user add the bot as a friend, or to a group.
func (s *Server) Add(chat Chat, user string) Event {
	defer s.change()()
	if chat.Group != "" {
		return s.repliable(chat, intentMessages, "GROUP_ADD_ROBOT",
			object{"group_openid": chat.Group, "op_member_openid": user, "timestamp": s.now().Unix()})
	}
	return s.repliable(chat, intentMessages, "FRIEND_ADD", object{"openid": user, "timestamp": s.now().Unix()})
}

func (s *Server) repliable(chat Chat, intent int, name string, data object) Event {
	id := s.newID(name + ":")
	s.tickets[id] = &ticket{chat: chat, isEvent: true, issued: s.now()}
	return s.dispatch(Event{ID: id, intent: intent, name: name, envelope: id, data: data})
}

// Repeat delivers an event again, as QQ may.
func (s *Server) Repeat(event Event) {
	defer s.change()()
	s.dispatch(event)
}

// WaitReply returns the bot's first passive reply to an event.
func (s *Server) WaitReply(event Event) Message {
	s.t.Helper()
	return s.WaitMatch("the reply to "+event.ID, func(m Message) bool { return m.ReplyTo == event.ID })
}

// Press is a tap on a button.
type Press struct {
	Event

	server *Server
	at     time.Time
	ack    *Ack
}

// Ack is the bot's acknowledgement of a press.
type Ack struct {
	Code int
	// Took is the time since the press. After 3 s the user's client has given up, and the bot gets an error.
	Took time.Duration
}

// Press has a user tap the button with that label.
func (s *Server) Press(message Message, user, label string) *Press {
	s.t.Helper()
	i := slices.IndexFunc(message.Buttons, func(b Button) bool { return b.Label == label && !b.Link })
	if i < 0 {
		s.t.Fatalf("fakeqq: no callback button %q among %q", label, message.Labels())
	}
	return s.PressData(message.Chat, user, message.Buttons[i].Data)
}

// PressData has a user's client report a tap with any data, whether or not some button carries it.
func (s *Server) PressData(chat Chat, user, data string) *Press {
	return s.Interact(chat, user, 11, data)
}

// Interact sends an interaction of any type. A tap is type 11; toggling proactive messages is 18.
func (s *Server) Interact(chat Chat, user string, interactionType int, buttonData string) *Press {
	defer s.change()()
	id := s.newID("interaction-")
	data := object{
		"id": id, "application_id": AppID, "type": interactionType, "version": 1, "timestamp": s.timestamp(),
		"data": object{"type": interactionType, "resolved": object{"button_data": buttonData}},
	}
	if chat.Group != "" {
		data["scene"], data["chat_type"], data["group_openid"], data["group_member_openid"] = "group", 1, chat.Group, user
	} else {
		data["scene"], data["chat_type"], data["user_openid"] = "c2c", 2, user
	}
	press := &Press{server: s, at: s.now(), Event: s.repliable(chat, intentButtons, "INTERACTION_CREATE", data)}
	s.presses[id] = press
	return press
}

// WaitAck returns the bot's acknowledgement.
func (p *Press) WaitAck() Ack {
	p.server.t.Helper()
	p.server.wait("the acknowledgement of a press", func() bool { return p.ack != nil })
	return *p.ack
}

func (s *Server) acknowledge(r *http.Request, body []byte) response {
	var request struct{ Code *int }
	press := s.presses[r.PathValue("id")]
	switch err := json.Unmarshal(body, &request); {
	case err != nil || request.Code == nil || *request.Code < 0 || *request.Code > 5:
		return failure(http.StatusBadRequest, 630001, "bad code")
	case press == nil || press.ack != nil:
		return failure(http.StatusBadRequest, 630002, "no such interaction awaits an answer")
	}
	press.ack = &Ack{Code: *request.Code, Took: s.now().Sub(press.at)}
	if press.ack.Took > 3*time.Second {
		return failure(http.StatusBadRequest, 630003, "too late")
	}
	return ok(object{})
}
