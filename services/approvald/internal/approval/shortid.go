package approval

import (
	"regexp"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// ExactMark after a typed id says that it is whole. No id can hold it.
const ExactMark = "="

var (
	// The SDK and approvald make ids of 12 base32 characters, and gateway clients make UUIDs.
	randomID        = regexp.MustCompile(`^([0-9a-hjkmnp-tv-z]{12}|(plugin:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	startOfRandomID = regexp.MustCompile(`^([0-9a-hjkmnp-tv-z]{4,11}|(plugin:)?[0-9a-f]{8}[0-9a-f-]{0,27})$`)
)

// Abbreviates reports whether text can stand for id. It cannot stop inside a closing number: job-1 is not short for job-10.
func Abbreviates(text, id string) bool {
	if text == "" || len(text) > len(id) || !strings.EqualFold(id[:len(text)], text) {
		return false
	}
	numberStart := len(strings.TrimRight(id, "0123456789"))
	return len(text) <= numberStart || len(text) == len(id) || randomID.MatchString(id)
}

// CouldBeMeant reports whether typist may have meant other, which they saw before found came.
// other is pending, or was until lately.
func CouldBeMeant(text string, found, other *Record, typist Resolver) bool {
	if other.ID == found.ID || other.Created > found.Created || !Abbreviates(text, other.ID) {
		return false
	}
	// Names such as build-7-test and then build-7 are common, and whoever answered the first knows that it is over.
	knownToBeOver := other.Outcome.Reason == pb.Reason_REASON_USER && other.Outcome.Resolver == typist
	return !knownToBeOver || found.ID != text || IsRandomID(other.ID)
}

// IsRandomID reports whether an id looks generated, and so was not chosen by its requester.
func IsRandomID(id string) bool { return randomID.MatchString(id) }

// StartsRandomID reports whether text looks like a generated id that has been cut short.
func StartsRandomID(text string) bool { return startOfRandomID.MatchString(text) }
