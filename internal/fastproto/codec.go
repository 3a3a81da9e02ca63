// Package fastproto is gRPC's protobuf codec with vtprotobuf's generated code in place of reflection, for the messages
// that have it. buf.gen.fast.yaml lists their files.
package fastproto

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

var (
	// Encoding leaves invalid UTF-8 for the receiver to find. It decodes with the standard codec, which checks UTF-8
	// and limits nesting.
	Encoding encoding.CodecV2 = encoder{encoding.GetCodecV2(proto.Name)}
	// Trusting also decodes with generated code, which does neither. It is only for what approvald sends.
	Trusting encoding.CodecV2 = decoder{Encoding}
)

type marshaler interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
}

type encoder struct{ encoding.CodecV2 }

func (c encoder) Marshal(message any) (mem.BufferSlice, error) {
	generated, ok := message.(marshaler)
	if !ok {
		return c.CodecV2.Marshal(message)
	}
	// The buffer is filled from its end. MarshalVT would return its start, although SizeVT counts a byte too many
	// for a oneof that holds a nil message.
	data := make([]byte, generated.SizeVT())
	written, err := generated.MarshalToSizedBufferVT(data)
	return mem.BufferSlice{mem.SliceBuffer(data[len(data)-written:])}, err
}

type decoder struct{ encoding.CodecV2 }

func (c decoder) Unmarshal(data mem.BufferSlice, message any) error {
	generated, ok := message.(interface{ UnmarshalVT([]byte) error })
	if !ok {
		return c.CodecV2.Unmarshal(data, message)
	}
	joined := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer joined.Free()
	return generated.UnmarshalVT(joined.ReadOnlyData())
}
