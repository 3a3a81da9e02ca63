package gatewaytest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Params is a JSON object to send.
type Params = map[string]any

// Value is JSON that was received. A path is names and indexes between dots, such as "paired.0.deviceId";
// the empty path is the value itself.
type Value struct{ data any }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &v.data) }

// MarshalJSON lets a Value be sent back.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.data) }

func (v Value) String() string {
	text, _ := v.MarshalJSON()
	return string(text)
}

// Get returns what is at path as encoding/json decodes it, or nil.
func (v Value) Get(path string) any {
	data := v.data
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		switch node := data.(type) {
		case map[string]any:
			data = node[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index >= len(node) {
				return nil
			}
			data = node[index]
		default:
			return nil
		}
	}
	return data
}

// At returns the Value at path.
func (v Value) At(path string) Value { return Value{v.Get(path)} }

// Str returns the string at path, or "".
func (v Value) Str(path string) string {
	text, _ := v.Get(path).(string)
	return text
}

// Int returns the number at path, or 0.
func (v Value) Int(path string) int64 {
	number, _ := v.Get(path).(float64)
	return int64(number)
}

// List returns the items of the array at path.
func (v Value) List(path string) []Value {
	items, _ := v.Get(path).([]any)
	list := make([]Value, len(items))
	for i, item := range items {
		list[i] = Value{item}
	}
	return list
}

// Each returns, for every item of the array at path, the string at field within it.
func (v Value) Each(path, field string) []string {
	texts := []string{}
	for _, item := range v.List(path) {
		texts = append(texts, item.Str(field))
	}
	return texts
}

// Error is an error frame.
type Error struct {
	Code         string
	Message      string
	Details      Value
	Retryable    bool
	RetryAfterMs int64
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s %s", e.Code, e.Message, e.Details) }
