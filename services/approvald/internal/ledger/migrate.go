package ledger

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

const (
	// fieldsDeclaredSince is the format that has the table stored_fields.
	fieldsDeclaredSince = 45

	upgradeAdvice = "upgrade approvald, or restore a backup from before the upgrade"
)

// Each file is <version>_<name>.sql. A released one never changes; a new one takes the next number, for both engines.
//
//go:embed migrations/*.sql migrations/postgres/*.sql
var migrationFiles embed.FS

// format is how an engine's schema is kept current.
type format struct {
	directory string
	// stamp is the SQL that notes a version, with %d for it.
	stamp string
}

type migration struct {
	version int
	script  string
}

func (f format) migrations() ([]migration, error) {
	names, err := fs.Glob(migrationFiles, f.directory+"/*.sql")
	if err != nil {
		return nil, err
	}
	all := make([]migration, len(names))
	for i, name := range names {
		number, _, _ := strings.Cut(path.Base(name), "_")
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

// check refuses a ledger that a newer approvald has written.
func (f format) check(q Querier, version int) error {
	all, err := f.migrations()
	if err != nil {
		return err
	}
	if latest := all[len(all)-1].version; version > latest {
		return fmt.Errorf("a newer approvald wrote it (format %d; this one reads up to %d); %s", version, latest, upgradeAdvice)
	}
	if version < fieldsDeclaredSince {
		return nil
	}
	return checkFields(q)
}

func migrate(tx *Tx, f format, from int) error {
	all, err := f.migrations()
	if err != nil {
		return err
	}
	for _, step := range all {
		if step.version <= from {
			continue
		}
		if err := tx.Script(step.script + "\n" + fmt.Sprintf(f.stamp, step.version)); err != nil {
			return fmt.Errorf("migration %d: %w", step.version, err)
		}
	}
	return declareFields(tx)
}
