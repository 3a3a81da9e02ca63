package fakeslack

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Chat is a channel, or a person's direct messages with the app.
type Chat struct {
	ID string

	server   *Server
	joined   bool
	messages []*Message
}

// Message is one of the app's messages.
type Message struct {
	Chat *Chat
	// TS is the message's id in its chat, and Thread that of its parent.
	TS, Thread string
	// Text is what a person reads, without markup.
	Text string
	// Notification is the top-level text, which a phone shows.
	Notification string
	Buttons      []Button
	// Live holds the mentions and links that Slack would act on, link buttons aside.
	Live []string
	// File is set if the message shares a file.
	File *File

	blocks json.RawMessage
	rich   bool
}

// Labels returns the text on each button.
func (m Message) Labels() (labels []string) {
	for _, button := range m.Buttons {
		labels = append(labels, button.Label)
	}
	return labels
}

// Channel makes a channel, such as "C0OPS", and invites the bot.
func (s *Server) Channel(id string) *Chat {
	chat := &Chat{ID: id, server: s, joined: true}
	s.change(func() { s.chats[id] = chat })
	return chat
}

// RemoveBot takes the bot out of a channel.
func (c *Chat) RemoveBot() { c.server.change(func() { c.joined = false }) }

// Delete removes a message, as an admin can.
func (c *Chat) Delete(message Message) {
	c.server.change(func() {
		c.messages = slices.DeleteFunc(c.messages, func(m *Message) bool { return m.TS == message.TS })
	})
}

// Stall lets the app's next message appear, but withholds the response until release is called.
func (c *Chat) Stall() (release func()) {
	stalled := make(chan struct{})
	c.server.change(func() { c.server.stalls[c] = stalled })
	return sync.OnceFunc(func() { close(stalled) })
}

// Messages returns the app's messages as they look now, oldest first.
func (c *Chat) Messages() (messages []Message) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		messages = append(messages, *m)
	}
	return messages
}

// WaitFor returns the newest message that holds all of the texts, once there is one.
func (c *Chat) WaitFor(texts ...string) Message {
	c.server.t.Helper()
	return c.WaitUntil(fmt.Sprintf("a message with %q", texts), func(m Message) bool { return holds(m.Text, texts) })
}

// WaitForCard is like WaitFor, but takes only a message that still has a button to answer with.
func (c *Chat) WaitForCard(texts ...string) Message {
	c.server.t.Helper()
	return c.WaitUntil(fmt.Sprintf("a card with %q", texts), func(m Message) bool {
		return holds(m.Text, texts) && slices.ContainsFunc(m.Buttons, func(b Button) bool { return b.URL == "" })
	})
}

// WaitUntil returns the newest message that matches, once there is one.
func (c *Chat) WaitUntil(what string, matches func(Message) bool) (found Message) {
	c.server.t.Helper()
	c.server.await(what+" in "+c.ID, func() bool {
		for _, m := range slices.Backward(c.messages) {
			if matches(*m) {
				found = *m
				return true
			}
		}
		return false
	})
	return found
}

func holds(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (c *Chat) find(ts string) *Message {
	if i := slices.IndexFunc(c.messages, func(m *Message) bool { return m.TS == ts }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

func (c *Chat) add(m *Message) {
	for m.Chat = c; m.TS == "" || c.find(m.TS) != nil; {
		m.TS = c.server.newTS()
	}
	c.messages = append(c.messages, m)
}

// chat takes a conversation's id, never a person's.
func (s *Server) chat(id string) (*Chat, error) {
	switch chat := s.chats[id]; {
	case chat == nil:
		return nil, errors.New("channel_not_found")
	case !chat.joined:
		return nil, errors.New("not_in_channel")
	default:
		return chat, nil
	}
}

func (s *Server) openConversation(params map[string]string) (object, error) {
	user := s.member(params["users"])
	if user == nil {
		return nil, errors.New("user_not_found")
	}
	return object{"channel": object{"id": user.DM.ID}}, nil
}

func (s *Server) postMessage(params map[string]string) (object, error) {
	id := params["channel"]
	if user := s.member(id); user != nil {
		id = user.DM.ID
	}
	chat, err := s.chat(id)
	if err != nil {
		return nil, err
	}
	if err := s.count("chat.postMessage", chat.ID, 60); err != nil {
		return nil, err
	}
	message, err := readMessage(params)
	if err != nil {
		return nil, err
	}
	message.Thread = params["thread_ts"]
	chat.add(message)
	return object{"channel": chat.ID, "ts": message.TS}, nil
}

func (s *Server) update(params map[string]string) (object, error) {
	chat, err := s.chat(params["channel"])
	if err != nil {
		return nil, err
	}
	old := chat.find(params["ts"])
	edited, err := readMessage(params)
	switch {
	case old == nil:
		return nil, errors.New("message_not_found")
	case err != nil:
		return nil, err
	case units(params["text"]) > 4000:
		return nil, errors.New("msg_too_long")
	case old.rich && edited.blocks != nil && !edited.rich:
		return nil, errors.New("block_mismatch")
	}
	for _, button := range edited.Buttons {
		if slices.ContainsFunc(old.Buttons, func(b Button) bool { return b.BlockID == button.BlockID }) {
			return nil, invalid("an update needs new block ids")
		}
	}
	edited.Chat, edited.TS, edited.Thread = chat, old.TS, old.Thread
	*old = *edited
	return object{"channel": chat.ID, "ts": old.TS}, nil
}

func (s *Server) postEphemeral(params map[string]string) (object, error) {
	if _, err := s.chat(params["channel"]); err != nil {
		return nil, err
	}
	user := s.member(params["user"])
	if user == nil {
		return nil, errors.New("user_not_in_channel")
	}
	message, err := readMessage(params)
	if err != nil {
		return nil, err
	}
	user.told = append(user.told, message.Text)
	return object{"message_ts": s.newTS()}, nil
}
