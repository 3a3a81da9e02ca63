package ledger

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/mattn/go-sqlite3"
)

const (
	// applicationID marks the file as a ledger: "APVD".
	applicationID = 0x41505644
	// Past this size a check of every page would hold up the start. Damage then shows where it is read.
	maxCheckedBytes = 128 << 20
	// fieldsDeclaredSince is the format that has the table stored_fields.
	fieldsDeclaredSince = 45

	upgradeAdvice = "upgrade approvald, or restore a backup from before the upgrade"
)

// Each file is <version>_<name>.sql. A released one never changes; a new one takes the next number.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

type migration struct {
	version int
	script  string
}

func migrations() ([]migration, error) {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	all := make([]migration, len(names))
	for i, name := range names {
		number, _, _ := strings.Cut(strings.TrimPrefix(name, "migrations/"), "_")
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if all[i].version, err = strconv.Atoi(number); err != nil {
			return nil, err
		}
		all[i].script = string(script)
	}
	return all, nil
}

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
	all, err := migrations()
	if err != nil {
		return 0, err
	}
	if latest := all[len(all)-1].version; version > latest {
		return 0, fmt.Errorf("a newer approvald wrote it (format %d; this one reads up to %d); %s", version, latest, upgradeAdvice)
	}
	if version >= fieldsDeclaredSince {
		if err := checkFields(reader{ctx: context.Background(), db: db}); err != nil {
			return 0, err
		}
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

func migrate(tx *Tx, from int) error {
	all, err := migrations()
	if err != nil {
		return err
	}
	for _, step := range all {
		if step.version <= from {
			continue
		}
		script := fmt.Sprintf("%s\nPRAGMA application_id = %d; PRAGMA user_version = %d;", step.script, applicationID, step.version)
		if _, err := tx.writer.conn.ExecContext(context.Background(), script); err != nil {
			return fmt.Errorf("migration %d: %w", step.version, err)
		}
	}
	return declareFields(tx)
}
