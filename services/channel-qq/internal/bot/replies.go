package bot

import (
	"slices"
	"sync"
	"time"

	"github.com/approvald/approvald/services/channel-qq/qq"
)

const (
	windowsPerChat  = 16
	maxTrackedChats = 4096
)

// replyTracker knows which recent messages and presses in each chat can still be replied to.
// Losing one costs little: the message is then sent proactively.
type replyTracker struct {
	mu    sync.Mutex
	chats map[qq.Chat][]*replyWindow
}

type replyWindow struct {
	target  qq.ReplyTarget
	expires time.Time
	replies int
	used    int
	// unconfirmed holds, by message key, the sequence number of each send that ended without a clear answer.
	unconfirmed map[string]int
}

// slot is one reply to one target.
type slot struct {
	target   qq.ReplyTarget
	sequence int
	// maybeSent means that this message may have been sent in this slot already.
	maybeSent bool

	held *replyWindow
	key  string
}

func (r *replyTracker) add(chat qq.Chat, target qq.ReplyTarget) {
	if target.ID == "" {
		return
	}
	window, replies := time.Hour, 4
	if chat.Group {
		window, replies = 5*time.Minute, 5
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.chats == nil || len(r.chats) >= maxTrackedChats {
		r.chats = map[qq.Chat][]*replyWindow{}
	}
	held := r.chats[chat]
	held = append(held, &replyWindow{target: target, expires: time.Now().Add(window), replies: replies, unconfirmed: map[string]int{}})
	r.chats[chat] = held[max(0, len(held)-windowsPerChat):]
}

// take picks the slot in which this message was tried before, or else one of the event that it answers,
// or else one of the newest event. A chat's messages are sent one at a time, so it reserves nothing.
func (r *replyTracker) take(chat qq.Chat, key string, answers qq.ReplyTarget) (slot, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var best *replyWindow
	for _, held := range slices.Backward(r.chats[chat]) {
		if !time.Now().Before(held.expires) {
			continue
		}
		if sequence, found := held.unconfirmed[key]; found {
			return slot{target: held.target, sequence: sequence, maybeSent: true, held: held, key: key}, true
		}
		if held.used < held.replies && (best == nil || held.target == answers) {
			best = held
		}
	}
	if best == nil {
		return slot{}, false
	}
	return slot{target: best.target, sequence: best.used + 1, held: best, key: key}, true
}

func (r *replyTracker) spend(s slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.held.used = max(s.held.used, s.sequence)
	delete(s.held.unconfirmed, s.key)
}

// markUnconfirmed keeps the slot for the next attempt at the same message, which QQ then drops if it is a repeat.
func (r *replyTracker) markUnconfirmed(s slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.held.used = max(s.held.used, s.sequence)
	s.held.unconfirmed[s.key] = s.sequence
}

func (r *replyTracker) discard(s slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.held.expires = time.Time{}
}
