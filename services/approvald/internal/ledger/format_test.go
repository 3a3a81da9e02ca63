package ledger

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// A release sets these to its last migration, and to the digest that the test below then reports.
const (
	releasedFormat     = 41
	releasedMigrations = "561fc19a0c955a94"
)

// storedWords are the enums whose values are stored in columns of their own.
var storedWords = []protoreflect.Enum{
	pb.Kind(0), pb.Status(0), pb.Decision(0), pb.Reason(0), pb.ResolverKind(0), pb.TokenRole(0), pb.PairingMethod(0), pb.SetupAccess(0),
}

func digest(lines []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}

// A ledger skips every migration up to its own format, so one in a gap or with a number twice would never reach it.
func TestReleasedMigrationsStayAndNewOnesFollowWithoutAGap(t *testing.T) {
	steps, err := migrations()
	require.NoError(t, err)
	var released []string
	next := releasedFormat + 1
	for _, step := range steps {
		if step.version <= releasedFormat {
			released = append(released, fmt.Sprint(step.version), step.script)
			continue
		}
		require.Equal(t, next, step.version, "a new migration takes the next number")
		next++
	}
	assert.Equal(t, releasedMigrations, digest(released), "a released migration has changed, or one was added among them; add it at the end")
}

// storedShape lists every field and enum value that the ledger can hold.
func storedShape() []string {
	shape := map[string]bool{}
	addEnum := func(enum protoreflect.EnumDescriptor) {
		for i := range enum.Values().Len() {
			shape[string(enum.Values().Get(i).FullName())] = true
		}
	}
	var addMessage func(protoreflect.MessageDescriptor)
	addMessage = func(message protoreflect.MessageDescriptor) {
		if shape[string(message.FullName())] || message.ParentFile().Package() == "google.protobuf" {
			return
		}
		shape[string(message.FullName())] = true
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			shape[fmt.Sprint(field.FullName(), " ", field.JSONName(), " ", field.Cardinality(), " ", field.Kind())] = true
			if field.Message() != nil {
				addMessage(field.Message())
			} else if field.Enum() != nil {
				addEnum(field.Enum())
			}
		}
	}
	var addType func(reflect.Type)
	addType = func(stored reflect.Type) {
		if message, ok := reflect.New(stored).Interface().(proto.Message); ok {
			addMessage(message.ProtoReflect().Descriptor())
			return
		}
		switch stored.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			addType(stored.Elem())
		case reflect.Struct:
			for field := range stored.Fields() {
				shape[fmt.Sprint(stored.Name(), " ", field.Name, " ", field.Tag, " ", field.Type.Kind())] = true
				addType(field.Type)
			}
		}
	}
	for _, stored := range storedTypes {
		addType(stored)
	}
	for _, enum := range storedWords {
		addEnum(enum.Descriptor())
	}
	return slices.Sorted(maps.Keys(shape))
}

// An older approvald fails on a row with a field or a value that it does not know. It must refuse the ledger instead.
func TestAChangeToAStoredMessageRaisesTheFormat(t *testing.T) {
	steps, err := migrations()
	require.NoError(t, err)
	declared, declaration := "", regexp.MustCompile(`(?m)^-- stored messages: (\w+)$`)
	for _, step := range steps {
		if found := declaration.FindStringSubmatch(step.script); found != nil {
			declared = found[1]
		}
	}
	actual := digest(storedShape())
	assert.Equal(t, declared, actual, "a message or enum that the ledger stores has changed; add migration %04d with the line\n-- stored messages: %s",
		steps[len(steps)-1].version+1, actual)
}

func TestOnlyListedMessagesCanBeStored(t *testing.T) {
	_, err := JSON(&pb.Action{}).Value()
	assert.ErrorContains(t, err, "storedTypes")
	assert.ErrorContains(t, JSON(&pb.Action{}).Scan("{}"), "storedTypes")
}
