// Package wire reads and writes the frames of the OpenClaw gateway protocol, version 4.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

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

// Frame is a Response or an Event. Their envelopes are written without reflection, since each approval takes five.
type Frame interface {
	Encode(to *bytes.Buffer) error
}

// Response answers the request with the same id. It has an Error unless it is OK.
type Response struct {
	ID      Text
	OK      bool
	Payload any
	Error   *Error
}

// Success returns the response that carries payload.
func Success(id Text, payload any) *Response { return &Response{ID: id, OK: true, Payload: payload} }

// Failure returns the response that carries fault.
func Failure(id Text, fault *Error) *Response { return &Response{ID: id, Error: fault} }

// Encode implements Frame.
func (r *Response) Encode(to *bytes.Buffer) (err error) {
	writeQuoted(to, `{"type":"res","id":`, string(r.ID))
	switch {
	case !r.OK:
		err = writeValue(to, `,"ok":false,"error":`, r.Error)
	case r.Payload != nil:
		err = writeValue(to, `,"ok":true,"payload":`, r.Payload)
	default:
		to.WriteString(`,"ok":true`)
	}
	to.WriteByte('}')
	return err
}

// Event is a frame that no request asked for. A Seq of 0 is left out.
type Event struct {
	Event   string
	Payload any
	Seq     int64
}

// Encode implements Frame.
func (e *Event) Encode(to *bytes.Buffer) error {
	writeQuoted(to, `{"type":"event","event":`, e.Event)
	err := writeValue(to, `,"payload":`, e.Payload)
	if e.Seq != 0 {
		to.Write(strconv.AppendInt(append(to.AvailableBuffer(), `,"seq":`...), e.Seq, 10))
	}
	to.WriteByte('}')
	return err
}

func writeQuoted(to *bytes.Buffer, before, text string) {
	quoted, _ := jsontext.AppendQuote(append(to.AvailableBuffer(), before...), text) // fails only to say that it has replaced invalid UTF-8
	to.Write(quoted)
}

func writeValue(to *bytes.Buffer, before string, value any) error {
	to.WriteString(before)
	return json.MarshalWrite(to, value, envelopeOptions)
}

// Encode returns the JSON of a value, as it would stand in a frame.
func Encode(value any) ([]byte, error) {
	return json.Marshal(value, envelopeOptions)
}

// OrNull returns nil for an empty text, which is then sent as null.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return new(text)
}
