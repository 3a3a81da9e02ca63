package rest

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/edge/internal/apijson"
)

// marshaler reads bodies as apijson does.
type marshaler struct{ *runtime.JSONPb }

func (marshaler) NewDecoder(body io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(request any) error {
		data, err := io.ReadAll(body)
		if err != nil || len(data) == 0 {
			return err
		}
		return apijson.Unmarshal(data, request.(proto.Message))
	})
}

// strictQuery refuses the unknown parameters that grpc-gateway would ignore: a misspelt filter would widen a list.
// It takes an enum's word as bodies do.
type strictQuery struct{}

func (strictQuery) Parse(message proto.Message, values url.Values, filter *utilities.DoubleArray) error {
	for key, given := range values {
		name, _, _ := strings.Cut(key, ".")
		field := apijson.Field(message.ProtoReflect().Descriptor(), name)
		if field == nil {
			return fmt.Errorf("%.80q is not a query parameter of this route", key)
		}
		for i := 0; field.Enum() != nil && i < len(given); i++ {
			given[i] = cmp.Or(words.FullName(field.Enum(), given[i]), given[i])
		}
	}
	return new(runtime.DefaultQueryParser).Parse(message, values, filter)
}
