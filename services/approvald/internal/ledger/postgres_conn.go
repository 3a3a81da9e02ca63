package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// PostgreSQL's text cannot hold a NUL, as SQLite's can. These spell it in a way that keeps the order of texts.
var (
	escapeNUL   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescapeNUL = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

var numberedParameter = regexp.MustCompile(`\?(\d+)`)

// postgresConn runs the store's SQL on one connection.
type postgresConn struct {
	ctx  context.Context
	conn *pgx.Conn
}

// prepared returns the name of a query's statement on this connection, or "".
func (c postgresConn) prepared(query string) string {
	name, _ := c.conn.PgConn().CustomData()[query].(string)
	return name
}

func (c postgresConn) prepare(query string) (string, error) {
	if name := c.prepared(query); name != "" {
		return name, nil
	}
	known := c.conn.PgConn().CustomData()
	name := fmt.Sprint("q", len(known))
	if _, err := c.conn.PgConn().Prepare(c.ctx, name, numberedParameter.ReplaceAllString(query, "$$$1"), nil); err != nil {
		return "", err
	}
	known[query] = name
	return name, nil
}

// add appends a statement to a batch. Arguments go as text, which the server reads as whatever type each place needs.
func (c postgresConn) add(batch *pgconn.Batch, query string, args []any) error {
	name, err := c.prepare(query)
	if err != nil {
		return err
	}
	values, formats := make([][]byte, len(args)), make([]int16, len(args))
	for i, arg := range args {
		value, err := valueOf(arg)
		if err != nil {
			return err
		}
		switch value := value.(type) {
		case nil:
		case []byte:
			values[i], formats[i] = value, pgx.BinaryFormatCode
		case string:
			values[i] = []byte(escapeNUL.Replace(value))
		default:
			values[i] = fmt.Append(nil, value)
		}
	}
	batch.ExecPrepared(name, values, formats, nil)
	return nil
}

// send runs a batch in one round trip, and gives visit the rows of the statement at index last.
// It returns what the server says that each statement did, up to one that fails.
func (c postgresConn) send(batch *pgconn.Batch, last int, visit func(Row) error) (done []pgconn.CommandTag, err error) {
	results := c.conn.PgConn().ExecBatch(c.ctx, batch)
	// A visitor that panics must not leave the connection busy.
	defer func() { err = errors.Join(err, results.Close()) }()
	for results.NextResult() {
		result := results.ResultReader()
		for len(done) == last && visit != nil && err == nil && result.NextRow() {
			err = visit(postgresRow{c.conn.TypeMap(), result})
		}
		tag, failure := result.Close()
		if failure != nil {
			break
		}
		done = append(done, tag)
	}
	return done, err
}

func (c postgresConn) Each(visit func(Row) error, query string, args ...any) error {
	batch := &pgconn.Batch{}
	if err := c.add(batch, query, args); err != nil {
		return err
	}
	_, err := c.send(batch, 0, visit)
	return err
}

type postgresRow struct {
	types  *pgtype.Map
	result *pgconn.ResultReader
}

func (r postgresRow) Scan(dest ...any) error {
	fields, values := r.result.FieldDescriptions(), r.result.Values()
	for i, value := range values {
		if fields[i].DataTypeOID == pgtype.TextOID && bytes.IndexByte(value, 1) >= 0 {
			values[i] = []byte(unescapeNUL.Replace(string(value)))
		}
	}
	return pgx.ScanRow(r.types, fields, values, dest...)
}
