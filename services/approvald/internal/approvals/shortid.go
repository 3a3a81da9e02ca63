package approvals

import (
	"regexp"
	"strings"
)

// exactMark after a typed id says that it is whole. No id can hold it.
const exactMark = "="

var (
	// The SDK and approvald make ids of 12 base32 characters, and gateway clients make UUIDs.
	randomID        = regexp.MustCompile(`^([0-9a-hjkmnp-tv-z]{12}|(plugin:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	startOfRandomID = regexp.MustCompile(`^([0-9a-hjkmnp-tv-z]{4,11}|(plugin:)?[0-9a-f]{8}[0-9a-f-]{0,27})$`)
)

// abbreviates reports whether text can stand for id. It cannot stop inside a closing number: job-1 is not short for job-10.
func abbreviates(text, id string) bool {
	if text == "" || len(text) > len(id) || !strings.EqualFold(id[:len(text)], text) {
		return false
	}
	numberStart := len(strings.TrimRight(id, "0123456789"))
	return len(text) <= numberStart || len(text) == len(id) || randomID.MatchString(id)
}

// couldBeMeant reports whether someone who typed text may have meant other, which they saw before found came.
// other is pending, or was until lately.
func couldBeMeant(text string, found, other *Record) bool {
	if other.ID == found.ID || other.Created > found.Created || !abbreviates(text, other.ID) {
		return false
	}
	// Names such as build-7-test and then build-7 are common, and no requester can have the first one answered.
	answered := other.Status == statusAllowed || other.Status == statusDenied
	return !answered || found.ID != text || randomID.MatchString(other.ID)
}
