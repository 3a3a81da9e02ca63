package bot

import (
	"slices"
	"sync"
	"time"

	"github.com/approvald/approvald/services/channel-qq/internal/qq"
)

const (
	ticketsPerChat = 16
	maxTicketChats = 4096
)

// ticketBook knows which recent messages and presses in each chat can still be replied to.
// Losing one costs little: the message is then sent proactively.
type ticketBook struct {
	mu    sync.Mutex
	chats map[qq.Chat][]*heldTicket
}

type heldTicket struct {
	ticket  qq.Ticket
	expires time.Time
	replies int
	used    int
	// doubts holds, by message key, the sequence number of each send that ended without a clear answer.
	doubts map[string]int
}

// slot is one reply to one ticket.
type slot struct {
	ticket   qq.Ticket
	sequence int
	// inDoubt means that this message may have been sent in this slot already.
	inDoubt bool

	held *heldTicket
	key  string
}

func (b *ticketBook) add(chat qq.Chat, ticket qq.Ticket) {
	if ticket.ID == "" {
		return
	}
	window, replies := time.Hour, 4
	if chat.Group {
		window, replies = 5*time.Minute, 5
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.chats == nil || len(b.chats) >= maxTicketChats {
		b.chats = map[qq.Chat][]*heldTicket{}
	}
	held := b.chats[chat]
	held = append(held, &heldTicket{ticket: ticket, expires: time.Now().Add(window), replies: replies, doubts: map[string]int{}})
	b.chats[chat] = held[max(0, len(held)-ticketsPerChat):]
}

// take picks the slot in which this message was tried before, or else one of the event that it answers,
// or else one of the newest event. A chat's messages are sent one at a time, so it reserves nothing.
func (b *ticketBook) take(chat qq.Chat, key string, answers qq.Ticket) (slot, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var best *heldTicket
	for _, held := range slices.Backward(b.chats[chat]) {
		if !time.Now().Before(held.expires) {
			continue
		}
		if sequence, found := held.doubts[key]; found {
			return slot{ticket: held.ticket, sequence: sequence, inDoubt: true, held: held, key: key}, true
		}
		if held.used < held.replies && (best == nil || held.ticket == answers) {
			best = held
		}
	}
	if best == nil {
		return slot{}, false
	}
	return slot{ticket: best.ticket, sequence: best.used + 1, held: best, key: key}, true
}

func (b *ticketBook) spend(s slot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.held.used = max(s.held.used, s.sequence)
	delete(s.held.doubts, s.key)
}

// doubt keeps the slot for the next attempt at the same message, which QQ then drops if it is a repeat.
func (b *ticketBook) doubt(s slot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.held.used = max(s.held.used, s.sequence)
	s.held.doubts[s.key] = s.sequence
}

func (b *ticketBook) discard(s slot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.held.expires = time.Time{}
}
