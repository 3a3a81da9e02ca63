package ledger

import (
	"database/sql/driver"

	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// valueOf turns a statement's argument into nil, a bool, an int64, a float64, a string or bytes.
// The usual arguments are spared database/sql's reflection.
func valueOf(arg any) (driver.Value, error) {
	switch arg := arg.(type) {
	case string, int64, bool, []byte:
		return arg, nil
	case JSONColumn:
		return arg.Value()
	case timestamp.Millis:
		return int64(arg), nil
	case timestamp.Due:
		return int64(arg), nil
	case *string:
		return pointedTo(arg), nil
	case *bool:
		return pointedTo(arg), nil
	case *int64:
		return pointedTo(arg), nil
	case *timestamp.Millis:
		return pointedTo((*int64)(arg)), nil
	case *timestamp.Due:
		return pointedTo((*int64)(arg)), nil
	}
	return driver.DefaultParameterConverter.ConvertValue(arg)
}

func pointedTo[T any](pointer *T) any {
	if pointer == nil {
		return nil
	}
	return *pointer
}
