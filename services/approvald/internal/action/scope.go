package action

import (
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxScopeBytes     = 16 << 10
	maxScopeNameBytes = 128
)

// presentScope returns the whole of a scope, sanitized, or refuses it.
func presentScope(raw *structpb.Struct) (*structpb.Struct, error) {
	if len(raw.GetFields()) == 0 {
		return nil, nil
	}
	var l limits
	l.size("scope", proto.Size(raw), maxScopeBytes, "bytes")
	if l.err != nil {
		return nil, l.err
	}
	scope := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for name, value := range raw.Fields {
		l.bytes("a name in scope", name, maxScopeNameBytes)
		// Sanitized, two names could become one.
		if sanitize.Line(name) != name {
			l.fail(fault.Invalid("a name in scope holds a secret or a hidden character"))
		}
		if value.GetListValue() == nil {
			scope.Fields[name] = l.scopeValue(value)
			continue
		}
		items := &structpb.ListValue{}
		for _, item := range value.GetListValue().Values {
			items.Values = append(items.Values, l.scopeValue(item))
		}
		scope.Fields[name] = structpb.NewListValue(items)
	}
	if l.err != nil {
		return nil, l.err
	}
	return scope, nil
}

func (l *limits) scopeValue(value *structpb.Value) *structpb.Value {
	switch kind := value.GetKind().(type) {
	case *structpb.Value_StringValue:
		return structpb.NewStringValue(sanitize.Line(kind.StringValue))
	case *structpb.Value_BoolValue:
		return structpb.NewBoolValue(kind.BoolValue)
	case *structpb.Value_NumberValue:
		if math.Abs(kind.NumberValue) <= math.MaxFloat64 {
			return structpb.NewNumberValue(kind.NumberValue)
		}
	}
	l.fail(fault.Invalid("each value in scope must be a text, a number, true or false, or a list of those"))
	return nil
}
