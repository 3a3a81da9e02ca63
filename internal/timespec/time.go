package timespec

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	dateLayouts  = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006"}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05pm", "3:04pm", "3pm"}
	zoneLayouts  = []string{"-07:00", "-0700", "-07"}

	// The groups are the day, the time of day and the zone. Only a time of day can have a zone.
	dayAndClock = regexp.MustCompile(`^(?:(.+?)(?: at | |t))??(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?|\d\d? ?[ap]m) ?([a-z]+|[+-][\d:]+)?$`)
	yearLast    = regexp.MustCompile(`^\d\d?[/.-]\d\d?[/.-]\d{2,4}\b`)

	errTime = errors.New("want a time such as 24h, 1w, yesterday, 2026-01-31, '2026-01-31 09:00' or 2026-01-31T09:00:00Z")
)

// Past reads a point in time: a duration ago, "now", or a day, a time of day or both, in now's zone unless it names
// another. A day is a date, "today", "yesterday" or the latest such weekday, and stands for its start.
func Past(text string, now time.Time) (time.Time, error) {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ")
	ago, err := Duration(strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-"))
	if err == nil {
		return now.Add(-ago), nil
	}
	text = strings.ToLower(text)
	switch {
	case text == "now":
		return now, nil
	case text == "last week":
		return now.AddDate(0, 0, -7), nil
	case text == "":
		return time.Time{}, errTime
	case yearLast.MatchString(text):
		return time.Time{}, errors.New("day and month could be either way round; put the year first, as in 2026-01-31")
	}
	dayText, clockText, zoneText := text, "0:00", ""
	if parts := dayAndClock.FindStringSubmatch(text); parts != nil {
		dayText, clockText, zoneText = parts[1], strings.ReplaceAll(parts[2], " ", ""), parts[3]
	}
	day, dayKnown := readDay(dayText, now)
	clock, clockKnown := parseAny(clockLayouts, clockText)
	if !dayKnown || !clockKnown {
		return time.Time{}, errTime
	}
	in := func(zone *time.Location) time.Time {
		return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone)
	}
	local := in(now.Location())
	if name, _ := local.Zone(); zoneText == "" || strings.EqualFold(zoneText, name) {
		return local, nil
	}
	if slices.Contains([]string{"z", "utc", "gmt"}, zoneText) {
		return in(time.UTC), nil
	}
	zone, known := parseAny(zoneLayouts, zoneText)
	if !known {
		return time.Time{}, errors.New("want a zone such as UTC or +02:00, since other names have several meanings")
	}
	_, offset := zone.Zone()
	return in(time.FixedZone("", offset)), nil
}

func readDay(text string, now time.Time) (time.Time, bool) {
	switch text {
	case "", "today":
		return now, true
	case "yesterday":
		return now.AddDate(0, 0, -1), true
	}
	name, beforeToday := strings.CutPrefix(text, "last ")
	for back := range 8 {
		day := now.AddDate(0, 0, -back)
		weekday := strings.ToLower(day.Weekday().String())
		if (name == weekday || name == weekday[:3]) && (back > 0 || !beforeToday) {
			return day, true
		}
	}
	return parseAny(dateLayouts, text)
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}
