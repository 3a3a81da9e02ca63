package timespec

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFuture(t *testing.T) {
	wednesday := time.Date(2027, 1, 6, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"20m": "2027-01-06 12:20:00", "in 2h": "2027-01-06 14:00:00", "17:30": "2027-01-06 17:30:00", "9am": "2027-01-07 09:00:00",
		"Tomorrow 09:00": "2027-01-07 09:00:00", "monday 8:00": "2027-01-11 08:00:00", "2027-03-01T09:00:00+02:00": "2027-03-01 07:00:00",
		"2026-01-01": "2026-01-01 00:00:00",
	} {
		at, err := Future(text, wednesday)
		assert.NoError(t, err, text)
		assert.Equal(t, want, at.UTC().Format(time.DateTime), text)
	}
	_, err := Future("soon", wednesday)
	assert.ErrorContains(t, err, "tomorrow 09:00")
}
