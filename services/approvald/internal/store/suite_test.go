package store

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/testdb"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// suite holds what both engines must do alike. Each case gets an empty ledger, in a transaction that is rolled back.
var suite = map[string]func(*testing.T, *ledger.Tx){
	"approvals": checkApprovals, "outcomes": checkOutcomes, "uses": checkUses, "history": checkHistory, "search": checkSearch, "deliveries": checkDeliveries,
	"grants": checkGrants, "tokens": checkTokens, "devices": checkDevices, "pairing": checkPairing, "nodes": checkNodes,
	"people": checkPeople, "accounts": checkAccounts, "passkeys": checkPasskeys, "restore": checkRestore,
	"jobs": checkJobs, "inboxes": checkInboxes, "journal": checkJournal, "service": checkService, "sessions and timers": checkSessionsAndTimers,
}

// Neither fits in 32 bits, which is all that PostgreSQL would give a parameter that it takes for an integer.
const (
	now   timestamp.Millis = 1_800_000_000_000
	clock timestamp.Due    = 1_700_000_000_000
)

// awkward is text that an engine might cut, fold or take for a parameter.
const awkward = "Zoë's \x00 \x01 审批 ?1 $1 \\"

// got and do end a case that meets an error. The writer reports the panic with its stack.
func got[T any](value T, err error) T {
	do(err)
	return value
}

func do(err error) {
	if err != nil {
		panic(err)
	}
}

// each returns one field of every row.
func each[R, F any](rows []R, field func(R) F) (fields []F) {
	for _, row := range rows {
		fields = append(fields, field(row))
	}
	return fields
}

// assertSame compares rows that hold proto messages.
func assertSame(t *testing.T, want, stored any) {
	t.Helper()
	if message, ok := want.(proto.Message); ok {
		assert.True(t, proto.Equal(message, stored.(proto.Message)), "%v is not %v", stored, want)
		return
	}
	assert.JSONEq(t, string(got(json.Marshal(want))), string(got(json.Marshal(stored))))
}

func runSuite(t *testing.T, l *ledger.Ledger, around func(tx *ledger.Tx, check func())) {
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	undo := errors.New("the case is over")
	for name, check := range suite {
		t.Run(name, func(t *testing.T) {
			assert.ErrorIs(t, l.Write(func(tx *ledger.Tx) error {
				tx.Now, tx.Clock = now, clock
				around(tx, func() { check(t, tx) })
				return undo
			}), undo)
		})
	}
}

func TestTheSuiteOnSQLite(t *testing.T) {
	l, err := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"), time.Now)
	require.NoError(t, err)
	runSuite(t, l, func(_ *ledger.Tx, check func()) { check() })
}

// The revocations package tests SQLite's triggers. Here PostgreSQL's must each record something.
func TestTheSuiteOnPostgres(t *testing.T) {
	database, err := ledger.ParseDatabase(testdb.New(t), true)
	require.NoError(t, err)
	l, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"), nil, time.Now)
	require.NoError(t, err)
	require.NoError(t, l.Write(RecordRevocationsInTable))
	recorded, cases := map[string]bool{}, 0
	runSuite(t, l, func(tx *ledger.Tx, check func()) {
		check()
		cases++
		do(EachRevocationLine(tx, func(line string) error {
			var entry struct{ Kind string }
			defer func() { recorded[entry.Kind] = true }()
			return json.Unmarshal([]byte(line), &entry)
		}))
	})
	for _, kind := range revocationKinds {
		assert.True(t, recorded[kind.name] || cases < len(suite), "no case has made a revocation of the kind %s", kind.name)
	}
}

func TestTheSuiteCallsEveryFunction(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var exported []string
	called := map[string]bool{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		inSuite := strings.HasPrefix(path, "suite_")
		shared := !strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, "_sqlite.go") && !strings.HasSuffix(path, "_postgres.go")
		for node := range ast.Preorder(file) {
			if function, ok := node.(*ast.FuncDecl); ok && shared && function.Recv == nil && function.Name.IsExported() {
				exported = append(exported, function.Name.Name)
			}
			if call, ok := node.(*ast.CallExpr); ok && inSuite {
				if name, ok := call.Fun.(*ast.Ident); ok {
					called[name.Name] = true
				}
			}
		}
	}
	require.NotEmpty(t, exported)
	for _, name := range exported {
		assert.True(t, called[name], "call %s in one of the suite_*_test.go files, so that it runs on both engines", name)
	}
}
