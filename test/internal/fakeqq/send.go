package fakeqq

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// codeBadRequest stands for faults whose code QQ does not document.
const codeBadRequest = 40011000

// Refusal is a send that the fake turned down.
type Refusal struct {
	Chat   Chat
	Code   int
	Reason string
}

func refuse(code int, reason string) *Refusal { return &Refusal{Code: code, Reason: reason} }

type sendRequest struct {
	Type     int    `json:"msg_type"`
	Content  string `json:"content"`
	Markdown *struct {
		Content string `json:"content"`
	} `json:"markdown"`
	Keyboard  *keyboard `json:"keyboard"`
	MessageID string    `json:"msg_id"`
	EventID   string    `json:"event_id"`
	Sequence  int       `json:"msg_seq"`
}

// ticket is the right to reply to one message or event.
type ticket struct {
	chat    Chat
	isEvent bool
	issued  time.Time
	used    []int
}

func (s *Server) send(r *http.Request, body []byte) response {
	message, refusal := s.accept(chatOf(r), body)
	if refusal != nil {
		refusal.Chat = chatOf(r)
		s.refusals = append(s.refusals, *refusal)
		return failure(http.StatusBadRequest, refusal.Code, refusal.Reason)
	}
	s.messages = append(s.messages, message)
	return ok(object{"id": message.ID, "timestamp": s.timestamp(), "ext_info": object{"ref_idx": s.newID("REFIDX_")}})
}

func (s *Server) accept(chat Chat, body []byte) (Message, *Refusal) {
	var request sendRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return Message{}, refuse(codeBadRequest, err.Error())
	}
	m, refusal := s.read(request)
	if refusal != nil {
		return m, refusal
	}
	m.Index, m.ID, m.Chat, m.sent = len(s.messages), s.newID("ROBOT1.0_sent"), chat, s.now()
	m.ReplyTo = cmp.Or(request.MessageID, request.EventID)
	if refusal := s.moderate(m); refusal != nil {
		return m, refusal
	}
	if m.ReplyTo != "" {
		return m, s.spendTicket(chat, request)
	}
	return m, s.limitProactive(chat)
}

func (s *Server) read(request sendRequest) (m Message, refusal *Refusal) {
	switch {
	case request.Type == 0 && request.Content != "" && request.Markdown == nil && request.Keyboard == nil:
		return Render(request.Content, false), nil
	case request.Type != 2 || request.Content != "" || request.Markdown == nil:
		return m, refuse(22006, "msg_type and content disagree")
	case s.policy.NoMarkdown:
		return m, refuse(40034127, "markdown is not permitted")
	case request.Markdown.Content == "":
		return m, refuse(40034011, "the markdown is empty")
	case request.Keyboard != nil && s.policy.NoKeyboard:
		return m, refuse(304037, "keyboards are not permitted")
	}
	m = Render(request.Markdown.Content, true)
	if request.Keyboard != nil {
		m.Buttons, refusal = request.Keyboard.buttons()
	}
	return m, refusal
}

// Bare domain names count as links too.
var linkHost = regexp.MustCompile(`(?i)\b[a-z]+://([a-z0-9.-]+)|\b((?:[a-z0-9-]+\.)+(?:com|net|org|cn|io|dev|sh))\b`)

func (s *Server) moderate(m Message) *Refusal {
	if utf8.RuneCountInString(m.Source) > cmp.Or(s.policy.MaxLength, 4000) {
		return refuse(40054007, "the message is too long")
	}
	if slices.ContainsFunc(s.policy.BannedWords, func(word string) bool { return m.Contains(word) }) {
		return refuse(40034006, "the content was refused")
	}
	text := m.Source
	for _, button := range m.Buttons {
		if button.Link {
			text += " " + button.Data
		}
	}
	for _, match := range linkHost.FindAllStringSubmatch(text, -1) {
		if host := strings.ToLower(match[1] + match[2]); !slices.Contains(s.policy.Domains, host) {
			return refuse(40054010, "the domain "+host+" is not registered")
		}
	}
	return nil
}

func (s *Server) spendTicket(chat Chat, request sendRequest) *Refusal {
	isEvent := request.EventID != ""
	invalid, expired := 40034024, 40034005
	if isEvent {
		invalid, expired = 40034025, 40034026
	}
	window, replies := time.Hour, 4
	if chat.Group != "" {
		window, replies = 5*time.Minute, 5
	}
	sequence := cmp.Or(request.Sequence, 1)
	t := s.tickets[cmp.Or(request.EventID, request.MessageID)]
	switch {
	case isEvent && request.MessageID != "":
		return refuse(codeBadRequest, "both msg_id and event_id are set")
	case t == nil || t.chat != chat || t.isEvent != isEvent:
		return refuse(invalid, "nothing in this chat has that id")
	case s.now().Sub(t.issued) > window:
		return refuse(expired, "the reply window has closed")
	case slices.Contains(t.used, sequence):
		return refuse(40054005, "duplicate msg_seq")
	case len(t.used) >= replies:
		return refuse(40034128, "the replies are used up")
	}
	t.used = append(t.used, sequence)
	return nil
}

func (s *Server) limitProactive(chat Chat) *Refusal {
	if slices.Contains(s.policy.NoProactive, chat) {
		if chat.Group != "" {
			return refuse(40034105, "proactive messages are not permitted")
		}
		return refuse(40054013, "the user refuses proactive messages")
	}
	reached := func(limit int, period time.Duration, counts func(Chat) bool) bool {
		since := s.now().Add(-period)
		for _, m := range s.messages {
			if m.ReplyTo == "" && m.sent.After(since) && counts(m.Chat) {
				limit--
			}
		}
		return limit <= 0
	}
	thisChat := func(c Chat) bool { return c == chat }
	sameSort := func(c Chat) bool { return (c.Group == "") == (chat.Group == "") }
	botLimit, botPeriod := 10, time.Second
	if chat.Group != "" {
		botLimit, botPeriod = 60, time.Minute
	}
	if reached(20, time.Minute, thisChat) || reached(1000, 24*time.Hour, thisChat) || reached(botLimit, botPeriod, sameSort) {
		return refuse(40034100, "too many proactive messages")
	}
	return nil
}
