package ledger

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/testdb"
)

var errTaken = errors.New("taken")

// claim stores a text, unless somebody has.
func claim(text string) func(*Tx) error {
	return func(tx *Tx) error {
		tx.Journaled()
		rows, err := tx.ChangeOne(`INSERT INTO notes VALUES (?1) ON CONFLICT DO NOTHING`, text)
		if err == nil && rows == 0 {
			return errTaken
		}
		return err
	}
}

func TestOptimisticChangesEndAsIfEachRanOnce(t *testing.T) {
	refusal := errors.New("refused")
	type step struct {
		optimistic bool
		change     func(*Tx) error
		// fails is a part of its error.
		fails string
	}
	read := func(tx *Tx) error {
		_, err := All(tx, Column[string], `SELECT text FROM notes`)
		return err
	}
	for name, open := range map[string]func(*testing.T) *Ledger{
		"sqlite": func(t *testing.T) *Ledger {
			l, _ := openWithTable(t)
			require.NoError(t, l.Write(run(`CREATE UNIQUE INDEX notes_by_text ON notes (text)`)))
			return l
		},
		"postgres": func(t *testing.T) *Ledger { return openPostgres(t, testdb.New(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			l := open(t)
			for name, middle := range map[string][]step{
				"nothing fails":              nil,
				"a race is lost":             {{true, claim("first"), "taken"}},
				"a read follows a lost race": {{true, claim("first"), "taken"}, {true, read, ""}},
				"a plain change follows it":  {{true, claim("first"), "taken"}, {false, read, ""}},
				"a refusal follows a write":  {{true, func(tx *Tx) error { return errors.Join(claim("refused")(tx), refusal) }, "refused"}},
				"a statement fails":          {{true, note("first"), "notes"}},
				"a change panics":            {{true, func(tx *Tx) error { panic(claim("panicked")(tx)) }, "panic"}},
				"a plain change fails":       {{false, claim("first"), "taken"}, {true, claim("first"), "taken"}},
			} {
				require.NoError(t, l.Write(run(`DELETE FROM notes`)))
				steps := append(append([]step{{true, claim("first"), ""}}, middle...), step{true, claim("last"), ""})
				jobs, runs, standing, committed := make([]*write, len(steps)), make([]int, len(steps)), make([]int, len(steps)), make([]int, len(steps))
				for i, s := range steps {
					jobs[i] = &write{optimistic: s.optimistic, change: func(tx *Tx) error {
						runs[i]++
						standing[i]++
						tx.OnRollback(func() { standing[i]-- })
						tx.OnCommit(func() { committed[i]++ })
						return s.change(tx)
					}}
				}
				for i, err := range inOneCommit(l, jobs) {
					at, stored := fmt.Sprint(name, ", step ", i), 0
					if steps[i].fails != "" {
						assert.ErrorContains(t, err, steps[i].fails, at)
					} else if assert.NoError(t, err, at) {
						stored = 1
					}
					assert.Equal(t, []int{stored, stored}, []int{standing[i], committed[i]}, at)
					if !steps[i].optimistic || middle == nil {
						assert.Equal(t, 1, runs[i], at)
					}
				}
				assert.ElementsMatch(t, []string{"first", "last"}, notes(t, l), name)
			}
		})
	}
}
