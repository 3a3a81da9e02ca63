package bot

import (
	"sync"
	"time"

	"github.com/approvald/approvald/services/channel-qq/internal/qq"
	"github.com/approvald/approvald/services/channel-qq/internal/render"
)

const (
	// lessonLife is short, so that a change in the bot's console takes effect without a restart.
	lessonLife      = 10 * time.Minute
	firstLimitPause = time.Second
	// lastLimitPause also delays the outcome of a press, which as a reply could have gone at once.
	lastLimitPause  = 15 * time.Second
	maxLimitedChats = 4096
)

// lessons remembers QQ's refusals, so that not every message has to meet them.
type lessons struct {
	mu      sync.Mutex
	refused map[lesson]time.Time
	pauses  map[qq.Chat]time.Duration
}

// lesson is kept apart for groups and private chats, where a bot's permissions may differ.
type lesson struct {
	group   bool
	problem qq.Problem
}

func (l *lessons) learn(chat qq.Chat, problem qq.Problem) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refused == nil {
		l.refused = map[lesson]time.Time{}
	}
	l.refused[lesson{chat.Group, problem}] = time.Now()
}

func (l *lessons) apply(chat qq.Chat, form render.Form) render.Form {
	l.mu.Lock()
	defer l.mu.Unlock()
	holds := func(problem qq.Problem) bool { return time.Since(l.refused[lesson{chat.Group, problem}]) < lessonLife }
	form.Plain = form.Plain || holds(qq.MarkdownForbidden)
	form.NoKeyboard = form.NoKeyboard || holds(qq.KeyboardForbidden)
	form.NoLink = form.NoLink || holds(qq.LinkRefused)
	return form
}

// limited returns how long to leave a chat alone. QQ does not say, so it doubles until a message gets through.
func (l *lessons) limited(chat qq.Chat) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pauses == nil || len(l.pauses) >= maxLimitedChats {
		l.pauses = map[qq.Chat]time.Duration{}
	}
	l.pauses[chat] = min(max(2*l.pauses[chat], firstLimitPause), lastLimitPause)
	return l.pauses[chat]
}

func (l *lessons) sent(chat qq.Chat) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pauses, chat)
}
