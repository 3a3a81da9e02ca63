package faketelegram

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// answerDeadline is not published; this is the usual guess.
const answerDeadline = 15 * time.Second

// User is a person. Anyone may write and press in any group.
type User struct {
	ID   int64
	Name string
	// Chat is the private chat with the bot.
	Chat *Chat

	server  *Server
	answers []Answer
}

// User adds a person who has already pressed Start, so that the bot may write to them.
func (s *Server) User(id int64, name string) *User {
	return &User{ID: id, Name: name, Chat: s.Group(id), server: s}
}

// Newcomer adds a person to whom the bot may not write until they have written to it.
func (s *Server) Newcomer(id int64, name string) *User {
	user := s.User(id, name)
	s.change(func() { user.Chat.refusal = "bot can't initiate conversation with a user" })
	return user
}

func (u *User) wire() object { return object{"id": u.ID, "is_bot": false, "first_name": u.Name} }

// Send writes to the bot in private.
func (u *User) Send(text string) Message { return u.write(u.Chat, Message{Text: text}) }

// SendIn writes in a group. topic is 0 outside forums and for the General topic.
func (u *User) SendIn(chat *Chat, topic int, text string) Message {
	return u.write(chat, Message{Text: text, Topic: topic})
}

// Reply answers a message, in its chat and topic.
func (u *User) Reply(to Message, text string) Message {
	return u.write(to.Chat, Message{Text: text, Topic: to.Topic, ReplyTo: to.ID})
}

func (u *User) write(chat *Chat, m Message) (written Message) {
	u.server.change(func() {
		if chat == u.Chat {
			chat.refusal = ""
		}
		m.from, m.Entities = u, autoLink(m.Text, nil)
		stored := chat.add(m)
		written = *stored
		parent := chat.find(m.ReplyTo)
		command, _, _ := strings.Cut(m.Text, " ")
		heardCommand := strings.HasPrefix(command, "/") && (chat.postedLast || strings.Contains(command, "@"))
		if chat.ID > 0 || heardCommand || parent != nil && parent.from == nil {
			u.server.enqueue("message", stored.wire(), messageLifetime)
		}
	})
	return written
}

// Press is one tap on a button.
type Press struct {
	server *Server
	id     string
	by     *User
	at     time.Time
	answer *Answer
}

// Answer is what the bot showed to the person who pressed.
type Answer struct {
	Text string
	// Alert is true for a dialog, and false for a passing notice.
	Alert bool
}

// Press taps the callback button whose label contains label. It looks at the snapshot given, so that a test can tap
// a button that has since been removed, as a phone that has not yet caught up can.
func (u *User) Press(m Message, label string) *Press {
	u.server.t.Helper()
	for _, button := range slices.Concat(m.Keyboard...) {
		if button.Data != "" && strings.Contains(button.Text, label) {
			return u.PressData(m, button.Data)
		}
	}
	u.server.t.Fatalf("faketelegram: no button %q among %q", label, m.Labels())
	return nil
}

// PressData sends any callback data for a message, as a modified client can. A deleted message arrives as inaccessible.
func (u *User) PressData(m Message, data string) *Press {
	s := u.server
	press := &Press{server: s, by: u}
	s.change(func() {
		press.id, press.at = fmt.Sprint(7_710_000+len(s.presses)), s.now()
		s.presses[press.id] = press
		message := object{"message_id": m.ID, "chat": m.Chat.wire(), "date": 0}
		if current := m.Chat.find(m.ID); current != nil {
			message = current.wire()
		}
		s.enqueue("callback_query", object{
			"id": press.id, "from": u.wire(), "message": message, "chat_instance": fmt.Sprint(m.Chat.ID), "data": data,
		}, pressLifetime)
	})
	return press
}

// Answers returns what the person has been shown for their presses so far.
func (u *User) Answers() []Answer {
	u.server.mu.Lock()
	defer u.server.mu.Unlock()
	return slices.Clone(u.answers)
}

// ID is the callback query's id.
func (p *Press) ID() string { return p.id }

// Answer waits for the bot to answer the press.
func (p *Press) Answer() Answer {
	p.server.t.Helper()
	p.server.await("the answer to a press", func() bool { return p.answer != nil })
	return *p.answer
}

// AnswerSoFar is Answer without the wait. It is empty if the bot has said nothing.
func (p *Press) AnswerSoFar() Answer {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	if p.answer == nil {
		return Answer{}
	}
	return *p.answer
}

func (s *Server) answerCallbackQuery(req *request) (any, *apiError) {
	press := s.presses[req.params["callback_query_id"]]
	if press == nil || press.answer != nil || s.now().Sub(press.at) > answerDeadline {
		return nil, badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if units(req.params["text"]) > maxAnswerUnits {
		return nil, badRequest("MESSAGE_TOO_LONG")
	}
	press.answer = &Answer{Text: req.params["text"], Alert: req.flag("show_alert")}
	press.by.answers = append(press.by.answers, *press.answer)
	return true, nil
}
