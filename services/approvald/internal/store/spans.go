package store

import (
	"encoding/binary"
	"errors"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// packSpans writes each span as three varints: its distance from the one before, its length and its role.
// As JSON, a span of one character would take 60 bytes.
func packSpans(spans []*pb.Span) []byte {
	packed := make([]byte, 0, 3*len(spans))
	var end int32
	for _, span := range spans {
		for _, number := range [...]int32{span.Start - end, span.End - span.Start, int32(span.Role)} {
			packed = binary.AppendUvarint(packed, uint64(number))
		}
		end = span.End
	}
	return packed
}

func unpackSpans(packed []byte) (spans []*pb.Span, _ error) {
	for end := int32(0); len(packed) > 0; {
		var numbers [3]int32
		for i := range numbers {
			number, size := binary.Uvarint(packed)
			if size <= 0 {
				return nil, errors.New("the stored spans are damaged")
			}
			numbers[i], packed = int32(number), packed[size:]
		}
		start := end + numbers[0]
		end = start + numbers[1]
		spans = append(spans, &pb.Span{Start: start, End: end, Role: pb.SpanRole(numbers[2])})
	}
	return spans, nil
}
