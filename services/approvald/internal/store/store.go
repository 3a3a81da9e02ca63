// Package store holds all of approvald's SQL, one file for each table or small group of tables. Its functions take a
// ledger.Tx or a ledger.Querier and plain values, and decide nothing.
//
// The SQL is kept to what SQLite and PostgreSQL share: numbered parameters, ON CONFLICT and RETURNING, and no rowid,
// INDEXED BY, OR REPLACE or JSON functions. Every function has a case in suite_test.go, which runs on both.
package store

import (
	"fmt"
	"strings"
	"sync"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// column pairs a column's name with a pointer to the field that it is read into and written from.
type column struct {
	name  string
	field any
}

// columns builds statements from one list of columns, so that names and values cannot get out of step.
type columns[T any] struct {
	of    func(*T) []column
	names []string
	// spare holds *boundRow[T].
	spare *sync.Pool
}

// boundRow is a row with its values.
type boundRow[T any] struct {
	row    T
	values []any
}

func columnsOf[T any](of func(*T) []column) columns[T] {
	c := columns[T]{of: of, spare: &sync.Pool{}}
	for _, col := range of(new(T)) {
		c.names = append(c.names, col.name)
	}
	return c
}

func (c columns[T]) list() string { return strings.Join(c.names, ", ") }

// from begins a SELECT of the columns.
func (c columns[T]) from(table string) string { return "SELECT " + c.list() + " FROM " + table + " " }

// insert begins an INSERT that takes values as its arguments.
func (c columns[T]) insert(table string) string {
	return "INSERT INTO " + table + " (" + c.list() + ") VALUES (" + parameters(1, len(c.names)) + ") "
}

// parameters returns count numbered parameters between commas.
func parameters(first, count int) string {
	numbered := make([]string, count)
	for i := range numbered {
		numbered[i] = fmt.Sprint("?", first+i)
	}
	return strings.Join(numbered, ", ")
}

// upsert is insert, replacing the row that has the same key. The key is columns between commas.
func (c columns[T]) upsert(table, key string) string {
	var assignments []string
	for _, name := range c.names {
		if !strings.Contains(", "+key+",", " "+name+",") {
			assignments = append(assignments, name+" = excluded."+name)
		}
	}
	return c.insert(table) + "ON CONFLICT (" + key + ") DO UPDATE SET " + strings.Join(assignments, ", ") + " "
}

// set returns the assignments of an UPDATE that takes values as its arguments, from the one numbered first on.
func (c columns[T]) set(first int) string {
	assignments := make([]string, len(c.names))
	for i, name := range c.names {
		assignments[i] = fmt.Sprint(name, " = ?", first+i)
	}
	return strings.Join(assignments, ", ")
}

// values returns a row's fields, as arguments or as destinations for Scan.
func (c columns[T]) values(row *T) []any {
	fields := make([]any, len(c.names))
	for i, col := range c.of(row) {
		fields[i] = col.field
	}
	return fields
}

// borrow is values without its allocations, for the wide rows that every request writes. Each column must point into
// the row. Give it back once the statement has run or been queued.
func (c columns[T]) borrow(row T) *boundRow[T] {
	bound, _ := c.spare.Get().(*boundRow[T])
	if bound == nil {
		bound = &boundRow[T]{}
		bound.values = c.values(&bound.row)
	}
	bound.row = row
	return bound
}

func (c columns[T]) giveBack(bound *boundRow[T]) {
	var empty T
	bound.row = empty
	c.spare.Put(bound)
}

func (c columns[T]) scan(source ledger.Row) (*T, error) {
	row := new(T)
	return row, source.Scan(c.values(row)...)
}

func (c columns[T]) all(q ledger.Querier, query string, args ...any) ([]*T, error) {
	return ledger.All(q, c.scan, query, args...)
}

// one returns nil if the query finds no row.
func (c columns[T]) one(q ledger.Querier, query string, args ...any) (*T, error) {
	return ledger.One(q, c.scan, query, args...)
}

// changed turns the result of a statement into whether it changed a row.
func changed(rows int64, err error) (bool, error) { return rows > 0, err }
