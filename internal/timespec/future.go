package timespec

import (
	"errors"
	"strings"
	"time"
)

// Future reads a point in time that is meant to be ahead: a duration from now, or as Past does, with "tomorrow" too.
// A time of day alone, or a weekday, is the next such.
func Future(text string, now time.Time) (time.Time, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if ahead, err := Duration(strings.TrimPrefix(strings.TrimPrefix(text, "in "), "+")); err == nil {
		return now.Add(ahead), nil
	}
	text = strings.Replace(text, "tomorrow", now.AddDate(0, 0, 1).Format(time.DateOnly), 1)
	at, err := Past(text, now)
	if errors.Is(err, errTime) {
		return at, errors.New("want a time such as 20m, 17:30, 'tomorrow 09:00', '2030-01-31 09:00' or 2030-01-31T09:00:00Z")
	}
	if err != nil || !at.Before(now) {
		return at, err
	}
	if parts := dayAndClock.FindStringSubmatch(text); parts != nil && parts[1] == "" {
		return at.AddDate(0, 0, 1), nil
	}
	if strings.HasPrefix(text, strings.ToLower(at.Format("Mon"))) {
		return at.AddDate(0, 0, 7), nil
	}
	return at, nil
}
