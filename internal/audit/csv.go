package audit

import (
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// CSVHeader names the cells of CSVRow.
var CSVHeader = []string{"seq", "time", "type", "subject", "actor_kind", "actor_id", "actor_name", "actor_surface", "actor_via", "summary", "digest", "details", "hash"}

// AsCSV turns whole lines of an export into CSV, leaving out the head. The first lines of a file get the header.
func AsCSV(lines string, first bool) (string, error) {
	var (
		out  strings.Builder
		rows [][]string
	)
	if first {
		// Without the byte order mark, Excel garbles all that is not ASCII.
		out.WriteString("\uFEFF")
		rows = append(rows, CSVHeader)
	}
	for line := range strings.Lines(lines) {
		text := []byte(strings.TrimSuffix(line, "\n"))
		if IsHead(text) {
			break
		}
		entry, err := Decode(text)
		if err != nil {
			return "", err
		}
		rows = append(rows, entry.CSVRow())
	}
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.String(), err
}

// CSVRow returns an entry's cells, each of which stays text in a spreadsheet.
func (e *Entry) CSVRow() []string {
	row := []string{strconv.FormatInt(e.Seq, 10), e.Time.Format(time.RFC3339Nano)}
	for _, cell := range []string{e.Type, e.Subject, e.Actor.Kind, e.Actor.ID, e.Actor.Name, e.Actor.Surface, e.Actor.Via, e.Summary, e.Digest, JoinDetails(e.Details), e.Hash} {
		row = append(row, asText(cell))
	}
	return row
}

// JoinDetails writes details as name=value, in the order of their names. A value with a space in it is quoted.
func JoinDetails(details map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(details)) {
		value := details[name]
		if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == '"' }) {
			value = strconv.Quote(value)
		}
		pairs = append(pairs, name+"="+value)
	}
	return strings.Join(pairs, " ")
}

// asText puts an apostrophe before what a spreadsheet would take for a formula, or would round as a number.
// Some spreadsheets split a line at semicolons or tabs instead of commas, so what follows those is treated alike.
func asText(cell string) string {
	var out strings.Builder
	if _, err := strconv.ParseFloat(cell, 64); err == nil && unicode.IsDigit(rune(cell[0])) {
		out.WriteByte('\'')
	}
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsAny(width.Narrow.String(string(r)), "=+-@") {
			out.WriteByte('\'')
		}
		atStart = r == ';' || r == '\t' || r == '\n' || r == '\r' || atStart && (unicode.IsSpace(r) || r == '"')
		out.WriteRune(r)
	}
	return out.String()
}
