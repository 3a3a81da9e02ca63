package channel

import (
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// secrets blanks known values in text. HTTP clients put URLs, and with them bot tokens, into their errors.
type secrets struct {
	mu    sync.RWMutex
	forms []string
}

func (s *secrets) add(secret string) {
	if secret == "" {
		return
	}
	quoted, _ := json.Marshal(secret) // a string always marshals
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range []string{secret, string(quoted[1 : len(quoted)-1]), url.QueryEscape(secret), url.PathEscape(secret)} {
		if !slices.Contains(s.forms, form) {
			s.forms = append(s.forms, form)
		}
	}
}

func (s *secrets) blank(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, form := range s.forms {
		text = strings.ReplaceAll(text, form, "***")
	}
	return text
}

// blankingWriter relies on each Write holding whole log lines.
type blankingWriter struct {
	to      io.Writer
	secrets *secrets
}

func (w blankingWriter) Write(line []byte) (int, error) {
	if _, err := io.WriteString(w.to, w.secrets.blank(string(line))); err != nil {
		return 0, err
	}
	return len(line), nil
}
