package faketelegram

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// Message is a snapshot of a message as people see it, after Telegram's parsing and rewriting.
type Message struct {
	Chat *Chat
	ID   int
	// Topic is 0 outside forums and in the General topic.
	Topic int
	// Text is the text, or a document's caption.
	Text     string
	Entities []Entity
	Keyboard [][]Button
	Document *Document
	// ReplyTo is the id of the message that this one answers.
	ReplyTo int
	// Silent is true if it was sent without a notification.
	Silent bool
	// Preview is true unless link previews were switched off, by the send or by the latest edit.
	Preview bool
	Edits   int

	from    *User // nil for the bot
	date    time.Time
	deleted bool
}

// Document is an uploaded file.
type Document struct{ Name, Content string }

// Labels returns the text of every button, row by row.
func (m Message) Labels() []string {
	var labels []string
	for _, button := range slices.Concat(m.Keyboard...) {
		labels = append(labels, button.Text)
	}
	return labels
}

// Live reports whether the message has a button that calls the bot back.
func (m Message) Live() bool {
	return slices.ContainsFunc(slices.Concat(m.Keyboard...), func(b Button) bool { return b.Data != "" })
}

// Now returns the message as it reads at present.
func (m Message) Now() Message {
	m.Chat.server.mu.Lock()
	defer m.Chat.server.mu.Unlock()
	return *m.Chat.messages[m.ID-1]
}

// WaitRetired returns the message once it has no live button.
func (m Message) WaitRetired() Message {
	m.Chat.server.t.Helper()
	return m.Chat.WaitUntil(fmt.Sprintf("message %d without live buttons", m.ID), func(now Message) bool {
		return now.ID == m.ID && !now.Live()
	})
}

// WaitReply returns the bot's newest reply to the message, once there is one.
func (m Message) WaitReply() Message {
	m.Chat.server.t.Helper()
	return m.Chat.WaitUntil(fmt.Sprintf("a reply to message %d", m.ID), func(reply Message) bool {
		return reply.ReplyTo == m.ID
	})
}

func (m *Message) wire() object {
	out := m.wireWithoutReply()
	if parent := m.Chat.find(m.ReplyTo); parent != nil {
		out["reply_to_message"] = parent.wireWithoutReply()
	} else if m.Topic != 0 {
		// A topic's messages look like replies to the service message that opened it.
		out["reply_to_message"] = object{
			"message_id": m.Topic, "date": m.date.Unix(), "chat": m.Chat.wire(),
			"forum_topic_created": object{"name": "Topic"},
		}
	}
	return out
}

func (m *Message) wireWithoutReply() object {
	out := object{"message_id": m.ID, "date": m.date.Unix(), "chat": m.Chat.wire(), "from": m.Chat.server.botUser()}
	if m.from != nil {
		out["from"] = m.from.wire()
	}
	if m.Document != nil {
		out["document"] = object{"file_id": fmt.Sprint("file", m.ID), "file_name": m.Document.Name}
		out["caption"], out["caption_entities"] = m.Text, m.Entities
	} else {
		out["text"], out["entities"] = m.Text, m.Entities
	}
	if m.Topic != 0 {
		out["message_thread_id"], out["is_topic_message"] = m.Topic, true
	}
	if len(m.Keyboard) > 0 {
		out["reply_markup"] = object{"inline_keyboard": m.Keyboard}
	}
	return out
}

func (s *Server) sendMessage(req *request) (any, *apiError) {
	text, entities, failure := parseText(req, "text", "entities")
	switch {
	case failure != nil:
		return nil, failure
	case text == "":
		return nil, badRequest("message text is empty")
	case units(text) > maxTextUnits:
		return nil, badRequest("message is too long")
	}
	return s.send(req, Message{Text: text, Entities: entities, Preview: previews(req)})
}

func (s *Server) sendDocument(req *request) (any, *apiError) {
	caption, entities, failure := parseText(req, "caption", "caption_entities")
	switch {
	case failure != nil:
		return nil, failure
	case req.document == nil:
		return nil, badRequest("there is no document in the request")
	case req.document.Content == "":
		return nil, badRequest("file must be non-empty")
	case units(caption) > maxCaptionUnits:
		return nil, badRequest("message caption is too long")
	}
	return s.send(req, Message{Text: caption, Entities: entities, Document: req.document})
}

func (s *Server) send(req *request, m Message) (any, *apiError) {
	chat, failure := s.writableChat(req)
	if failure != nil {
		return nil, failure
	}
	m.Keyboard, failure = parseKeyboard(req, chat)
	if failure != nil {
		return nil, failure
	}
	m.Topic = int(req.number("message_thread_id"))
	if m.Topic == 1 || m.Topic != 0 && !slices.Contains(chat.topics, m.Topic) {
		return nil, badRequest("message thread not found")
	}
	var reply struct {
		MessageID int  `json:"message_id"`
		Optional  bool `json:"allow_sending_without_reply"`
	}
	if raw := req.params["reply_parameters"]; raw != "" && json.Unmarshal([]byte(raw), &reply) != nil {
		return nil, badRequest("can't parse reply parameters JSON object")
	}
	if chat.find(reply.MessageID) != nil {
		m.ReplyTo = reply.MessageID
	} else if reply.MessageID != 0 && !reply.Optional {
		return nil, badRequest("message to be replied not found")
	}
	m.Silent = req.flag("disable_notification")
	return chat.add(m).wire(), nil
}

func (s *Server) editMessageText(req *request) (any, *apiError) {
	return s.edit(req, func(m *Message) (failure *apiError) {
		m.Text, m.Entities, failure = parseText(req, "text", "entities")
		m.Preview = previews(req)
		switch {
		case failure != nil:
			return failure
		case m.Document != nil:
			return badRequest("there is no text in the message to edit")
		case m.Text == "":
			return badRequest("message text is empty")
		case units(m.Text) > maxTextUnits:
			return badRequest("MESSAGE_TOO_LONG")
		}
		return nil
	})
}

func (s *Server) editMessageReplyMarkup(req *request) (any, *apiError) {
	return s.edit(req, func(*Message) *apiError { return nil })
}

func (s *Server) edit(req *request, apply func(*Message) *apiError) (any, *apiError) {
	chat, failure := s.writableChat(req)
	if failure != nil {
		return nil, failure
	}
	current := chat.find(int(req.number("message_id")))
	if current == nil {
		return nil, badRequest("message to edit not found")
	}
	if current.from != nil {
		return nil, badRequest("message can't be edited")
	}
	edited := *current
	edited.Keyboard, failure = parseKeyboard(req, chat)
	if failure != nil {
		return nil, failure
	}
	failure = apply(&edited)
	if failure != nil {
		return nil, failure
	}
	if edited.Text == current.Text && slices.Equal(edited.Entities, current.Entities) && reflect.DeepEqual(edited.Keyboard, current.Keyboard) {
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly " +
			"the same as a current content and reply markup of the message")
	}
	edited.Edits++
	*current = edited
	return current.wire(), nil
}

func previews(req *request) bool {
	var options struct {
		Disabled bool `json:"is_disabled"`
	}
	return json.Unmarshal([]byte(req.params["link_preview_options"]), &options) != nil || !options.Disabled
}
