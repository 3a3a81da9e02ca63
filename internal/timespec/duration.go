// Package timespec reads durations and points in time as people write them.
package timespec

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is always 24 hours.
const Day = 24 * time.Hour

var units = map[string]time.Duration{}

func init() {
	for size, names := range map[time.Duration]string{
		time.Nanosecond:  "ns",
		time.Microsecond: "us µs μs",
		time.Millisecond: "ms millisecond milliseconds",
		time.Second:      "s sec secs second seconds",
		time.Minute:      "m min mins minute minutes",
		time.Hour:        "h hr hrs hour hours",
		Day:              "d day days",
		7 * Day:          "w wk wks week weeks",
		30 * Day:         "mo month months",
		365 * Day:        "y yr yrs year years",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = size
		}
	}
}

var (
	durationPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+|an? )\s*(\pL+)[\s,]*(?:and\s+)?`)

	errDuration = errors.New("want a duration such as 90s, 10m, 1h30m, 7d or '2 weeks'")
)

// Duration reads a positive length of time: 90s, 1h30m, 1.5d, 1w, "2 hours 30 minutes". A month is 30 days, and a year 365.
func Duration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.TrimSpace(text); rest != ""; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, errDuration
		}
		if part[2] == "M" {
			return 0, errors.New("a capital M may be minutes or months; write m or mo")
		}
		unit, known := units[strings.ToLower(part[2])]
		if !known {
			return 0, errDuration
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if strings.HasPrefix(part[1], "a") {
			count, err = 1, nil
		}
		if err != nil {
			return 0, errDuration
		}
		total += math.Round(count * float64(unit))
		rest = rest[len(part[0]):]
	}
	if total < 1 || total >= math.MaxInt64 {
		return 0, errDuration
	}
	return time.Duration(total), nil
}
