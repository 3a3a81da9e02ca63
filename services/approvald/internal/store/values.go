package store

import (
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// word stores an enum as its word, and the unspecified value as ”.
func word[E words.Enum](value *E) wordColumn[E] { return wordColumn[E]{value} }

type wordColumn[E words.Enum] struct{ value *E }

func (c wordColumn[E]) Value() (driver.Value, error) { return words.Of(*c.value), nil }

func (c wordColumn[E]) Scan(source any) error {
	text, _ := source.(string)
	*c.value = words.Parse[E](text)
	return nil
}

// spaced stores a list of ids or scopes between spaces.
type spaced struct{ list *[]string }

func (c spaced) Value() (driver.Value, error) { return strings.Join(*c.list, " "), nil }

func (c spaced) Scan(source any) error {
	text, _ := source.(string)
	*c.list = slices.Collect(strings.FieldsSeq(text))
	return nil
}

// blob stores nil as no bytes, where the driver would store NULL.
type blob struct{ bytes *[]byte }

func (c blob) Value() (driver.Value, error) {
	if *c.bytes == nil {
		return []byte{}, nil
	}
	return *c.bytes, nil
}

func (c blob) Scan(source any) error {
	stored, _ := source.([]byte)
	*c.bytes = append([]byte(nil), stored...)
	return nil
}

// reference stores "" as NULL, which a foreign key leaves alone.
type reference struct{ id *string }

func (c reference) Value() (driver.Value, error) {
	return sql.NullString{String: *c.id, Valid: *c.id != ""}.Value()
}

func (c reference) Scan(source any) error {
	*c.id, _ = source.(string)
	return nil
}

// optionalMessage stores a proto message as JSON, and nil as 'null'.
func optionalMessage[M any](message **M) messageColumn[M] { return messageColumn[M]{message} }

type messageColumn[M any] struct{ message **M }

func (c messageColumn[M]) Value() (driver.Value, error) {
	if *c.message == nil {
		return "null", nil
	}
	return ledger.JSON(*c.message).Value()
}

func (c messageColumn[M]) Scan(source any) error {
	*c.message = nil
	if source == "null" {
		return nil
	}
	*c.message = new(M)
	return ledger.JSON(*c.message).Scan(source)
}
