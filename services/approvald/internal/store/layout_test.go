package store

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sqlStatement = regexp.MustCompile(`\b(SELECT\s|INSERT\s+(INTO|OR)\b|REPLACE\s+INTO\b|UPDATE\s+\w+\s+SET\b|DELETE\s+FROM\b|CREATE\s+(TABLE|INDEX|TRIGGER)\b|PRAGMA\s)`)

// eachLiteral visits the string literals of the Go files under dir, tests apart.
func eachLiteral(t *testing.T, dir string, visit func(at token.Position, text string)) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		file := token.NewFileSet().AddFile(path, -1, len(source))
		var tokens scanner.Scanner
		tokens.Init(file, source, nil, 0)
		for at, kind, text := tokens.Scan(); kind != token.EOF; at, kind, text = tokens.Scan() {
			if kind == token.STRING {
				visit(file.Position(at), text)
			}
		}
		return nil
	}))
}

func TestOnlyStoreAndLedgerHoldSQL(t *testing.T) {
	packages := map[string]bool{}
	eachLiteral(t, "../..", func(at token.Position, text string) {
		if sqlStatement.MatchString(text) {
			name := filepath.Base(filepath.Dir(at.Filename))
			packages[name] = true
			assert.Contains(t, []string{"store", "ledger"}, name, "%s has SQL", at)
		}
	})
	assert.Len(t, packages, 2)
}
