package fastproto

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// filler sets about half of a message's fields, often to their zero value, which a oneof and a list must still keep.
type filler struct{ *rand.Rand }

func (f filler) fill(message protoreflect.Message, depth int) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		switch {
		case depth == 0 || f.IntN(2) == 0:
		case field.IsMap():
			entries := message.Mutable(field).Map()
			for range 2 {
				entries.Set(f.value(field.MapKey(), field.MapKey().Default(), 0).MapKey(), f.value(field.MapValue(), entries.NewValue(), depth))
			}
		case field.IsList():
			list := message.Mutable(field).List()
			for range 2 {
				list.Append(f.value(field, list.NewElement(), depth))
			}
		default:
			message.Set(field, f.value(field, message.NewField(field), depth))
		}
	}
}

func (f filler) value(field protoreflect.FieldDescriptor, zero protoreflect.Value, depth int) protoreflect.Value {
	if f.IntN(4) == 0 {
		return zero
	}
	number := f.Int64() >> f.IntN(64) * int64(1-2*f.IntN(2))
	text := []string{"a", "界\x00", string(make([]byte, 200))}[f.IntN(3)]
	if field.Message() != nil {
		f.fill(zero.Message(), depth-1)
		return zero
	}
	return protoreflect.ValueOf(map[protoreflect.Kind]any{
		protoreflect.BoolKind: true, protoreflect.StringKind: text, protoreflect.BytesKind: []byte(text), protoreflect.DoubleKind: float64(number) / 3,
		protoreflect.EnumKind: protoreflect.EnumNumber(number), protoreflect.Int32Kind: int32(number), protoreflect.Int64Kind: number,
		protoreflect.Uint32Kind: uint32(number), protoreflect.Uint64Kind: uint64(number),
	}[field.Kind()])
}

func TestGeneratedCodeAgreesWithTheStandardCodec(t *testing.T) {
	tried := map[protoreflect.Name]bool{}
	protoregistry.GlobalTypes.RangeMessages(func(kind protoreflect.MessageType) bool {
		name := kind.Descriptor().Name()
		if _, generated := kind.New().Interface().(interface{ SizeVT() int }); !generated {
			return true
		}
		tried[name] = true
		for seed := range uint64(40) {
			sent, byStandard, byGenerated := kind.New().Interface(), kind.New().Interface(), kind.New().Interface()
			filler{rand.New(rand.NewPCG(seed, 0))}.fill(sent.ProtoReflect(), 6)
			sent.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 9999, protowire.VarintType), seed))

			encoded, err := Encoding.Marshal(sent)
			require.NoError(t, err)
			require.NoError(t, proto.Unmarshal(encoded.Materialize(), byStandard))
			require.True(t, proto.Equal(sent, byStandard), "%s, seed %d: %v was encoded as %v", name, seed, sent, byStandard)
			require.Equal(t, proto.Size(sent), encoded.Len())

			standard, err := proto.Marshal(sent)
			require.NoError(t, err)
			require.NoError(t, Trusting.Unmarshal(mem.BufferSlice{mem.SliceBuffer(standard)}, byGenerated))
			clear(standard) // as gRPC reuses its buffers
			require.True(t, proto.Equal(sent, byGenerated), "%s, seed %d: %v was decoded as %v", name, seed, sent, byGenerated)
		}
		return true
	})
	for _, name := range []protoreflect.Name{"MultiplexRequest", "MultiplexResponse", "SubscribeApprovalsResponse"} {
		assert.Contains(t, tried, name)
	}
}

func TestANilMessageInAOneofIsEncodedAsAnEmptyOne(t *testing.T) {
	for _, sent := range []proto.Message{
		&pb.SubscribeApprovalsResponse{Message: &pb.SubscribeApprovalsResponse_Replay{}},
		&pb.SubscribeApprovalsResponse{Message: &pb.SubscribeApprovalsResponse_Notice{}},
		&pb.Approval{Id: "a", Presentation: &pb.Presentation{Kind: &pb.Presentation_Exec{}, AgentId: "b"}, SessionTag: "c"},
	} {
		encoded, err := Encoding.Marshal(sent)
		require.NoError(t, err)
		received := sent.ProtoReflect().New().Interface()
		require.NoError(t, Encoding.Unmarshal(encoded, received))
		assert.True(t, proto.Equal(proto.Clone(sent), received), "%v was encoded as %v", sent, received)
	}
}

func TestWhatClientsSendIsStillChecked(t *testing.T) {
	nested := structpb.NewNullValue()
	for range 6000 {
		nested = structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{nested}})
	}
	for cause, sent := range map[string]*pb.RequestApprovalRequest{
		"invalid UTF-8":   {Id: "\xff"},
		"recursion depth": {Scope: &structpb.Struct{Fields: map[string]*structpb.Value{"deep": nested}}},
	} {
		encoded, err := Encoding.Marshal(sent)
		require.NoError(t, err)
		assert.ErrorContains(t, Encoding.Unmarshal(encoded, &pb.RequestApprovalRequest{}), cause)
	}
}
