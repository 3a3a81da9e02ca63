package ledger

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JSONColumn is a statement's argument, or a destination for Scan, that is stored as JSON text.
type JSONColumn struct {
	pointer any
}

// JSON wraps a proto message, or a pointer to anything else.
func JSON(pointer any) JSONColumn { return JSONColumn{pointer} }

func (c JSONColumn) checkListed() error {
	stored := reflect.TypeOf(c.pointer)
	for stored.Kind() == reflect.Pointer || stored.Kind() == reflect.Slice || stored.Kind() == reflect.Map {
		stored = stored.Elem()
	}
	if stored.Kind() == reflect.Struct && !slices.Contains(storedTypes, stored) {
		return fmt.Errorf("%s is not among the ledger's storedTypes", stored)
	}
	return nil
}

// Value implements driver.Valuer.
func (c JSONColumn) Value() (driver.Value, error) {
	if err := c.checkListed(); err != nil {
		return nil, err
	}
	// Most of a request's JSON columns are empty, and every change waits for the writer to encode them.
	if list := reflect.ValueOf(c.pointer).Elem(); list.Kind() == reflect.Slice && list.IsNil() {
		return "null", nil
	}
	if message, ok := c.pointer.(proto.Message); ok {
		if proto.Size(message) == 0 {
			return "{}", nil
		}
		text, err := protojson.Marshal(message)
		return string(text), err
	}
	text, err := json.Marshal(c.pointer)
	return string(text), err
}

// Scan implements sql.Scanner.
func (c JSONColumn) Scan(source any) error {
	if err := c.checkListed(); err != nil {
		return err
	}
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", source)
	}
	if message, ok := c.pointer.(proto.Message); ok {
		return protojson.Unmarshal([]byte(text), message)
	}
	return json.Unmarshal([]byte(text), c.pointer)
}
