package ledger

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JSONColumn is a statement's argument, or a destination for Scan, that is stored as JSON text.
type JSONColumn struct {
	pointer any
}

// JSON wraps a proto message, or a pointer to anything else.
func JSON(pointer any) JSONColumn { return JSONColumn{pointer} }

// Value implements driver.Valuer.
func (c JSONColumn) Value() (driver.Value, error) {
	if message, ok := c.pointer.(proto.Message); ok {
		text, err := protojson.Marshal(message)
		return string(text), err
	}
	text, err := json.Marshal(c.pointer)
	return string(text), err
}

// Scan implements sql.Scanner.
func (c JSONColumn) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", source)
	}
	if message, ok := c.pointer.(proto.Message); ok {
		return protojson.Unmarshal([]byte(text), message)
	}
	return json.Unmarshal([]byte(text), c.pointer)
}
