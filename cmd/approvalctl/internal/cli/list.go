package cli

import (
	"iter"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
)

// tableBlock bounds the rows held in memory. A longer table is aligned block by block.
const tableBlock = 10_000

// List prints items as a table, or says none if there are none. With --json it is JSONList of field.
func List[T proto.Message](cmd *cobra.Command, field string, items iter.Seq2[T, error], none string, headers []string, row func(T) []Span) error {
	if WantsJSON(cmd) {
		return JSONList(Stdout(cmd), field, items)
	}
	var rows [][]Span
	for item, err := range items {
		if err != nil {
			return err
		}
		if len(rows) == tableBlock {
			Stdout(cmd).Table(headers, rows)
			rows = nil
		}
		rows = append(rows, row(item))
	}
	if len(rows) == 0 {
		Stderr(cmd).Line(Plain(none))
	} else {
		Stdout(cmd).Table(headers, rows)
	}
	return nil
}

// ListFirst is List for at most limit items, or all for 0. It says if it has left any out.
func ListFirst[T proto.Message](cmd *cobra.Command, limit uint, field string, items iter.Seq2[T, error], none string, headers []string, row func(T) []Span) error {
	var seen uint
	err := List(cmd, field, func(yield func(T, error) bool) {
		for item, err := range items {
			seen++
			if err == nil && limit > 0 && seen > limit || !yield(item, err) {
				return
			}
		}
	}, none, headers, row)
	if err == nil && limit > 0 && seen > limit {
		Stderr(cmd).Line(Dim("There are older ones; --limit 0 lists all."))
	}
	return err
}

// All makes List's items from a reply that has no pages.
func All[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
