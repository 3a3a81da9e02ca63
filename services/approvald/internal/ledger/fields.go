package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// storedTypes are the structs that may be stored.
var storedTypes = []reflect.Type{
	reflect.TypeFor[pb.Presentation](), reflect.TypeFor[pb.Trace](), reflect.TypeFor[pb.Grant](), reflect.TypeFor[pb.DeviceDescription](),
	reflect.TypeFor[pb.PairingRequest](), reflect.TypeFor[pb.Surface](), reflect.TypeFor[pb.SurfaceRequest](),
	reflect.TypeFor[pb.Answer](), reflect.TypeFor[pb.Notice](), reflect.TypeFor[pb.JobDefinition](), reflect.TypeFor[pb.JobState](), reflect.TypeFor[pb.JobRun](),
	reflect.TypeFor[access.Maker](), reflect.TypeFor[config.Outline](),
	reflect.TypeFor[approval.Quorum](), reflect.TypeFor[approval.Vote](), reflect.TypeFor[approval.Escalation](),
}

// storedWords are the enums whose values are stored in columns of their own.
var storedWords = []protoreflect.Enum{
	pb.Kind(0), pb.Status(0), pb.Decision(0), pb.Reason(0), pb.ResolverKind(0), pb.TokenRole(0), pb.PairingMethod(0), pb.SetupAccess(0),
}

// storedFields lists every field and enum value that the ledger can hold.
func storedFields() []string {
	names := map[string]bool{}
	addEnum := func(enum protoreflect.EnumDescriptor) {
		for i := range enum.Values().Len() {
			names[string(enum.Values().Get(i).FullName())] = true
		}
	}
	var addMessage func(protoreflect.MessageDescriptor)
	addMessage = func(message protoreflect.MessageDescriptor) {
		if names[string(message.FullName())] || message.ParentFile().Package() == "google.protobuf" {
			return
		}
		names[string(message.FullName())] = true
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			names[string(field.FullName())] = true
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
				names[stored.Name()+"."+cmp.Or(field.Tag.Get("json"), field.Name)] = true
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
	return slices.Sorted(maps.Keys(names))
}

// checkFields refuses a ledger that a newer approvald has opened. Its rows may hold fields and values that this one
// cannot read, although no migration came with them.
func checkFields(q Querier) error {
	declared, err := All(q, Column[string], `SELECT name FROM stored_fields`)
	known := storedFields()
	for _, name := range declared {
		if _, found := slices.BinarySearch(known, name); !found {
			return fmt.Errorf("a newer approvald wrote it (it can hold %s, which this one does not know); %s", name, upgradeAdvice)
		}
	}
	return err
}

func declareFields(tx *Tx) error {
	declared, err := All(tx, Column[string], `SELECT name FROM stored_fields ORDER BY name`)
	if err != nil {
		return err
	}
	for _, name := range storedFields() {
		if _, found := slices.BinarySearch(declared, name); found {
			continue
		}
		if err := tx.Queue(`INSERT INTO stored_fields (name) VALUES (?1)`, name); err != nil {
			return err
		}
	}
	return nil
}
