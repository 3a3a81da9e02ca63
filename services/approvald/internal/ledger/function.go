package ledger

import "github.com/mattn/go-sqlite3"

// DefineFunction gives the writer's SQL a function of one text, which is told the change that calls it.
// Call it before the ledger is shared.
func (l *Ledger) DefineFunction(name string, function func(tx *Tx, argument string) int64) error {
	return l.writer.conn.Raw(func(conn any) error {
		return conn.(*sqlite3.SQLiteConn).RegisterFunc(name, func(argument string) int64 { return function(l.writer.current, argument) }, false)
	})
}
