package push

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
)

const (
	maxReasonBytes = 4096
	longestWait    = time.Hour
)

var errGone = errors.New("the push service no longer knows the subscription")

// unavailableError is a failure that may pass.
type unavailableError struct {
	cause string
	// wait is how long the service has asked to be left alone, if it has.
	wait time.Duration
}

func (e *unavailableError) Error() string { return "the push service is unavailable: " + e.cause }

func errorOf(response *http.Response, endpoint *url.URL) error {
	switch code := response.StatusCode; {
	case code >= 200 && code < 300:
		return nil
	case code == http.StatusNotFound || code == http.StatusGone:
		return errGone
	// Windows throttles with 406.
	case code == http.StatusTooManyRequests || code == http.StatusNotAcceptable || code >= 500:
		return &unavailableError{cause: describe(response, endpoint), wait: retryAfter(response.Header.Get("Retry-After"), time.Now())}
	}
	return errors.New("the push service refused the message: " + describe(response, endpoint))
}

// describe gives the status with the service's reason. Apple and Mozilla put that in JSON, Google in text, Windows in a header.
func describe(response *http.Response, endpoint *url.URL) string {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReasonBytes)) // the status is worth having without it
	var parsed struct{ Reason, Message string }
	_ = json.Unmarshal(body, &parsed)
	reason := strings.TrimSpace(cmp.Or(parsed.Reason, parsed.Message, response.Header.Get("X-WNS-Error-Description"), string(body)))
	// The endpoint is not for the log, and a proxy's page may quote it.
	for _, secret := range []string{endpoint.RawQuery, path.Base(endpoint.EscapedPath()), path.Base(endpoint.Path)} {
		if len(secret) > 1 {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	if reason == "" {
		return fmt.Sprintf("HTTP %d", response.StatusCode)
	}
	return fmt.Sprintf("HTTP %d, %.200q", response.StatusCode, reason)
}

// retryAfter reads the header, which holds either seconds or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestWait)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), longestWait)
	}
	return 0
}
