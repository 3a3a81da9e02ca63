package timespec

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDurationsAreReadAsPeopleWriteThem(t *testing.T) {
	for want, spellings := range map[time.Duration][]string{
		250 * time.Millisecond: {"250ms", "0.25s", ".25 seconds"},
		90 * time.Minute:       {"1h30m", "1.5h", "90 min", "1H 30m", " 1 hour and 30 minutes ", "1 hr, 30 mins"},
		36 * time.Hour:         {"1d12h", "1.5d", "36 Hours"},
		7 * Day:                {"1w", "7d", "1 week", "a week", "168h"},
		30 * Day:               {"1mo", "1 month"},
	} {
		for _, text := range spellings {
			got, err := Duration(text)
			assert.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
	for _, text := range []string{"", "10", "0s", "-5m", "d", "1d-1h", "1h30", "1,5h", "soon", "1M", "9999999d", "3 fortnights"} {
		_, err := Duration(text)
		assert.Error(t, err, text)
	}
}

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	now := time.Date(2026, 2, 4, 15, 20, 0, 0, time.FixedZone("CET", 3600)) // a Wednesday
	for want, spellings := range map[string][]string{
		"2026-02-04 15:20:00": {"now"},
		"2026-01-28 15:20:00": {"1w", "7d", "-7d", "1 week ago", "a week ago", "last week"},
		"2026-02-04 00:00:00": {"today", "wednesday"},
		"2026-02-03 00:00:00": {"yesterday", "Yesterday", "tue", "last Tuesday"},
		"2026-01-28 00:00:00": {"last wednesday"},
		"2026-02-03 21:00:00": {"yesterday 21:00", "yesterday at 9pm", "yesterday 9:00 PM"},
		"2026-02-04 11:30:00": {"11:30", "today 11:30", "11:30am"},
		"2026-01-31 00:00:00": {"2026-01-31", "2026/1/31", "20260131", "31 Jan 2026", "January 31, 2026"},
		"2026-01-31 09:00:00": {
			"2026-01-31 09:00", "2026-01-31 9:00", "2026-01-31T09:00", "2026-01-31 09:00:00", "2026-01-31 09:00:00 CET", "sat 09:00",
			"2026-01-31T08:00:00Z", "2026-01-31T08:00:00.000Z", "2026-01-31 08:00 UTC", "2026-01-31T10:00:00+02:00", "2026-01-31 03:00 -0500",
		},
	} {
		for _, text := range spellings {
			got, err := Past(text, now)
			assert.NoError(t, err, text)
			assert.Equal(t, want, got.In(now.Location()).Format(time.DateTime), text)
		}
	}
	for _, text := range []string{"", "soon", "7", "01/02/2026", "2026-02-30", "2026-01-31 25:00", "2026-01-31 09:00 CST", "1M"} {
		_, err := Past(text, now)
		assert.Error(t, err, text)
	}
}
