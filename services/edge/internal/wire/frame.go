// Package wire reads and writes the frames of the OpenClaw gateway protocol, version 4.
package wire

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotJSON is what DecodeRequest returns for a frame that is not one JSON value.
var ErrNotJSON = errors.New("the frame is not JSON")

// JavaScript clients can cut a string inside a surrogate pair. The half becomes U+FFFD.
var lenientText = jsontext.AllowInvalidUTF8(true)

// Repeated names are left for DecodeParams to refuse, which can say so under the request's id.
var envelopeOptions = json.JoinOptions(lenientText, jsontext.AllowDuplicateNames(true))

var requestOptions = json.JoinOptions(envelopeOptions, json.RejectUnknownMembers(true))

// Request is a client's call. Its parameters are still encoded.
type Request struct {
	Type        string         `json:"type" rule:"required in=req"`
	ID          Text           `json:"id" rule:"required max=1024"`
	Method      Text           `json:"method" rule:"required max=256"`
	Params      jsontext.Value `json:"params"`
	Traceparent string         `json:"traceparent" rule:"max=128"`
}

// DecodeRequest reads one frame. JSON that is not a request gives an *Error, and a Request that holds
// only the id to answer under.
func DecodeRequest(frame []byte) (Request, error) {
	var request Request
	fault := decode(frame, &request, requestOptions)
	if fault == nil {
		return request, nil
	}
	if !jsontext.Value(frame).IsValid(envelopeOptions) {
		return Request{}, ErrNotJSON
	}
	var addressed struct {
		ID Text `json:"id" rule:"required max=1024"`
	}
	if decode(frame, &addressed, envelopeOptions) != nil {
		addressed.ID = "invalid"
	}
	return Request{ID: addressed.ID}, Invalid("invalid request frame: %v", fault)
}

// The codes of an Error.
const (
	CodeInvalidRequest = "INVALID_REQUEST"
	CodeForbidden      = "FORBIDDEN"
	CodeNotPaired      = "NOT_PAIRED"
	CodeUnavailable    = "UNAVAILABLE"
)

// Object is a JSON object that has no type of its own.
type Object = map[string]any

// Error is the failure of a call, as clients see it.
type Error struct {
	Code         string `json:"code"`
	Message      string `json:"message"`
	Details      Object `json:"details,omitempty"`
	Retryable    bool   `json:"retryable,omitzero"`
	RetryAfterMs int64  `json:"retryAfterMs,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// With returns a copy of e that has these details.
func (e Error) With(details Object) *Error {
	e.Details = details
	return &e
}

// Invalid returns an INVALID_REQUEST error.
func Invalid(format string, args ...any) *Error {
	return &Error{Code: CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
}

// MissingScope returns the error for a caller that lacks scope.
func MissingScope(scope string) *Error {
	return &Error{
		Code:    CodeForbidden,
		Message: "missing scope: " + scope,
		Details: Object{"code": "MISSING_SCOPE", "missingScope": scope, "requiredScopes": []string{scope}},
	}
}

// Response answers the request with the same id. It has an Error unless it is OK.
type Response struct {
	Type    string `json:"type"`
	ID      Text   `json:"id"`
	OK      bool   `json:"ok"`
	Payload any    `json:"payload,omitzero"`
	Error   *Error `json:"error,omitzero"`
}

// Success returns the response that carries payload.
func Success(id Text, payload any) *Response {
	return &Response{Type: "res", ID: id, OK: true, Payload: payload}
}

// Failure returns the response that carries fault.
func Failure(id Text, fault *Error) *Response {
	return &Response{Type: "res", ID: id, Error: fault}
}

// Event is a frame that no request asked for. A Seq of 0 is left out.
type Event struct {
	Type    string `json:"type"`
	Event   string `json:"event"`
	Payload any    `json:"payload"`
	Seq     int64  `json:"seq,omitzero"`
}

// Encode returns the JSON of a *Response or an *Event.
func Encode(frame any) ([]byte, error) {
	return json.Marshal(frame, envelopeOptions)
}

// OrNull returns nil for an empty text, which is then sent as null.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return new(text)
}
