package ledger

import (
	"context"
	"database/sql"
	"errors"

	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Querier is a Tx or a Reader.
type Querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// Row is the current row of a query.
type Row interface {
	Scan(dest ...any) error
}

type reader struct {
	ctx context.Context
	db  *sql.DB
}

func (r reader) Query(query string, args ...any) (*sql.Rows, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	// The driver would start a goroutine for every row of a query that can be cancelled.
	return r.db.QueryContext(context.WithoutCancel(r.ctx), query, args...)
}

// All returns every row of a query, each read by scan.
func All[T any](q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, errors.Join(rows.Err(), rows.Close())
}

// One returns the only row of a query, or the zero value if there is none.
func One[T any](q Querier, scan func(Row) (T, error), query string, args ...any) (item T, err error) {
	all, err := All(q, scan, query, args...)
	if len(all) > 0 {
		item = all[0]
	}
	return item, err
}

// Column reads a row of one column.
func Column[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// plain converts the usual arguments beforehand, which database/sql would do by reflection.
func plain(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case *string:
			values[i] = valueOf(arg)
		case *bool:
			values[i] = valueOf(arg)
		case *int64:
			values[i] = valueOf(arg)
		case *timestamp.Millis:
			values[i] = valueOf((*int64)(arg))
		case *timestamp.Due:
			values[i] = valueOf((*int64)(arg))
		default:
			values[i] = arg
		}
	}
	return values
}

// valueOf makes a nil pointer NULL, as database/sql does.
func valueOf[T any](pointer *T) any {
	if pointer == nil {
		return nil
	}
	return *pointer
}
