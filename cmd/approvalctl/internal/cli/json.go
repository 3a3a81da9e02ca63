package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// AddJSONFlag gives commands a --json flag, which WantsJSON reads.
func AddJSONFlag(cmds ...*cobra.Command) {
	for _, cmd := range cmds {
		cmd.Flags().Bool("json", false, "print the API's JSON")
	}
}

// WantsJSON reports whether --json was given.
func WantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// JSON prints a message of the API, indented.
func (p *Printer) JSON(message proto.Message) error {
	return writeJSON(p.w, message, "  ", "\n")
}

// JSONLine prints a message of the API on one line.
func (p *Printer) JSONLine(message proto.Message) error {
	return writeJSON(p.w, message, "", "\n")
}

// JSONList streams {"<field>": [...]}, the API's list response with every page in it, one item a line.
// After an error the JSON stays unclosed, so that a partial export cannot pass for a whole one.
func JSONList[T proto.Message](p *Printer, field string, items iter.Seq2[T, error]) error {
	out := bufio.NewWriter(p.w)
	opening := fmt.Sprintf("{%q: [", field)
	separator := "\n"
	for item, err := range items {
		if err == nil {
			fmt.Fprint(out, opening, separator)
			opening, separator = "", ",\n"
			err = writeJSON(out, item, "", "")
		}
		if err != nil {
			out.Flush()
			return err
		}
	}
	fmt.Fprint(out, opening, "\n]}\n")
	return out.Flush()
}

func writeJSON(w io.Writer, message proto.Message, indent, end string) error {
	data, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return err
	}
	// protojson varies its spacing on purpose.
	var even, out bytes.Buffer
	if indent == "" {
		err = json.Compact(&even, data)
	} else {
		err = json.Indent(&even, data, "", indent)
	}
	if err != nil {
		return err
	}
	// JSON escapes only the ASCII controls, and a terminal acts on others too.
	for _, r := range even.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = w.Write(append(out.Bytes(), end...))
	return err
}
