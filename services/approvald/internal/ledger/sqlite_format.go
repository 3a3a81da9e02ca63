package ledger

import (
	"context"
	"database/sql"
	"errors"
	"strconv"

	"github.com/mattn/go-sqlite3"
)

const (
	// applicationID marks the file as a ledger: "APVD".
	applicationID = 0x41505644
	// Past this size a check of every page would hold up the start. Damage then shows where it is read.
	maxCheckedBytes = 128 << 20
)

var sqliteFormat = format{directory: "migrations", stamp: "PRAGMA application_id = " + strconv.Itoa(applicationID) + "; PRAGMA user_version = %d;"}

// inspect returns the format version of a ledger that this program can use.
func inspect(db *sql.DB) (version int, err error) {
	var id, tables, size int
	err = db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), page_count * page_size
		FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size`).Scan(&id, &version, &tables, &size)
	if err != nil {
		return 0, err
	}
	if id != applicationID && tables > 0 {
		return 0, errors.New("it is some other program's database; choose another APPROVALD_STATE_DIR")
	}
	if err := sqliteFormat.check(sqliteReader{context.Background(), db}, version); err != nil {
		return 0, err
	}
	if size <= maxCheckedBytes {
		var verdict string
		if err := db.QueryRow(`PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
			return 0, err
		}
		if verdict != "ok" {
			return 0, sqlite3.Error{Code: sqlite3.ErrCorrupt}
		}
	}
	return version, nil
}
