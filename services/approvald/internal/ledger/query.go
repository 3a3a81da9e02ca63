package ledger

// Querier is a Tx or a Reader.
type Querier interface {
	// Each calls visit for every row of a query. visit must not run statements of its own.
	Each(visit func(Row) error, query string, args ...any) error
}

// Row is the current row of a query.
type Row interface {
	Scan(dest ...any) error
}

// All returns every row of a query, each read by scan.
func All[T any](q Querier, scan func(Row) (T, error), query string, args ...any) (all []T, _ error) {
	err := q.Each(func(row Row) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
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
