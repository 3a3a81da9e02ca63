package identity

import (
	"maps"
	"time"

	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	maxGuesses  = 5
	guessWindow = 10 * time.Minute
	// With this many guessers at once, newcomers wait too. That caps the guesses of all sources together.
	maxGuessers = 10_000
)

// guesses counts wrong invite codes by source. Only the ledger's writer touches it.
type guesses struct {
	windows map[string]window
}

type window struct {
	wrong int
	ends  timestamp.Due
}

func (g *guesses) lockedFor(source string, now timestamp.Due) time.Duration {
	if len(g.windows) >= maxGuessers {
		maps.DeleteFunc(g.windows, func(_ string, w window) bool { return w.ends <= now })
	}
	switch w, known := g.windows[source]; {
	case w.wrong >= maxGuesses:
		return w.ends.Sub(now)
	case !known && len(g.windows) >= maxGuessers:
		return guessWindow
	}
	return 0
}

func (g *guesses) count(source string, now timestamp.Due) {
	if g.windows == nil {
		g.windows = map[string]window{}
	}
	w := g.windows[source]
	if w.ends <= now {
		w = window{ends: now.Add(guessWindow)}
	}
	w.wrong++
	g.windows[source] = w
}
