package faketelegram

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// Telegram does not say how long a "short burst" in one chat may be, so chatBurst is a guess.
const (
	chatBurst         = 8
	groupPerMinute    = 20
	overallPerSecond  = 30
	supergroupIDBelow = -1_000_000_000_000
)

// Chat is a private chat, a group or a forum.
type Chat struct {
	ID int64

	server     *Server
	topics     []int
	refusal    string
	migratedTo int64
	messages   []*Message
	// postedLast is true if no other bot has posted here since this one did.
	postedLast bool
	pace       *rate.Limiter
	sent       []time.Time
}

// Group adds the bot to a group. An id that starts with -100 makes a supergroup, and topics make that a forum.
// The bot is in privacy mode: it hears commands that name a bot, replies to its own messages,
// and bare commands only while it is the bot that posted last.
func (s *Server) Group(id int64, topics ...int) *Chat {
	chat := &Chat{ID: id, server: s, topics: topics, pace: rate.NewLimiter(1, chatBurst)}
	s.change(func() { s.chats[id] = chat })
	return chat
}

// AnotherBotPosts takes the bare commands of a group away from the bot, until it posts again.
func (c *Chat) AnotherBotPosts() { c.server.change(func() { c.postedLast = false }) }

// Block makes the user block the bot, or the group remove it.
func (c *Chat) Block() {
	c.server.change(func() {
		c.refusal = "bot was blocked by the user"
		if c.ID < 0 {
			c.refusal = "bot was kicked from the " + c.kind() + " chat"
		}
	})
}

// Unblock undoes Block.
func (c *Chat) Unblock() { c.server.change(func() { c.refusal = "" }) }

// Upgrade turns a group into a supergroup, which has a new id and none of the old messages.
func (c *Chat) Upgrade(newID int64) *Chat {
	upgraded := c.server.Group(newID)
	c.server.change(func() { c.migratedTo = newID })
	return upgraded
}

// Delete removes a message, as a member of the chat can.
func (c *Chat) Delete(message Message) {
	c.server.change(func() { c.messages[message.ID-1].deleted = true })
}

// SkipIDs uses up message ids, as the chat's past would have.
func (c *Chat) SkipIDs(count int) {
	c.server.change(func() {
		for range count {
			c.add(Message{deleted: true})
		}
	})
}

// Messages returns what the bot has sent here, as it now reads, oldest first.
func (c *Chat) Messages() []Message {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.botMessages()
}

// WaitFor returns the bot's newest message that holds every one of the texts, once there is one.
func (c *Chat) WaitFor(texts ...string) Message {
	c.server.t.Helper()
	return c.WaitUntil(fmt.Sprintf("%q", texts), func(m Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
	})
}

// WaitUntil returns the bot's newest message that matches, once there is one. match must not call the server.
func (c *Chat) WaitUntil(what string, match func(Message) bool) (found Message) {
	c.server.t.Helper()
	c.server.await(fmt.Sprintf("a message in chat %d: %s", c.ID, what), func() bool {
		for _, found = range slices.Backward(c.botMessages()) {
			if match(found) {
				return true
			}
		}
		return false
	})
	return found
}

// Messages returns what the bot has sent to all chats, as it now reads.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Message
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		all = append(all, s.chats[id].botMessages()...)
	}
	return all
}

// Transcript describes the bot's messages and failed calls, for the report of a failed test.
func (s *Server) Transcript() string {
	var out strings.Builder
	for _, m := range s.Messages() {
		fmt.Fprintf(&out, "--- chat %d, message %d, buttons %q\n%.700s\n", m.Chat.ID, m.ID, m.Labels(), m.Text)
	}
	for _, call := range s.Calls("") {
		if call.Error != "" {
			fmt.Fprintf(&out, "--- %s failed: %s\n", call.Method, call.Error)
		}
	}
	return out.String()
}

func (c *Chat) botMessages() []Message {
	var messages []Message
	for _, m := range c.messages {
		if m.from == nil && !m.deleted {
			messages = append(messages, *m)
		}
	}
	return messages
}

func (c *Chat) add(m Message) *Message {
	m.Chat, m.ID, m.date = c, len(c.messages)+1, c.server.now()
	c.messages, c.postedLast = append(c.messages, &m), c.postedLast || m.from == nil
	return &m
}

func (c *Chat) find(id int) *Message {
	if id < 1 || id > len(c.messages) || c.messages[id-1].deleted {
		return nil
	}
	return c.messages[id-1]
}

func (c *Chat) kind() string {
	switch {
	case c.ID > 0:
		return "private"
	case c.ID < supergroupIDBelow:
		return "supergroup"
	}
	return "group"
}

func (c *Chat) wire() object {
	return object{"id": c.ID, "type": c.kind(), "is_forum": len(c.topics) > 0}
}

// writableChat finds the chat of a send or an edit, and charges the call to the rate limits.
func (s *Server) writableChat(req *request) (*Chat, *apiError) {
	chat := s.chats[req.number("chat_id")]
	switch {
	case chat == nil:
		return nil, badRequest("chat not found")
	case chat.migratedTo != 0:
		failure := badRequest("group chat was upgraded to a supergroup chat")
		failure.parameters = object{"migrate_to_chat_id": chat.migratedTo}
		return nil, failure
	case chat.refusal != "":
		return nil, forbidden(chat.refusal)
	}

	now := s.now()
	wait := windowWait(s.sent, overallPerSecond, time.Second, now)
	if chat.ID < 0 {
		wait = max(wait, windowWait(chat.sent, groupPerMinute, time.Minute, now))
	}
	if wait <= 0 && !chat.pace.AllowN(now, 1) {
		wait = time.Second
	}
	if wait > 0 {
		return nil, floodWait(wait)
	}
	s.sent, chat.sent = append(s.sent, now), append(chat.sent, now)
	return chat, nil
}

// windowWait is the time until one more event fits a limit of so many in a window.
func windowWait(events []time.Time, limit int, window time.Duration, now time.Time) time.Duration {
	if len(events) < limit {
		return 0
	}
	return events[len(events)-limit].Add(window).Sub(now)
}
