package wire

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var paramOptions = json.JoinOptions(lenientText, json.RejectUnknownMembers(true))

// DecodeParams fills the struct that target points to. Names are matched exactly, unknown and repeated ones
// are refused, and each field must obey its `rule` tag. Absent parameters count as an empty object.
func DecodeParams(params jsontext.Value, target any) error {
	if len(params) == 0 {
		params = jsontext.Value("{}")
	}
	return decode(params, target, paramOptions)
}

// PeekParams reads the fields that target has and ignores all others.
func PeekParams(params jsontext.Value, target any) error {
	return decode(params, target, lenientText)
}

func decode(data []byte, target any, options json.Options) error {
	if err := json.Unmarshal(data, target, options); err != nil {
		return explain(err)
	}
	return checkRules(reflect.ValueOf(target))
}

// explain names the field and leaves out its value, which may be a secret.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s: %w", fieldName(syntax.JSONPointer), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := fieldName(semantic.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%s is not a known field", field)
	}
	if want, ok := errors.AsType[expectation](err); ok {
		return fmt.Errorf("%s %w", field, want)
	}
	return fmt.Errorf("%s has the wrong type", field)
}

func fieldName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the value"
	}
	return fmt.Sprintf("%.80s", strings.ReplaceAll(string(pointer[1:]), "/", "."))
}

type expectation string

func (e expectation) Error() string { return "must be " + string(e) }

// Text is a string that, if present at all, is neither null nor empty.
type Text string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Text) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() == '"' {
		*t = Text(token.String())
		if *t != "" {
			return nil
		}
	}
	return expectation("a string that is not empty")
}

// Strings converts a list of Text.
func Strings(texts []Text) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		plain[i] = string(text)
	}
	return plain
}

// Positive is an integer that, if present at all, is at least 1. As in JavaScript, 1e3 is an integer.
// Values beyond 2^53 become that.
type Positive int64

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (p *Positive) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil || number < 1 || number != math.Trunc(number) {
		return expectation("an integer of at least 1")
	}
	*p = Positive(min(number, 1<<53))
	return nil
}

// Label is a string, a number or null, kept as text.
type Label string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *Label) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"', '0':
		*l = Label(token.String())
	case 'n':
	default:
		return expectation("a string or a number")
	}
	return nil
}
