// Package apijson reads the API's requests as REST and the bridge take them: protobuf JSON, in which an enum
// may also be given by its word, such as "allow-once".
package apijson

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Unmarshal fills request. A verdict that does not fit its schema is no error: it keeps only which approval
// it names and for whom, so that approvald denies the approval if this caller may review it.
func Unmarshal(data []byte, request proto.Message) error {
	s := speller{source: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	if err := s.message(request.ProtoReflect().Descriptor()); err != nil {
		return err
	}
	if s.copied > 0 {
		data = append(s.spelled, data[s.copied:]...)
	}
	err := protojson.Unmarshal(data, request)
	if _, isVerdict := request.(*approvaldv1.ResolveApprovalRequest); err != nil && isVerdict && keepTarget(data, request) == nil {
		return nil
	}
	return err
}

func keepTarget(data []byte, verdict proto.Message) error {
	var target struct {
		ID     jsontext.Value `json:"id,omitzero"`
		Sender jsontext.Value `json:"sender,omitzero"`
	}
	if err := json.Unmarshal(data, &target); err != nil {
		return err
	}
	data, err := json.Marshal(target)
	if err != nil {
		return err
	}
	return protojson.Unmarshal(data, verdict)
}

// Field returns the field that has this name in JSON or in the proto file, or nil.
func Field(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	if field := message.Fields().ByJSONName(name); field != nil {
		return field
	}
	return message.Fields().ByTextName(name)
}

// speller replaces enum words by full names. It leaves every other byte, so that errors name the caller's own lines.
type speller struct {
	source  []byte
	decoder *jsontext.Decoder
	// spelled stands for the first copied bytes of source.
	spelled []byte
	copied  int
}

func (s *speller) message(message protoreflect.MessageDescriptor) error {
	// The well-known types hold free JSON.
	if s.decoder.PeekKind() != '{' || message.ParentFile().Package() == "google.protobuf" {
		return s.decoder.SkipValue()
	}
	return s.each('}', func() error {
		name, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		switch field := Field(message, name.String()); {
		case field == nil || field.IsMap():
			return s.decoder.SkipValue()
		case field.IsList() && s.decoder.PeekKind() == '[':
			return s.each(']', func() error { return s.value(field) })
		default:
			return s.value(field)
		}
	})
}

// each enters an object or an array, and calls read until its end.
func (s *speller) each(end jsontext.Kind, read func() error) error {
	_, err := s.decoder.ReadToken()
	for err == nil && s.decoder.PeekKind() != end {
		err = read()
	}
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	return err
}

func (s *speller) value(field protoreflect.FieldDescriptor) error {
	if field.Message() != nil {
		return s.message(field.Message())
	}
	value, err := s.decoder.ReadValue()
	if err != nil || field.Enum() == nil || value.Kind() != '"' {
		return err
	}
	if name := words.FullName(field.Enum(), string(value[1:len(value)-1])); name != "" {
		end := int(s.decoder.InputOffset())
		s.spelled = strconv.AppendQuote(append(s.spelled, s.source[s.copied:end-len(value)]...), name)
		s.copied = end
	}
	return nil
}
