package bot

import (
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/approvald/approvald/services/channel-qq/internal/render"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

const (
	// refusalTTL is short, so that a change in the bot's console takes effect without a restart.
	refusalTTL      = 10 * time.Minute
	firstLimitPause = time.Second
	// lastLimitPause also delays the outcome of a press, which as a reply could have gone at once.
	lastLimitPause  = 15 * time.Second
	maxLimitedChats = 4096
)

// refusalCache remembers QQ's refusals, so that not every message has to meet them.
type refusalCache struct {
	mu      sync.Mutex
	refused map[refusal]time.Time
	pauses  map[qq.Chat]backoff.BackOff
}

// refusal is kept apart for groups and private chats, where a bot's permissions may differ.
type refusal struct {
	group   bool
	problem qq.Problem
}

func (c *refusalCache) add(chat qq.Chat, problem qq.Problem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refused == nil {
		c.refused = map[refusal]time.Time{}
	}
	c.refused[refusal{chat.Group, problem}] = time.Now()
}

func (c *refusalCache) apply(chat qq.Chat, form render.Form) render.Form {
	c.mu.Lock()
	defer c.mu.Unlock()
	holds := func(problem qq.Problem) bool { return time.Since(c.refused[refusal{chat.Group, problem}]) < refusalTTL }
	form.Plain = form.Plain || holds(qq.MarkdownForbidden)
	form.NoKeyboard = form.NoKeyboard || holds(qq.KeyboardForbidden)
	form.NoLink = form.NoLink || holds(qq.LinkRefused)
	return form
}

// nextPause returns how long to leave a chat alone. QQ does not say, so it doubles until a message gets through.
func (c *refusalCache) nextPause(chat qq.Chat) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses == nil || len(c.pauses) >= maxLimitedChats {
		c.pauses = map[qq.Chat]backoff.BackOff{}
	}
	if c.pauses[chat] == nil {
		c.pauses[chat] = &backoff.ExponentialBackOff{InitialInterval: firstLimitPause, Multiplier: 2, MaxInterval: lastLimitPause}
	}
	return c.pauses[chat].NextBackOff()
}

func (c *refusalCache) sent(chat qq.Chat) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pauses, chat)
}
