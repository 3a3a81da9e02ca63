package channel

import (
	"errors"
	"time"
)

// Permanent marks an error of Post or Finalize that repeating the call would not cure, such as a chat that has
// blocked the bot. Operators read its text, so it should name the cause and the next step.
func Permanent(err error) error { return mark(err, permanentError{err}) }

// RetryAfter marks an error as a rate limit. Nothing was sent, and the chat is left alone for that long.
// From Listen, it delays the next call.
func RetryAfter(wait time.Duration, err error) error { return mark(err, rateLimitError{err, wait}) }

// Misconfigured marks an error that only the operator can cure, such as a wrong bot token.
// From [Worker.Open] or any method of a [Channel], it stops the worker with exit status 78.
func Misconfigured(err error) error { return mark(err, settingsError{err}) }

// mark leaves a nil error nil, so that a result can be marked without being checked first.
func mark(err, marked error) error {
	if err == nil {
		return nil
	}
	return marked
}

// IsPermanent reports whether err was marked by [Permanent].
func IsPermanent(err error) bool { return errors.As(err, new(permanentError)) }

// IsMisconfigured reports whether err was marked by [Misconfigured].
func IsMisconfigured(err error) bool { return errors.As(err, new(settingsError)) }

// RetryDelay returns the wait that [RetryAfter] put on err, and whether it has one.
func RetryDelay(err error) (time.Duration, bool) {
	var limited rateLimitError
	ok := errors.As(err, &limited)
	return limited.wait, ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

type settingsError struct{ error }

func (e settingsError) Unwrap() error { return e.error }

type rateLimitError struct {
	error
	wait time.Duration
}

func (e rateLimitError) Unwrap() error { return e.error }
