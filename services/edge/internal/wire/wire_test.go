package wire

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type sample struct {
	Name  Text     `json:"name" rule:"required max=3"`
	Count Positive `json:"count" rule:"max=1000"`
	Kinds []string `json:"kinds" rule:"filled max=2 in=a|b"`
	Label Label    `json:"label"`
	Items []struct {
		Key Text `json:"key" rule:"required"`
	} `json:"items"`
}

func TestParamsAreReadAsJavaScriptWritesThem(t *testing.T) {
	var got sample
	require.NoError(t, DecodeParams(jsontext.Value(`{"name": "😀é\ud83d", "count": 1e3, "kinds": null, "label": -42}`), &got))
	assert.Equal(t, sample{Name: "😀é\ufffd", Count: 1000, Label: "-42"}, got)
}

func TestAFaultNamesItsFieldAndNeverQuotesAValue(t *testing.T) {
	for params, want := range map[string]string{
		``:                                           "name must be given",
		`[]`:                                         "the value has the wrong type",
		`{"name": ""}`:                               "name must be a string that is not empty",
		`{"name": null}`:                             "name must be a string that is not empty",
		`{"name": {"secret": 1}}`:                    "name must be a string that is not empty",
		`{"name": "secret"}`:                         "name must be at most 3 characters",
		`{"Name": "a"}`:                              "Name is not a known field",
		`{"name": "a", "name": "b"}`:                 "name: duplicate object member name",
		`{"name": "a", "count": "7"}`:                "count must be an integer of at least 1",
		`{"name": "a", "count": 1.5}`:                "count must be an integer of at least 1",
		`{"name": "a", "count": 1e300}`:              "count must be at most 1000",
		`{"name": "a", "kinds": []}`:                 "kinds must be left out rather than empty",
		`{"name": "a", "kinds": ["secret"]}`:         "kinds must be one of: a, b",
		`{"name": "a", "kinds": "secret"}`:           "kinds has the wrong type",
		`{"name": "a", "label": true}`:               "label must be a string or a number",
		`{"name": "a", "items": [{"key": "k"}, {}]}`: "items.1.key must be given",
	} {
		assert.EqualError(t, DecodeParams(jsontext.Value(params), &sample{}), want, params)
	}
}

func TestJSONThatIsNoRequestIsAnsweredUnderItsID(t *testing.T) {
	for frame, id := range map[string]Text{
		`{"type": "res", "id": "7", "method": "health"}`:        "7",
		`{"type": "req", "id": "7"}`:                            "7",
		`{"extra": 1, "type": "req", "id": "7", "method": "m"}`: "7",
		`{"type": "req", "id": 7, "method": "health"}`:          "invalid",
		`{"id": "` + strings.Repeat("7", 2000) + `"}`:           "invalid",
		`null`: "invalid",
	} {
		request, err := DecodeRequest([]byte(frame))
		assert.ErrorContains(t, err, "invalid request frame", frame)
		assert.Equal(t, Request{ID: id}, request)
	}
	for _, frame := range []string{"", "hello", `{"id": 7, `, `{} {}`, strings.Repeat("[", 1<<20)} {
		_, err := DecodeRequest([]byte(frame))
		assert.ErrorIs(t, err, ErrNotJSON)
	}
}

func TestFramesAreEncoded(t *testing.T) {
	for want, frame := range map[string]Frame{
		`{"type":"res","id":"a\"\n","ok":true,"payload":{"n":[]}}`:                       Success("a\"\n", Object{"n": []int(nil)}),
		`{"type":"res","id":"1","ok":true}`:                                              Success("1", nil),
		`{"type":"res","id":"1","ok":false,"error":{"code":"FORBIDDEN","message":"no"}}`: Failure("1", &Error{Code: CodeForbidden, Message: "no"}),
		`{"type":"event","event":"tick","payload":null}`:                                 &Event{Event: "tick"},
		`{"type":"event","event":"tick","payload":"` + "\ufffd" + `","seq":12}`:          &Event{Event: "tick", Payload: "\xff", Seq: 12},
	} {
		var encoded bytes.Buffer
		require.NoError(t, frame.Encode(&encoded))
		require.Equal(t, want, encoded.String())
	}
}

// The standard library's decoder is the second opinion on what a frame says.
func FuzzDecodeRequest(f *testing.F) {
	for _, seed := range []string{
		`{"type":"req","id":"1","method":"health"}`,
		`{"type":"req","id":"\ud800","method":"m","params":{"name":"abc","count":2.0,"kinds":["a"],"label":7,"items":[{"key":"k"}]}}`,
		`{"type":"req","id":"1","id":"2","method":"m","params":{"name":"a","name":"b"},"traceparent":"00"}`,
		`{"ID":"1"}`, `[{"id":"1"}]`, "\ufeff{}", "{\"id\":\"\xff\"}", ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		request, err := DecodeRequest(frame)
		require.Equal(t, !stdjson.Valid(frame), errors.Is(err, ErrNotJSON))
		if errors.Is(err, ErrNotJSON) {
			return
		}
		response := Success(request.ID, request.Params)
		if fault, refused := errors.AsType[*Error](err); refused {
			response = Failure(request.ID, fault)
		} else {
			var fields map[string]stdjson.RawMessage
			var method string
			require.NoError(t, stdjson.Unmarshal(frame, &fields))
			require.NoError(t, stdjson.Unmarshal(fields["method"], &method))
			require.Equal(t, method, string(request.Method))

			var params sample
			if DecodeParams(request.Params, &params) == nil {
				require.True(t, params.Name != "" && params.Count <= 1000 && len(params.Kinds) <= 2, "%+v breaks its rules", params)
			}
		}

		var encoded bytes.Buffer
		require.NoError(t, response.Encode(&encoded), "whatever a client sends can be answered")
		var answer struct{ ID Text }
		require.NoError(t, stdjson.Unmarshal(encoded.Bytes(), &answer))
		require.NotEmpty(t, answer.ID)
		require.Equal(t, request.ID, answer.ID)
	})
}
